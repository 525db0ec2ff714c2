"""The commands run, paper, demo and init: the workflow from an installed package, in any folder."""

import os
import re
import sys
from argparse import ArgumentParser, Namespace
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryFile

import yaml
from platformdirs import user_cache_path

from spade_eval.cli.inputs import add_log_flags, given_log
from spade_eval.cli.supervise import supervise
from spade_eval.records.atomic import write_text
from spade_eval.records.ledger import STATE
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.parallel import thread_count
from spade_eval.workflow.code import PROJECT

LOCAL_CONFIGS = (Path("spade-eval.yaml"), Path("spade-eval.yml"))
CONFIG_FLAGS = ("--configfile", "--configfiles")
# With these, the user wants to see what Snakemake itself has to say.
TALKING_FLAGS = ("-n", "--dry", "--verbose", "--debug", "-p", "--print", "--report", "--unlock")


def snakemake_command(words: list[str], first_config: Path | None) -> list[str]:
    words, before = list(words), [str(first_config)] if first_config else []
    if flags := [i for i, word in enumerate(words) if word.partition("=")[0] in CONFIG_FLAGS]:
        flag, _, attached = words[flags[-1]].partition("=")
        words[flags[-1] : flags[-1] + 1] = [flag, *before, *([attached] if attached else [])]
    elif before:
        words += ["--configfile", *before]
    for i, word in enumerate(words[:-1]):
        if word in ("--profile", "--workflow-profile") and not Path(words[i + 1]).exists():
            shipped = PROJECT / "profiles" / words[i + 1].removeprefix("profiles/")
            words[i + 1] = str(shipped) if shipped.is_dir() else words[i + 1]
    # Defaults go first, so that the user's own --cores wins. On a cluster it would cap all jobs.
    remote = any(word.startswith(("--profile", "--executor")) for word in words)
    cores = [] if remote else ["--cores", str(thread_count())]
    defaults = [*cores, "--snakefile", str(PROJECT / "Snakefile")]
    return [sys.executable, "-m", "snakemake", *defaults, *words]


class _Loader(yaml.SafeLoader):
    def construct_object(self, node: yaml.Node, deep: bool = False) -> object:
        """PyYAML lets Python's own error through for a value such as the date 2024-02-30."""
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError) as error:
            kind = node.tag.rpartition(":")[2].replace("timestamp", "date")
            raise yaml.YAMLError(
                f"line {node.start_mark.line + 1}: {node.value} is no {kind} ({error}). "
                "Correct it or, if it is meant as text, put it in quotes"
            ) from None


def _require_readable(path: Path) -> None:
    """Snakemake would end in a traceback."""
    try:
        content = yaml.load(path.read_text("utf-8"), _Loader)
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold keys and values, such as `seeds: [1]`")


def _directory(words: list[str]) -> Path:
    """The folder in which Snakemake will work."""
    parser = ArgumentParser("spade-eval run", add_help=False, allow_abbrev=False)
    parser.add_argument("-d", "--directory", type=Path, default=Path())
    return parser.parse_known_args(words)[0].directory


def _start(words: list[str], first_config: Path | None) -> int:
    command = snakemake_command(words, first_config)
    for i in (i for i, word in enumerate(command) if word in CONFIG_FLAGS):
        for name in takewhile(lambda word: not word.startswith("-"), command[i + 1 :]):
            _require_readable(Path(name))
    try:
        user_cache_path("snakemake").mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=user_cache_path("snakemake")).close()
    except OSError:  # no home to write to, and Snakemake needs a cache
        os.environ["XDG_CACHE_HOME"] = str((_directory(words) / STATE / "cache").resolve())
    sys.stdout.flush()
    return supervise(command, is_brief=not any(word.startswith(TALKING_FLAGS) for word in words))


def _config_for(log: Namespace) -> str:
    """The config that runs one log."""
    # These are slow to import, and needed only here.
    from spade_eval.inputs.loading import log_roles
    from spade_eval.inputs.reader import layout_from
    from spade_eval.workflow.config import OUTPUT_FOLDERS, shipped

    name = re.sub(r"[^A-Za-z0-9]+", "-", Path(log.data).name.split(".")[0]).strip("-")[:50]
    taken = (*OUTPUT_FOLDERS, *shipped("sources")["data"], "")
    settings = given_log(log)
    # A split by time is the same for every seed.
    text = "seeds: [1]\n" * ("split" in settings)
    text += yaml.safe_dump({"data": {f"my-{name}" if name in taken else name: settings}})
    roles = log_roles(settings["path"], layout_from(settings))
    if "rating" in roles and log.threshold is None:
        text += "    # threshold: 4  # the lowest rating that counts; now every row does\n"
    if "time" in roles and "split" not in settings:
        text += "    # split: time  # or leave-last-out; now a fifth of the users are held out\n"
    return text


def run(arguments: Namespace) -> int:
    parser = ArgumentParser("spade-eval run", add_help=False, allow_abbrev=False)
    add_log_flags(parser)
    log, words = parser.parse_known_args(arguments.snakemake)
    folder = _directory(words)
    local = [folder / name for name in LOCAL_CONFIGS if (folder / name).is_file()]
    if log.data:
        if folder != Path():  # the flags name files from here, and a config from that folder
            log.data, log.features = (
                name and str(Path(name).expanduser().resolve()) for name in (log.data, log.features)
            )
        write_text(path := folder / STATE / "spade-eval.yaml", text := _config_for(log))
        advice = f"To change it, save it as {LOCAL_CONFIGS[0]}, and run without --data."
        unread = f"With --data, {local[0]} is not read." if local else advice
        print(f"Using this config. {unread}\n\n{text}")
        return _start(words, path)
    if log != parser.parse_args([]):
        raise InputError(
            "--threshold, --cutoff, --features and the other options for a log go with --data; a "
            "config has keys for them"
        )
    if len(local) > 1:
        raise InputError(f"there are both {local[0]} and {local[1]}; keep one of them")
    if local:
        print(f"Using {local[0]}.", file=sys.stderr)
    elif not any(word.startswith("--config") for word in words):
        print(
            f"There is no {folder / LOCAL_CONFIGS[0]}, so this is the paper's run.", file=sys.stderr
        )
    return _start(arguments.snakemake, local[0] if local else None)


def paper(arguments: Namespace) -> int:
    return _start(arguments.snakemake, None)


def demo(arguments: Namespace) -> int:
    return _start(arguments.snakemake, PROJECT / "config" / "demo.yaml")


def init(arguments: Namespace) -> None:
    path = Path(arguments.path)
    try:
        with path.open("xb") as file:
            file.write((PROJECT / "config" / "config.yaml").read_bytes())
    except FileExistsError:
        raise InputError(f"{path} exists already; move it, or give another name") from None
    flag = "" if path in LOCAL_CONFIGS else f" --configfile {path}"
    print(f"Wrote {path}. It downloads and runs the paper's data sets, until you describe your own")
    print(f"under `data`. Edit it, then: spade-eval run{flag}")
