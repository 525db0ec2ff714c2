"""What a result was made from."""

import hashlib
import platform
import re
import sys
from collections.abc import Sequence
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

PACKAGES = ("spade_eval", "numpy", "scipy", "pandas", "pyarrow", "numba", "implicit", "matplotlib")
MAX_LISTED_FILES = 20


def loaded_versions() -> dict[str, str]:
    """Versions of the packages that this process has used."""
    versions = {"python": platform.python_version()}
    for name in PACKAGES:
        if name in sys.modules:
            try:
                versions[name] = version(name)
            except PackageNotFoundError:
                versions[name] = "not installed"
    return versions


def digest_of(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def digests_of(files: Sequence[Path]) -> dict[str, str]:
    """sha256 by path."""
    return {str(path): digest_of(path) for path in dict.fromkeys(files) if path.is_file()}


def checksums(files: Sequence[Path]) -> dict[str, str]:
    return condensed(digests_of(files))


def condensed(digests: dict[str, str]) -> dict[str, str]:
    """Many files, such as Netflix's, share one checksum: that of their checksums."""
    if len(digests) <= MAX_LISTED_FILES:
        return digests
    joined, (first, *others) = "".join(digests.values()).encode(), digests
    return {f"{first} and {len(others):,} more": hashlib.sha256(joined).hexdigest()}


def public_address(url: str) -> str:
    """An address without the parts that can carry a secret."""
    return re.sub(r"//[^/]*@|[?#].*", lambda part: "//" if part[0][0] == "/" else "", url)
