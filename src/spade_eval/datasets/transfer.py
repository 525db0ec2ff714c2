"""One address's bytes into a file, going on from those that are already there."""

import json
import logging
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from tqdm import tqdm
from urllib3.exceptions import InvalidHeader, ReadTimeoutError
from urllib3.util import Retry

from spade_eval.atomic import write_json
from spade_eval.datasets.cache import address_key

RETRIES = 2
CONNECT_SECONDS, READ_SECONDS = 10, 30
MAX_WAIT_SECONDS = 120
CHUNK_BYTES = 1 << 16
PASSING_STATUSES = (408, 429, 500, 502, 503, 504)


class TransferError(Exception):
    """Its text is ours, and safe to print. A library's can hold headers and signed addresses."""

    def __init__(self, cause: str, status: int | None = None) -> None:
        super().__init__(cause)
        self.status = status


class _BoundedRetry(Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        with suppress(InvalidHeader):
            return min(super().parse_retry_after(retry_after), MAX_WAIT_SECONDS)
        return 0


@contextmanager
def _session() -> Iterator[requests.Session]:
    """It repeats a request until the answer begins. After that, `transfer` takes over."""
    retry = _BoundedRetry(
        RETRIES, other=0, status_forcelist=PASSING_STATUSES, backoff_factor=1, raise_on_status=False
    )
    # urllib3 logs each retry with the whole address, signature included.
    logger = logging.getLogger("urllib3")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=retry))
            yield session
    finally:
        logger.setLevel(level)


def size_of(path: Path) -> int:
    """The bytes that have arrived."""
    return path.stat().st_size if path.exists() else 0


def transfer(url: str, path: Path, checksum: str | None, headers: Mapping[str, str]) -> bool:
    """Complete the file at `path`, and return whether it was put together from several answers.

    A break that leaves us with more bytes than ever before is not counted as a failed try.
    """
    failures, most = 0, size_of(path)
    with _session() as session:
        while True:
            held = _held(url, path, checksum)
            wanted = {"Accept-Encoding": "identity", **headers, **held}
            with _request(session, url, wanted) as response:
                resumed = response.status_code != 200
                if _receive(response, url, path, checksum, held):
                    return resumed
            failures += size_of(path) <= most
            most = max(most, size_of(path))
            if failures > RETRIES:
                raise TransferError("the transfer stopped part way")
            time.sleep(1 + failures)


def _origin_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.origin")


def _held(url: str, path: Path, checksum: str | None) -> dict[str, str]:
    """The headers that ask for the rest, if we could tell that it belongs to the same file.

    A checksum tells, at any address. Without one, only the same address's version mark does.
    """
    with suppress(OSError, ValueError):
        source, version = json.loads(_origin_of(path).read_bytes())
        if size_of(path) and source == (checksum or address_key(url)) and (checksum or version):
            return {"Range": f"bytes={size_of(path)}-"} | (
                {} if checksum else {"If-Range": version}
            )
    return {}


def _version(response: requests.Response) -> str:
    tag = response.headers.get("ETag", "")
    return tag if tag.startswith('"') else response.headers.get("Last-Modified", "")


def _request(session: requests.Session, url: str, headers: dict[str, str]) -> requests.Response:
    try:
        response = session.get(
            url, headers=headers, stream=True, timeout=(CONNECT_SECONDS, READ_SECONDS)
        )
    except (requests.RequestException, ValueError) as error:
        raise TransferError(_cause(error)) from None
    if response.status_code not in ((200, 206, 416) if "Range" in headers else (200,)):
        response.close()
        raise TransferError(f"the server answered {response.status_code}", response.status_code)
    return response


def _cause(error: Exception) -> str:
    if isinstance(error, requests.exceptions.SSLError):
        return "the server's certificate could not be verified"
    if any(isinstance(getattr(part, "reason", None), ReadTimeoutError) for part in error.args):
        return "the server did not answer"
    if isinstance(error, requests.ConnectionError):
        return "no network, or the server cannot be reached"
    return f"the request failed ({type(error).__name__})"


def _receive(
    response: requests.Response, url: str, path: Path, checksum: str | None, held: dict[str, str]
) -> bool:
    """Write the answer's body, and return whether the file is now whole."""
    if response.status_code == 416 and checksum:
        return True  # there is nothing beyond what we hold; the checksum will judge that
    if response.status_code == 200:
        length = response.headers.get("Content-Length", "")
        is_plain = response.headers.get("Content-Encoding", "identity") == "identity"
        total = int(length) if length.isdecimal() and is_plain else None
        path.unlink(missing_ok=True)
        version = _version(response) if is_plain else ""
        write_json(_origin_of(path), [checksum or address_key(url), version])
    else:
        span = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
        # Some servers honour Range but not If-Range.
        is_same = checksum or _version(response) == held["If-Range"]
        if not (span and int(span[1]) == size_of(path) and is_same):
            path.unlink()
            return False
        total = int(span[2])
    with path.open("ab") as file, _progress(path, total) as bar:
        try:
            for chunk in response.iter_content(CHUNK_BYTES):
                bar.update(file.write(chunk))
        except requests.RequestException:
            return False
    return total in (None, size_of(path))


def _progress(path: Path, total: int | None) -> Any:
    # disable=None draws the bar on a terminal only.
    return tqdm(
        desc=path.name, initial=size_of(path), total=total, unit="B", unit_scale=True, disable=None
    )
