"""What we wrote into a folder, and from what. The records lie in it, and travel with it."""

import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from os.path import lexists, normpath
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, SoftFileLock, Timeout

from spade_eval.records.provenance import digest_of
from spade_eval.records.recognition import is_recognised
from spade_eval.runtime.errors import InputError, counted

RECORDS = "_records"
INTERMEDIATE = (".parquet", ".zip")
"""No one misses these until a job needs them, so they may be deleted to save space."""
Digest = Callable[[Path], str]
WAIT_SECONDS = 120


@dataclass(frozen=True)
class Record:
    """One command's or job's work. Paths are relative to the folder, and values are checksums."""

    files: dict[str, str] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    recipe: str | None = None
    """The checksum of all else that a job used: its settings, its code and users' files."""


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
    home, names = folder / RECORDS, []
    for parent, folders, files in os.walk(home):
        # Running jobs make and remove their staging folders at any moment.
        folders[:] = [name for name in folders if name != ".partial"]
        paths = (Path(parent, file).relative_to(home) for file in files if file.endswith(".json"))
        names += [path.with_suffix("").as_posix() for path in paths]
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
    if records is None and (folder / RECORDS).is_dir():
        with locked(folder / RECORDS):  # or another run's files might be half in place
            return refuse_foreign(folder, names, inputs, read_records(folder), digest)
    existing = [name for name in names if lexists(folder / name)]
    read = {path.resolve() for path in inputs}
    if needed := [str(folder / name) for name in existing if (folder / name).resolve() in read]:
        raise InputError(
            f"the results would overwrite the input {', '.join(needed)}. "
            "Move it, or choose another folder for the results"
        )
    written: dict[str, set[str]] = {}
    for record in (records or {}).values():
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
    folder: Path, name: str, record: Record | None = None, superseded: Iterable[str] = ()
) -> Iterator[Path]:
    """Yield an empty folder, whose files take the place of those last written under `name`.

    Nothing moves unless the block succeeds. Of attempts that overlap, the one that began last
    counts, and the others are refused. `superseded` names the files that such work can write,
    for a folder without a record.
    """
    with _attempt(folder, name) as (stage, require_turn):
        yield stage
        staged = sorted(path for path in stage.rglob("*") if path.is_file())
        files = {path.relative_to(stage).as_posix(): digest_of(path) for path in staged}
        with locked(folder / RECORDS):
            require_turn()
            _move_in(stage, folder, name, replace(record or Record(), files=files), superseded)


@contextmanager
def _attempt(folder: Path, name: str) -> Iterator[tuple[Path, Callable[[], None]]]:
    """Yield a staging folder, and a check that no later attempt has begun."""
    home = folder / RECORDS / ".partial" / name.replace("/", "%")
    stage, latest = home / uuid4().hex, home / "latest"

    def is_latest() -> bool:
        return latest.is_file() and latest.read_text() == stage.name

    def require_turn() -> None:
        if not is_latest():
            raise InputError(
                f"another run began to write into {folder}, so these results were not saved. "
                "Give each run a folder of its own"
            ) from None

    home.parent.mkdir(parents=True, exist_ok=True)
    with locked(folder / RECORDS):
        # Not every file system can tell a killed attempt from a live one, so both give way.
        shutil.rmtree(home, ignore_errors=True)
        stage.mkdir(parents=True)
        latest.write_text(stage.name)
    try:
        yield stage, require_turn
    except OSError:
        with locked(folder / RECORDS):
            require_turn()
        raise
    finally:
        shutil.rmtree(stage, ignore_errors=True)
        with locked(folder / RECORDS):
            if is_latest() or not latest.exists():
                shutil.rmtree(home, ignore_errors=True)


def _move_in(
    stage: Path, folder: Path, name: str, record: Record, superseded: Iterable[str]
) -> None:
    if earlier := read_record(folder, name):
        present = {n: c for n, c in earlier.files.items() if (folder / n).is_file()}
        old = [n for n, checksum in present.items() if digest_of(folder / n) == checksum]
        if record.recipe:  # what this job no longer writes, another may write or read now
            old = [n for n in old if n in record.files or not n.endswith(INTERMEDIATE)]
    else:
        old = [n for n in superseded if (folder / n).is_file() and is_recognised(folder / n)]
    clashes = [n for n in record.files if n not in old and lexists(folder / n)]
    if clashes:
        refuse_foreign(folder, clashes, records=read_records(folder))
    for file in clashes if earlier else (*old, *clashes):
        keep_copy(folder, file)
    for file in record.files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
    (stage / RECORDS).write_text(json.dumps(asdict(record)))
    # In this order, every file that a kill can leave is named by the record that it leaves.
    for file in (*old, *clashes):
        (folder / file).unlink()
    record_path(folder, name).parent.mkdir(parents=True, exist_ok=True)
    (stage / RECORDS).replace(record_path(folder, name))
    for file in record.files:
        shutil.move(stage / file, folder / file)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Take turns at a folder, between threads, processes and machines.

    Keep the block short: on a file system without locks, a kill inside it leaves a marker.
    """
    with ExitStack() as turn:
        try:
            try:
                turn.enter_context(FileLock(folder / ".lock", WAIT_SECONDS))
            except Timeout:
                raise
            except (OSError, NotImplementedError):
                turn.enter_context(SoftFileLock(folder / ".busy", WAIT_SECONDS))
        except Timeout as error:
            raise InputError(
                f"another run is writing these results. If none is, delete {error.lock_file}"
            ) from None
        yield
