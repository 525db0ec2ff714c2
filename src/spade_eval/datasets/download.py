"""Downloads that are kept only once they are verified."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from spade_eval.datasets.cache import fault_of, is_cached, keep
from spade_eval.datasets.transfer import TransferError, size_of, transfer
from spade_eval.records.provenance import public_address
from spade_eval.runtime.errors import InputError

LOOPBACK = ("localhost", "127.0.0.1", "::1")
REFUSALS = (400, 401, 403, 404)


@dataclass(frozen=True)
class Download:
    url: str | Sequence[str]
    """An address, or several of the same file, which are tried in order."""
    checksum: str | None = None
    """`sha256:...` or `md5:...` of the file."""
    members: Mapping[str, str] = field(default_factory=dict)
    """Checksums of files inside it, for archives that differ between hosts."""
    token_env: str | None = None
    token_host: str | None = None

    @property
    def addresses(self) -> list[str]:
        return [self.url] if isinstance(self.url, str) else list(self.url)


def fetch(download: Download, destination: Path, by_hand: Path) -> None:
    """Put the verified file at `destination`. `by_hand` is where a user could place it instead.

    A file that is already there is used if it is the right one, replaced if we downloaded it,
    and otherwise refused. What arrives of an unfinished download is kept for the next call.
    """
    name = destination.name
    partial = destination.with_name(f".{name}.partial") / name
    if is_cached(destination, download.addresses, download.checksum, download.members):
        shutil.rmtree(partial.parent, ignore_errors=True)
        return
    partial.parent.mkdir(parents=True, exist_ok=True)
    causes = []
    try:
        for url in download.addresses:
            try:
                _fetch_from(url, download, partial)
            except TransferError as error:
                causes.append(f"from {public_address(url)}: {error}{_hint(error, download)}")
            else:
                keep(partial, destination, url)
                return
    finally:
        if not size_of(partial):
            shutil.rmtree(partial.parent, ignore_errors=True)
    again = "Run again to go on from what has arrived" if size_of(partial) else "Run again later"
    raise InputError(
        f"could not download {name} {'; nor '.join(causes)}. {again}, put the file in {by_hand} "
        "(see `data_dir`), or change its `url` in the config. The demo needs no network: "
        "make demo, or spade-eval demo"
    )


def _fetch_from(url: str, download: Download, partial: Path) -> None:
    # Bytes that were joined may be of two versions, so a wrong result earns one fresh start.
    for _ in range(2):
        resumed = _transfer(url, download, partial)
        if not (fault := fault_of(partial, download.checksum, download.members)):
            return
        partial.unlink()
        if not resumed:
            break
    raise TransferError(str(fault))


def _transfer(url: str, download: Download, partial: Path) -> bool:
    if authorization := _authorization(url, download):
        try:
            return transfer(url, partial, download.checksum, authorization)
        except TransferError as error:
            # A host may refuse a stale token even for a file that needs none.
            if error.status not in REFUSALS:
                raise
    return transfer(url, partial, download.checksum, {})


def _authorization(url: str, download: Download) -> dict[str, str]:
    """The bearer token, for its own host only; requests drops it on a redirect to another."""
    address = urlsplit(url)
    token = os.environ.get(download.token_env or "", "").strip()
    is_private = address.scheme == "https" or address.hostname in LOOPBACK
    is_its_host = download.token_host in (address.netloc, address.hostname)
    if is_private and is_its_host and re.fullmatch(r"[!-~]+", token):
        return {"Authorization": f"Bearer {token}"}
    return {}


def _hint(error: TransferError, download: Download) -> str:
    needs_token = download.token_env and error.status in (401, 403)
    return f" (set {download.token_env} to a token with access)" if needs_token else ""
