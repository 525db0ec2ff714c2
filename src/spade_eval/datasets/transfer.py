"""One address's bytes into a file, going on from those that are already there."""

import gzip
import json
import logging
import re
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from enum import Enum, auto
from pathlib import Path
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from tqdm import tqdm
from urllib3.exceptions import HTTPError, InvalidHeader, ReadTimeoutError
from urllib3.util import Retry

from spade_eval.datasets.archives import DAMAGE
from spade_eval.datasets.cache import address_key, fault_of
from spade_eval.records.atomic import replacing, write_json

RETRIES = 2
CONNECT_SECONDS, READ_SECONDS = 10, 30
MAX_WAIT_SECONDS = 120
CHUNK_BYTES = 1 << 16
PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
SPAN = r"bytes (?P<first>\d+)-(?P<last>\d+)/(?P<total>\d+|\*)"
GZIP_START = b"\x1f\x8b"


class Progress(Enum):
    PART = auto()
    PERHAPS_WHOLE = auto()
    """All of an answer has arrived, from a server that does not tell the file's length."""
    WHOLE = auto()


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


class _Session(requests.Session):
    """Left alone, requests puts the login from .netrc in the place of a token."""

    def prepare_request(self, request: requests.Request) -> requests.PreparedRequest:
        if "Authorization" in request.headers:
            request.auth = lambda prepared: prepared
        return super().prepare_request(request)

    def rebuild_auth(self, prepared_request: Any, response: Any) -> None:
        is_elsewhere = self.should_strip_auth(response.request.url, prepared_request.url)
        if is_elsewhere or "Authorization" not in prepared_request.headers:
            super().rebuild_auth(prepared_request, response)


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
        with _Session() as session:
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
    failures, most, progress = 0, size_of(path), Progress.PART
    with _session() as session:
        while True:
            held = _held(url, path, checksum)
            wanted = {"Accept-Encoding": "identity", **headers, **held}
            with _request(session, url, wanted) as response:
                resumed = response.status_code != 200
                # 416 says that there is nothing beyond what we hold. A checksum will judge that.
                if response.status_code == 416 and (checksum or progress is Progress.PERHAPS_WHOLE):
                    return resumed
                progress = _receive(response, url, path, checksum, held)
            if progress is Progress.WHOLE:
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
) -> Progress:
    """Write the answer's body."""
    encoding = response.headers.get("Content-Encoding", "identity").lower()
    # Some servers call the compression of a .tar.gz its encoding, and send the file as it is.
    is_packed = encoding in ("gzip", "x-gzip") and path.suffix.lower() in (".gz", ".tgz")
    is_plain, is_open = encoding == "identity" or is_packed, False
    if response.status_code == 200:
        length = response.headers.get("Content-Length", "")
        end = int(length) if length.isdecimal() and is_plain else None
        path.unlink(missing_ok=True)
        version = _version(response) if is_plain else ""
        write_json(_origin_of(path), [checksum or address_key(url), version])
    else:
        span = re.fullmatch(SPAN, response.headers.get("Content-Range", ""))
        # Some servers honour Range but not If-Range.
        is_same = checksum or _version(response) == held["If-Range"]
        if not (span and int(span["first"]) == size_of(path) and is_same and is_plain):
            path.unlink()
            return Progress.PART
        is_open = span["total"] == "*"
        end = int(span["last"]) + 1 if is_open else int(span["total"])
    # disable=None draws the bar on a terminal only.
    bar = tqdm(
        desc=path.name, initial=size_of(path), total=end, unit="B", unit_scale=True, disable=None
    )
    with bar, path.open("ab") as file:
        try:
            for chunk in response.raw.stream(CHUNK_BYTES, decode_content=not is_packed):
                bar.update(file.write(chunk))
        except HTTPError:
            return Progress.PART
    if end not in (None, size_of(path)):
        return Progress.PART
    if is_open and (not checksum or fault_of(path, checksum, {})):
        return Progress.PERHAPS_WHOLE
    if is_packed:
        _undo_second_compression(path)
    return Progress.WHOLE


def _undo_second_compression(path: Path) -> None:
    """A server may also mean what it says, and have compressed the .tar.gz once more."""
    with suppress(*DAMAGE):
        with gzip.open(path) as content:
            if content.read(len(GZIP_START)) != GZIP_START:
                return
        with replacing(path) as partial, gzip.open(path) as content, partial.open("wb") as file:
            shutil.copyfileobj(content, file)
