"""The files in `cache_dir`: which are the wanted ones, and which are ours to replace."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from os.path import lexists
from pathlib import Path

from spade_eval.datasets.archives import members
from spade_eval.records.atomic import write_json
from spade_eval.records.provenance import digest_of
from spade_eval.runtime.errors import InputError

# Version 0.1 kept no record of its downloads, so they are known by the checksums that it shipped.
_UNRECORDED = {
    "users.dat": "53211d82c14ff261e595634d285ed9fbf8049cf81dcb751d924d695b9612a02c",
    "item-tag.dat": "0f7b432796a5038ed2631c02b99d70e636123673afc11bf9e051de5b49467890",
    "tags.dat": "c02b3e5ee1a57f88f3a598b2040018bb198f54cd0c11116fa7a0db905b6f60e3",
    "ml-1m.zip": "a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
    "ml-20m.zip": "96f243c338a8665f6bcc89c53edf6ee39162a846940de6b7c8c48aeada765ff3",
    "nf_prize_dataset.tar.gz": "md5:a8f23d2d76461211c6b4c0ca6df2547d",
}
_UNRECORDED_MEMBERS = {
    "MINDsmall_train.zip": {
        "behaviors.tsv": "a424547c8fa17c9ea4879c2110221c2b2f2709f4f7615ede0b0d8e4765158658",
        "news.tsv": "cd49d7da275e9c405f627d75a0de9d4ec6ad43ff8a8db5d23a447591676e09d6",
    },
    "MINDsmall_dev.zip": {
        "behaviors.tsv": "b6c460e33b1a8693252ded6e626da7d3ccf78920eea2ec11889020bb7d8443ef",
        "news.tsv": "e5d144667558c449d16084fe6bfa01940c2f5d5785ea9f9110292bc3b94eb822",
    },
}


def _parts(checksum: str) -> tuple[str, str]:
    algorithm, _, expected = checksum.rpartition(":")
    return algorithm or "sha256", expected.lower()


def fault_of(path: Path, checksum: str | None, inside: Mapping[str, str]) -> str | None:
    """Why this is not the file with that checksum and those members, or None if it is."""
    if checksum and digest_of(path, _parts(checksum)[0]) != _parts(checksum)[1]:
        return "the file has the wrong checksum (an error page, or another version)"
    try:
        if not checksum:
            # Looking through an archive for nothing still shows whether it is one.
            list(members([path], "(?!)"))
        for name, wanted in inside.items():
            algorithm, expected = _parts(wanted)
            found = [
                hashlib.new(algorithm, member.read()).hexdigest()
                for member in members([path], re.escape(name))
            ]
            if found != [expected]:
                return f"its {name} {'has the wrong checksum' if found else 'is missing'}"
    except InputError:
        return "the file is truncated or not an archive"
    return None


def address_key(url: str) -> str:
    """Tells addresses apart without storing one, which may be signed."""
    return hashlib.sha256(url.encode()).hexdigest()


def _record_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.json")


def _recorded_address(path: Path) -> str | None:
    """The key of the address from which we got these very bytes."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return json.loads(_record_of(path).read_bytes())[digest_of(path)]
    return None


def keep(fetched: Path, destination: Path, url: str) -> None:
    """Move a finished download into place, and record it as ours."""
    record = {digest_of(fetched): address_key(url)}
    # Both files are on record during the move, so that a kill disowns neither.
    earlier = _recorded_address(destination)
    write_json(
        _record_of(destination), ({digest_of(destination): earlier} if earlier else {}) | record
    )
    fetched.replace(destination)
    write_json(_record_of(destination), record)


def is_cached(
    path: Path, addresses: Sequence[str], checksum: str | None, inside: Mapping[str, str]
) -> bool:
    """Whether `path` is the wanted file. Raises an error if it is neither that nor ours."""
    if not lexists(path):
        return False
    verifiable = bool(checksum or inside)
    if path.is_file():
        if verifiable and not fault_of(path, checksum, inside):
            return True
        if address := _recorded_address(path):
            return not verifiable and address in map(address_key, addresses)
        shipped = _UNRECORDED.get(path.name), _UNRECORDED_MEMBERS.get(path.name, {})
        if any(shipped) and not path.is_symlink() and not fault_of(path, *shipped):
            return False
    doubt = "does not match the checksum" if verifiable else "has no checksum in the config"
    raise InputError(
        f"{path} {doubt}, and spade-eval did not download it, or it has changed since. It was "
        "left as it is. To use it, move it to the data set's folder in `data_dir`; to download "
        "the file, move it away or choose another `cache_dir`"
    )
