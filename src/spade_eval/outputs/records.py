"""What we wrote into a folder, and from what. The records lie in it, and travel with it."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from os.path import lexists, normpath
from pathlib import Path

from spade_eval.errors import InputError, counted
from spade_eval.outputs.recognition import is_recognised
from spade_eval.provenance import digest_of

RECORDS = "_records"
Digest = Callable[[Path], str]


@dataclass(frozen=True)
class Record:
    """One command's or job's work. Paths are relative to the folder, and values are checksums."""

    files: dict[str, str] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    recipe: str = ""
    """A checksum of the settings, the code and the users' files."""


def record_path(folder: Path, name: str) -> Path:
    return folder / RECORDS / f"{name}.json"


def read_record(folder: Path, name: str) -> Record | None:
    """None for a record that is missing, damaged, or points outside its folder."""
    with suppress(OSError, ValueError, TypeError):
        record = Record(**json.loads(record_path(folder, name).read_bytes()))
        paths = map(Path, [*record.files, *record.inputs])
        if not any(path.is_absolute() or ".." in path.parts for path in paths):
            return record
    return None


def read_records(folder: Path) -> dict[str, Record]:
    home = folder / RECORDS
    names = (path.relative_to(home).with_suffix("").as_posix() for path in home.rglob("*.json"))
    return {name: record for name in sorted(names) if (record := read_record(folder, name))}


def refuse_foreign(
    folder: Path,
    names: Iterable[str],
    inputs: Iterable[Path] = (),
    records: Mapping[str, Record] | None = None,
    digest: Digest = digest_of,
) -> None:
    """Raise an error if writing these files would destroy an input, or a file that is not ours."""
    if blocked := [path for path in (folder, *folder.parents) if path.is_file()]:
        raise InputError(f"{blocked[0]} is a file; the results need a folder")
    existing = [name for name in names if lexists(folder / name)]
    read = {path.resolve() for path in inputs}
    if needed := [str(folder / name) for name in existing if (folder / name).resolve() in read]:
        raise InputError(
            f"the results would overwrite the input {', '.join(needed)}. "
            "Move it, or choose another folder for the results"
        )
    written: dict[str, set[str]] = {}
    for record in (read_records(folder) if records is None else records).values():
        for name, checksum in record.files.items():
            written.setdefault(name, set()).add(checksum)

    recorded = {Path(normpath(folder / name)) for name in written}

    def is_ours(name: str) -> bool:
        path = folder / name
        return path.is_file() and (
            digest(path) in written[name] if name in written else is_recognised(path, recorded)
        )

    if foreign := [str(folder / name) for name in existing if not is_ours(name)]:
        raise InputError(
            f"the results would replace {counted(len(foreign), 'file')} that spade-eval did not "
            f"write, or that changed since: {', '.join(foreign)}. "
            "Move them, or choose another folder for the results"
        )


def keep_copy(folder: Path, name: str) -> None:
    """Without a record, we know a table as ours by its start, and not whether it was edited."""
    if (path := folder / name).suffix in (".csv", ".html", ".md", ".tex"):
        (copy := folder / RECORDS / "replaced" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, copy)


@contextmanager
def writing(
    folder: Path,
    name: str,
    record: Record | None = None,
    superseded: Iterable[str] = (),
) -> Iterator[Path]:
    """Yield an empty folder, whose files take the place of those last written under `name`.

    Nothing moves unless the block succeeds. `superseded` names the files that such work can
    write, for a folder without a record.
    """
    # A fixed place, so that the next attempt clears what a killed one left.
    stage = folder / RECORDS / ".partial" / name.replace("/", "%")
    shutil.rmtree(stage, ignore_errors=True)
    stage.mkdir(parents=True)
    try:
        yield stage
        staged = sorted(path for path in stage.rglob("*") if path.is_file())
        files = {path.relative_to(stage).as_posix(): digest_of(path) for path in staged}
        if earlier := read_record(folder, name):
            present = {n: c for n, c in earlier.files.items() if (folder / n).is_file()}
            old = [n for n, checksum in present.items() if digest_of(folder / n) == checksum]
        else:
            old = [n for n in superseded if (folder / n).is_file() and is_recognised(folder / n)]
        clashes = [n for n in files if n not in old and lexists(folder / n)]
        if clashes:
            refuse_foreign(folder, clashes)
        for file in clashes if earlier else (*old, *clashes):
            keep_copy(folder, file)
        for file in files:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (stage / RECORDS).write_text(json.dumps(asdict(replace(record or Record(), files=files))))
        # In this order, every file that a kill can leave is named by the record that it leaves.
        for file in (*old, *clashes):
            (folder / file).unlink()
        record_path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        (stage / RECORDS).replace(record_path(folder, name))
        for file in files:
            shutil.move(stage / file, folder / file)
    finally:
        shutil.rmtree(stage, ignore_errors=True)
