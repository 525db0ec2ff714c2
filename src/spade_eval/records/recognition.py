"""Telling our files by their content, where no record names them. Format 1 kept no records."""

import re
from collections.abc import Container
from contextlib import suppress
from os.path import normpath
from pathlib import Path

_PAGE = rb"content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\""
_SETTINGS = rb'^\{\s*"SPADE options": '
_TABLE = (
    rb"^((dataset,)?(algorithm,|metric,k,|by,group,|note\n|seed,)|claim,dataset,"
    rb"|% Needs .usepackage\{booktabs\}|[^\n]* K = \d+[^\n]*\n\n\| )"
)
_TABLES = r"(metrics|seeds|tests|sizes|breakdown|top_hits|notes|reproduction|claims|ablation)\.csv"
_FIGURES = r"(curves-(spade|accuracy|serendipity|surprise|spread)|groups|ndcg-vs-spade)\.(png|pdf)"
_STUDIES = r"(sensitivity|agreement|audit|planted|tradeoff|tuning)\.csv"

# A name and what such a file holds. Where that is not enough, a file beside it and what that holds.
_SIGNS: list[tuple[str, bytes, str, bytes]] = [
    (r".*\.parquet", rb"\x0aspade_eval\x18", "", b""),  # our key in the footer, in Thrift
    (r".*\.zip", rb"spade_eval\.json", "", b""),
    (r"(report|explain)\.html", _PAGE, "", b""),
    (r"settings\.json", _SETTINGS, "", b""),
    (r"section\.json", rb'^\{\s*"title": .*"blocks": .*"findings": ', "", b""),
    (r"split\.json", rb'^\{\s*"inputs": .*"sizes": ', "", b""),
    (r".*\.json", rb'^\{\s*"chosen": .*"tried": ', "", b""),
    (r".*\.log", rb"\A\Z|^(Error|Note|Started) \(\w+[,)]", "", b""),
    (r".*\.tsv", rb"^s\th:m:s\t", "", b""),
    (r"explain\.csv|plane\.(png|pdf)", rb"^item,title,|Matplotlib", "explain.html", _PAGE),
    (rf"{_TABLES}|(table|all_metrics)\.(md|tex)", _TABLE, "settings.json", _SETTINGS),
    (_FIGURES, b"Matplotlib", "../settings.json", _SETTINGS),
    (r".*\.(png|pdf)", b"Matplotlib", "section.json", rb'"path": "STEM\.png"'),
    (_STUDIES, rb"^(dataset|algorithm),", "section.json", b'"findings"'),
]
_SEARCHED_BYTES = 1 << 22


def is_recognised(path: Path, recorded: Container[Path] = ()) -> bool:
    """Some files are known only by one beside them, such as a table by settings.json.

    If that other file is among the `recorded` paths, its record would name this one too, had we
    written it. So this one is then the user's.
    """
    for name, sign, neighbour, its_sign in _SIGNS:
        if re.fullmatch(name, path.name) and _holds(path, sign):
            other = Path(normpath(path.parent / neighbour))
            its_sign = its_sign.replace(b"STEM", re.escape(path.stem.encode()))
            if not neighbour or (other not in recorded and _holds(other, its_sign)):
                return True
    return False


def _holds(path: Path, sign: bytes) -> bool:
    with suppress(OSError), path.open("rb") as file:
        if path.suffix in (".parquet", ".zip", ".pdf"):
            file.seek(max(path.stat().st_size - _SEARCHED_BYTES, 0))
        return bool(re.search(sign, file.read(_SEARCHED_BYTES), re.S))
    return False
