"""Forms that we do not read, or not unasked: how each is known, and a remedy that works."""

import re
from collections.abc import Sequence
from pathlib import Path

from spade_eval.inputs.columns import NAMES, simplified
from spade_eval.inputs.files import set_it
from spade_eval.runtime.errors import InputError

AS_TABLE = "Save it as CSV or Parquet, with a row for each user and item"
AS_ROWS = "Give each item a row of its own, with the columns user, item and score"
PICKLE = "a pickle, which is never opened because it can run code"
ARRAYS = "an .npz archive of arrays"
BY_SUFFIX = {
    **dict.fromkeys((".pkl", ".pickle", ".joblib", ".pt", ".pth"), PICKLE),
    **dict.fromkeys((".rds", ".rda", ".rdata"), "a file of R objects"),
    **dict.fromkeys((".ods", ".xlsb"), "a workbook of another kind than .xlsx"),
    ".npz": ARRAYS,
    ".mat": "a MATLAB file",
}
BY_START = {
    rb"\x80[\x02-\x05]": PICKLE,
    rb"\xd0\xcf\x11\xe0": "a workbook in Excel's old format",
    rb"\x89HDF": "an HDF5 file",
    rb"SQLite format": "an SQLite database",
    rb"Obj\x01": "an Avro file",
    rb"ORC[\x00-\x1f]": "an ORC file",
    rb"(?i)(\s*%.*\n)*\s*@relation\s": "an ARFF file",
    rb"%%MatrixMarket": "a Matrix Market file",
    rb"(?i)\s*<(\?xml|!doctype|html)": "an XML or HTML file",
}
OTHER_PACKING = {
    rb"\x28\xb5\x2f\xfd": "zstd",
    rb"\x04\x22\x4d\x18": "LZ4",
    rb"7z\xbc\xaf": "7-Zip",
    rb"Rar!\x1a": "RAR",
    rb"(?s).{257}ustar": "tar",
}
SCORED_ITEM = r"[^\s:,\[]+:-?\d+\.\d+([eE][+-]?\d+)?"
NUMBERS_WITH_SPACES = r"\w*\d[\w.]*( +\w*\d[\w.]*)+"


def refuse_suffix(path: Path, suffix: str) -> None:
    if form := BY_SUFFIX.get(suffix):
        raise _not_read(path, form)


def refuse_start(path: Path, start: bytes) -> None:
    for mark, form in BY_START.items():
        if re.match(mark, start):
            raise _not_read(path, form)
    for mark, tool in OTHER_PACKING.items():
        if re.match(mark, start):
            raise InputError(f"{path} is packed with {tool}. Unpack it, and name the table inside")


def _not_read(path: Path, form: str) -> InputError:
    python = ", or load it in Python and pass the object" * (form in (PICKLE, ARRAYS))
    return InputError(f"{path} is {form}. {AS_TABLE}{python}")


def scored_items(name: object) -> InputError:
    return InputError(f"{name} holds lists of item:score entries, which we do not read. {AS_ROWS}")


def mixed_separators(path: Path, line: str) -> InputError:
    problem = (
        f"{path} seems to separate its fields with spaces and with another mark, as in "
        f"{line.strip()[:80]!r}. Use one separator throughout. If the spaces are part of an id, "
        "name the separator"
    )
    return set_it(problem, path, "separator", "CHARACTER")


def starts_with_counts(firsts: Sequence[str], widths: Sequence[int]) -> bool:
    """Whether each line's first field is the number of its other fields, and no line number."""
    is_counts = all(own == str(width - 1) for own, width in zip(firsts, widths, strict=True))
    return is_counts and any(own != str(number) for number, own in enumerate(firsts, 1))


def counted_lines(path: Path) -> InputError:
    problem = (
        f"{path}: each line starts with the number of its items, as in CiteULike's users.dat. "
        "To read line n as the items of user n - 1, say so"
    )
    return set_it(problem, path, "format", "citeulike")


def other_form(path: Path, lines: Sequence[str]) -> InputError | None:
    """What the first lines of a file are, if they are no table."""
    words = [line.split() for line in lines if not line.startswith("#")]
    if not words:
        return None
    if all(len(own) >= 6 and own[1] == "Q0" for own in words):
        return set_it(f"{path} looks like a TREC run. Say so", path, "format", "trec")
    if all(re.match(rf"\S+\s+\[?{SCORED_ITEM}[,\s\]]", own[:999]) for own in lines):
        return scored_items(path)
    if starts_with_counts([own[0] for own in words], [len(own) for own in words]):
        return counted_lines(path)
    if all(re.match(rf"{NUMBERS_WITH_SPACES}\t\S", line[:999]) for line in lines):
        return mixed_separators(path, lines[0])
    return colon_after_user(path, words)


def colon_after_user(path: Path, words: Sequence[Sequence[str]]) -> InputError | None:
    """Lines such as `7:12 30 41`, given as their words."""
    if max(map(len, words)) > 1 and all(":" in w[0] and ":" not in "".join(w[1:]) for w in words):
        problem = (
            f"{path}: each line starts like {words[0][0][:40]!r}. If the colon is part of the "
            "user's id, the separator is `space`. If it parts the user from their items, say so"
        )
        return set_it(problem, path, "format", "adjacency", separator=":")
    return None


def refuse_column_for_each_rank(name: str, header: Sequence[str], item: str | None = None) -> None:
    """Columns such as item_1 and item_2, of which `item` is one if it is given."""
    stems = {own: re.sub(r"\d+$", "", simplified(own)) for own in header if re.search(r"\d", own)}
    usual = [*" ".join(NAMES["item"]).split(), "rec", "recommendation", "top", "rank", ""]
    for stem in usual if item is None else [stems.get(item)]:
        if len(numbered := [own for own in stems if stems[own] == stem]) > 1:
            raise InputError(
                f"{name} has a column for each rank ({numbered[0]!r} to {numbered[-1]!r}), which "
                "we do not read. Give each item a row of its own, with the columns user, item and "
                "rank, as pandas' melt does"
            )
