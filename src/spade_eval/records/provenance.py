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


def checksums(files: Sequence[Path]) -> dict[str, str]:
    """sha256 by path. Many files, such as Netflix's, share one: that of their checksums."""
    digests = {str(path): digest_of(path) for path in filter(Path.is_file, files)}
    if len(digests) <= MAX_LISTED_FILES:
        return digests
    joined = "".join(digests.values()).encode()
    return {f"{files[0]} and {len(files) - 1:,} more": hashlib.sha256(joined).hexdigest()}


def public_address(url: str) -> str:
    """An address without the parts that can carry a secret."""
    return re.sub(r"//[^/]*@|[?#].*", lambda part: "//" if part[0][0] == "/" else "", url)
