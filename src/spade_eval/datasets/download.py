"""Downloads that are kept only once they are verified."""

import os
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pooch
import requests
from tqdm import tqdm

from spade_eval.datasets.cache import fault_of, is_cached, keep
from spade_eval.errors import InputError
from spade_eval.provenance import public_address

RETRIES = 2
CONNECT_SECONDS, READ_SECONDS = 4, 30
LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Download:
    url: str
    checksum: str | None = None
    """`sha256:...` or `md5:...` of the file."""
    members: Mapping[str, str] = field(default_factory=dict)
    """Checksums of files inside it, for archives that differ between hosts."""
    token_env: str | None = None
    token_host: str | None = None


class _Hopeless(Exception):
    """A failure that another try would not cure. pooch retries only its own kinds."""


def _authorization(download: Download) -> dict[str, str]:
    """The bearer token, for its own host only; requests drops it on a redirect to another."""
    address = urlsplit(download.url)
    token = os.environ.get(download.token_env or "", "").strip()
    is_private = address.scheme == "https" or address.hostname in LOOPBACK
    if token and is_private and download.token_host in (address.netloc, address.hostname):
        return {"Authorization": f"Bearer {token}"}
    return {}


def _cause(error: Exception, download: Download) -> str:
    # Never the exception's own text, which can hold headers and signed addresses.
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        hint = f" (set {download.token_env} to a token with access)" if download.token_env else ""
        return f"the server answered {status}{hint if status in (401, 403) else ''}"
    causes = {
        requests.exceptions.SSLError: "the server's certificate could not be verified",
        requests.ConnectTimeout: "no network, or the server cannot be reached",
        requests.exceptions.ChunkedEncodingError: "the transfer stopped part way",
        requests.Timeout: "the server stopped answering",
        requests.ConnectionError: "no network, or the server cannot be reached",
        requests.RequestException: f"the request failed ({type(error).__name__})",
        InputError: str(error),
        _Hopeless: str(error),
    }
    mismatch = "what arrived has the wrong checksum (an error page, or another version)"
    return next((cause for kind, cause in causes.items() if isinstance(error, kind)), mismatch)


def _transfer(download: Download, name: str) -> Any:
    def transfer(url: str, output: str, _: object) -> None:
        interval = 0.5 if sys.stderr.isatty() else 10
        with tqdm(desc=name, unit="B", unit_scale=True, mininterval=interval, delay=1) as bar:
            downloader = pooch.HTTPDownloader(
                progressbar=_Progress(bar),
                chunk_size=1 << 16,
                timeout=(CONNECT_SECONDS, READ_SECONDS),
                headers=_authorization(download),
            )
            try:
                downloader(url, output, None)
            except requests.RequestException as error:
                status = error.response.status_code if error.response is not None else 500
                if isinstance(error, requests.ConnectTimeout) or status in (401, 403, 404, 410):
                    raise _Hopeless(_cause(error, download)) from None
                raise

    return transfer


class _Progress:
    """pooch ends by resetting and refilling its bar, which would print a false speed."""

    def __init__(self, bar: Any) -> None:
        self.bar, self.total, self.done = bar, 0, False

    def update(self, size: int) -> None:
        if not self.done:
            self.bar.total = self.total or None
            self.bar.update(min(size, self.total - self.bar.n) if self.total else size)

    def reset(self) -> None:
        self.done = True

    def close(self) -> None:
        self.bar.close()


def fetch(download: Download, destination: Path, by_hand: Path) -> None:
    """Put the verified file at `destination`. `by_hand` is where a user could place it instead."""
    if is_cached(destination, [download.url], download.checksum, download.members):
        return
    name = destination.name
    # A fixed folder, so that the next attempt clears what a killed one left.
    stage = destination.with_name(f".{name}.partial")
    shutil.rmtree(stage, ignore_errors=True)
    stage.mkdir(parents=True)
    pooch.get_logger().disabled = True
    try:
        fetcher = pooch.Pooch(
            stage, "", {name: download.checksum}, {name: download.url}, retry_if_failed=RETRIES
        )
        fetched = Path(fetcher.fetch(name, downloader=_transfer(download, name)))
        if fault := fault_of(fetched, download.checksum, download.members):
            raise _Hopeless(fault)
        # pooch's files are private; take the folder's permissions, which follow the umask.
        fetched.chmod(stage.stat().st_mode & 0o666)
        keep(fetched, destination, download.url)
    except (requests.RequestException, ValueError, _Hopeless) as error:
        raise InputError(
            f"could not download {name} from {public_address(download.url)}: "
            f"{_cause(error, download)}. Put the file in {by_hand} (see `data_dir`), or change its "
            "`url` in the config. The demo needs no network: make demo, or spade-eval demo"
        ) from None
    finally:
        shutil.rmtree(stage, ignore_errors=True)
