"""Remembering which split an outside list file was first scored on."""

import hashlib
import json
from pathlib import Path

from spade_eval.core.split import Split
from spade_eval.records.atomic import write_json
from spade_eval.runtime.errors import InputError


def _digest(split: Split) -> str:
    digest = hashlib.sha256(json.dumps([split.users.to_pylist(), split.items.to_pylist()]).encode())
    for matrix in (split.train, split.history, split.test):
        for array in (matrix.indptr, matrix.indices):
            digest.update(array.astype("<i4").tobytes())
    return digest.hexdigest()


def refuse_earlier_split(record: Path, name: Path, files: dict[str, str], split: Split) -> None:
    """A new threshold or cutoff can keep the test users, so their ids do not show the change.

    `record` is no rule's output, or Snakemake would delete it just when it is needed.
    """
    origins = json.loads(record.read_bytes()) if record.exists() else {}
    if origins.setdefault("".join(files.values()), current := _digest(split)) != current:
        raise InputError(
            f"the split has changed since {name} was made for it. Make the lists anew or, if "
            f"they do not depend on the split, delete {record}"
        )
    write_json(record, origins)
