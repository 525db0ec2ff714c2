"""Telling our files by their content, where no record names them. Format 1 kept no records."""

import re
from contextlib import suppress
from pathlib import Path

_TABLES = r"(metrics|seeds|tests|sizes|breakdown|top_hits|notes|reproduction|claims|ablation)\.csv"
_FIGURES = r"(curves-(spade|accuracy|serendipity|surprise|spread)|groups|ndcg-vs-spade)\.(png|pdf)"
_PAGE = rb"content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\""
_SETTINGS = rb'^\{\s*"SPADE options": '

# A name, the file whose content vouches for it (None for its own), and what that file holds.
_SIGNS: list[tuple[str, str | None, bytes]] = [
    (r".*\.parquet", None, rb"\x0aspade_eval\x18"),  # our key in the footer, as Thrift writes it
    (r".*\.zip", None, rb"spade_eval\.json"),
    (r"(report|explain)\.html", None, _PAGE),
    (r"explain\.csv|plane\.(png|pdf)", "explain.html", _PAGE),
    (rf"{_TABLES}|(table|all_metrics)\.(md|tex)|settings\.json", "settings.json", _SETTINGS),
    (_FIGURES, "../settings.json", _SETTINGS),
    (r"section\.json", None, rb'^\{\s*"title": .*"blocks": .*"findings": '),
    (r".*\.(png|pdf)", "section.json", rb'"path": "STEM\.png"'),
    (r"(sensitivity|agreement|audit|planted|tradeoff|tuning)\.csv", "section.json", rb'"findings"'),
    (r"split\.json", None, rb'^\{\s*"inputs": .*"sizes": '),
    (r".*\.json", None, rb'^\{\s*"chosen": .*"tried": '),
    (r".*\.log", None, rb"\A\Z|^(Error|Note) \(\w+[,)]"),
    (r".*\.tsv", None, rb"^s\th:m:s\t"),
]
# Our text files are shorter than this, but for pages, which we know by their start.
_SEARCHED_BYTES = 1 << 22


def is_recognised(path: Path) -> bool:
    for name, witness, sign in _SIGNS:
        if re.fullmatch(name, path.name):
            with suppress(OSError):
                pattern = sign.replace(b"STEM", re.escape(path.stem.encode()))
                if re.search(pattern, _telling_part(path.parent / (witness or path.name)), re.S):
                    return True
    return False


def _telling_part(path: Path) -> bytes:
    with path.open("rb") as file:
        if path.suffix in (".parquet", ".zip"):
            file.seek(max(path.stat().st_size - _SEARCHED_BYTES, 0))
        return file.read(_SEARCHED_BYTES)
