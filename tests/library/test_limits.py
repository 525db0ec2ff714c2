import bz2
import gzip
import lzma
import subprocess
import sys
import zipfile

import openpyxl
import pyarrow.csv
import pytest
from support.official import place

from spade_eval import InputError, Layout
from spade_eval.cli.main import main
from spade_eval.inputs import delimited
from spade_eval.inputs.opening import load_table
from spade_eval.inputs.table import Request
from spade_eval.runtime import limits
from spade_eval.runtime.limits import free_memory

VERSION_2 = {
    "proc/self/cgroup": b"0::/slurm/job_7/step_0\n",
    "sys/fs/cgroup/slurm/job_7/step_0/memory.max": b"max\n",
    "sys/fs/cgroup/slurm/job_7/step_0/memory.stat": b"anon 5\n",
    "sys/fs/cgroup/slurm/job_7/memory.max": b"9000\n",
    "sys/fs/cgroup/slurm/job_7/memory.current": b"5000\n",
    "sys/fs/cgroup/slurm/job_7/memory.stat": b"anon 4000\ninactive_file 700\nactive_file 300\n",
}
# A container names the host's path, but sees its own group at the top.
VERSION_1 = {
    "proc/self/cgroup": b"5:cpu:/docker/abc\n4:memory:/docker/abc\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": b"9000\n",
    "sys/fs/cgroup/memory/memory.usage_in_bytes": b"5000\n",
    "sys/fs/cgroup/memory/memory.stat": b"inactive_file 1\ntotal_inactive_file 1000\n",
}


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2], ids=["v1", "v2"])
def test_a_cgroups_limit_counts_without_its_cached_files(tmp_path, files):
    place(tmp_path, files)
    assert free_memory(tmp_path) == 9000 - 5000 + 1000


def test_an_address_space_limit_counts():
    program = "from spade_eval.runtime.limits import require_memory as r; r(4 * 10**9, 'This', '')"
    command = ["bash", "-c", 'ulimit -v 3000000; exec "$@"', "-", sys.executable, "-c", program]
    assert (
        "needs 4.0 GB of memory" in subprocess.run(command, capture_output=True, text=True).stderr
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("spade-eval.yaml", "seeds: [1]".encode("utf-16"), "not UTF-8"),
        ("spade-eval.yml", b"seeds: [1", "not valid YAML"),
        ("spade-eval.yml", b"", "must hold keys"),
        ("spade-eval.yml", b"data:\n  x: {cutoff: 2024-02-30}", "line 2: 2024-02-30 is no date"),
        ("spade-eval.yml", b"title: 2024-01-01 25:00:00", "line 1: 2024-01-01 25:00:00 is no date"),
        ("spade-eval.yml", b"max_k: !!int ten", "ten is no int"),
        ("spade-eval.yml", b"[" * 5000, "not valid YAML"),
    ],
    ids=range(7),
)
def test_a_config_that_cannot_be_read(tmp_path, monkeypatch, capsys, name, content, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(content)
    assert main(["run"]) == 1
    assert message in capsys.readouterr().err


def read(path, **layout):
    return load_table(path, "train", Request(("user", "item")), Layout(**layout))


def error_within_3_gb(path):
    program = (
        "import sys, spade_eval as s; p = sys.argv[1]; s.evaluate(train=p, test=p, recs={'m': p})"
    )
    limited = ["bash", "-c", 'ulimit -v 3000000; exec "$@"', "-", sys.executable, "-c", program]
    ended = subprocess.run([*limited, path], capture_output=True, text=True, timeout=120)
    return ended.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("name", "pack", "line"),
    [
        ("log.csv.gz", gzip.compress, b"someone,something\n"),
        ("log.json.bz2", bz2.compress, b" "),
        ("log.jsonl.xz", lzma.compress, b'{"user": "someone", "item": "something"}\n'),
    ],
    ids=["gz", "bz2", "xz"],
)
def test_a_small_file_that_unpacks_past_the_limit(tmp_path, name, pack, line):
    piece = line * (5 * 10**6 // len(line))
    (tmp_path / name).write_bytes(pack(b"user,item\n" * ("csv" in name)) + pack(piece) * 5000)
    assert f"{name}, when unpacked, is larger than 20 GB" in error_within_3_gb(tmp_path / name)


def test_a_file_that_packs_as_well_but_is_within_the_limit(tmp_path):
    rows = gzip.compress(f"someone,something,{'x' * 1000}\n".encode() * 5000)
    (tmp_path / "log.gz").write_bytes(gzip.compress(b"user,item,text\n") + rows * 10)
    assert len(read(tmp_path / "log.gz")) == 50_000


def test_a_zip_archive_counts_by_what_it_holds(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "log.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("log.csv", "user,item\n" + "u,i\n" * 10_000)
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(InputError, match=r"log\.zip, when unpacked, is larger"):
        read(tmp_path / "log.zip")


def test_a_workbook_with_a_cell_in_its_last_corner(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["user", "item"])
    book.active["XFD1048576"] = 1
    book.save(tmp_path / "log.xlsx")
    message = "log.xlsx: the sheet 'Sheet' reaches row 1,048,576 and column 16,384"
    assert message in error_within_3_gb(tmp_path / "log.xlsx")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_arrow_is_given_nothing_that_calls_back_into_python(tmp_path, monkeypatch, encoding):
    """Its threads would outlive an error, and at times abort or hang the ending interpreter."""
    calls = []

    def watched(parse):
        def call(source, reading, parsing, *more):
            calls.append((type(source), reading.encoding, parsing.invalid_row_handler))
            return parse(source, reading, parsing, *more)

        return call

    for name in ("open_csv", "read_csv"):
        monkeypatch.setattr(pyarrow.csv, name, watched(getattr(pyarrow.csv, name)))
    (tmp_path / "log.gz").write_bytes(gzip.compress("user,item\nu,a\nu,b,c\n".encode(encoding)))
    with pytest.raises(InputError, match="line 3: 3 fields where 2"):
        read(tmp_path / "log.gz", encoding=encoding)
    assert set(calls) == {(pyarrow.BufferReader, "utf8", None)}


@pytest.mark.parametrize("length", range(1, 30, 4))
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_rows_are_the_same_wherever_a_block_ends(tmp_path, monkeypatch, length, end):
    items = ["a", 'say "b"', f"c{end}{end}d", '12" e', "f,g", "h"]
    rows = ["u,a", '"u","say ""b"""', f'u,"c{end}{end}d"', 'u,12" e', "", " ", 'u,"f,g"', "u,h"]
    (tmp_path / "log.csv").write_bytes(end.join(["user,item", *rows]).encode())
    monkeypatch.setattr(delimited, "BLOCK_LENGTH", length + 9)
    assert read(tmp_path / "log.csv").columns["item"].to_pylist() == items
