"""Arguments, and errors without a traceback."""

import argparse
import io
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, fields
from importlib.metadata import version
from pkgutil import resolve_name
from typing import Any

from spade_eval.api.options import (
    GateOptions,
    ListOptions,
    MethodOptions,
    RerankOptions,
    ScoreOptions,
)
from spade_eval.cli.inputs import add_input_flags, add_log_flags
from spade_eval.core.settings import Settings
from spade_eval.metrics.options import CHOICES, MEANINGS, SpadeOptions
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.plugins import blame
from spade_eval.runtime.progress import steps_on_stderr


def _number(text: str) -> float | str:
    """Anything else is left to the option's own check, which words the error."""
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text


def _add_options(parser: Any, kind: type[Settings]) -> None:
    for own in fields(kind):
        meaning, metavar = own.metadata["meaning"], own.metadata["metavar"]
        if not meaning:
            continue
        name, about = own.name.replace("_", "-"), {"help": meaning.replace("%", "%%")}
        if metavar:
            is_text = metavar in ("NAME", "A,B")
            parser.add_argument(
                f"--{name}", metavar=metavar, type=str if is_text else _number, **about
            )
        else:
            default = own.default is True
            flag = f"--{'no-' * default}{name}"
            parser.add_argument(
                flag, dest=own.name, action="store_const", const=not default, **about
            )


def _add_spade_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("SPADE options; the defaults are its definition").add_argument
    for name, default in asdict(SpadeOptions()).items():
        kind = str.lower if name in CHOICES else float
        meaning = f"{MEANINGS[name]} (default: {default})"
        add(f"--{name}", type=kind, choices=CHOICES.get(name), help=meaning)


def _add_scoring(parser: argparse.ArgumentParser) -> None:
    _add_options(parser, ScoreOptions)
    parser.add_argument(
        "--primitive",
        metavar="NAME",
        help="what counts as expected: a model, a name from --recs, 'category' or a list file "
        "(default: the built-in popularity)",
    )
    group = parser.add_argument_group("what to conclude")
    group.add_argument(
        "--reference",
        metavar="NAME",
        help="what draws the curve for the lift: a model, a name from --recs or a list file, 10 "
        "times as deep as the table's K (default: ease_tuned or, on large data, slim_capped_tuned)",
    )
    group.add_argument(
        "--groups", metavar="FILE", help="user and group: the main metrics by segment or week"
    )
    group.add_argument(
        "--method",
        action="append",
        default=[],
        metavar="NAME=A,B",
        help="these lists are one method at several settings, of which tables show the first. "
        "Methods are compared at the same accuracy; may be repeated",
    )
    _add_options(group, MethodOptions)
    _add_options(group, GateOptions)
    for metric, default in (("ndcg", 2), ("spade", 5)):
        group.add_argument(
            f"--{metric}-tolerance",
            dest="tolerances",
            action="append",
            type=f"{metric}={{}}".format,
            metavar="SHARE",
            help=f"the loss of {metric.upper()} that the gate allows (default: {default}%%)",
        )
    group.add_argument(
        "--tolerance",
        dest="tolerances",
        action="append",
        metavar="METRIC=SHARE",
        help="the same for any metric of --gate-on, as in lift=10%% (default: 5%%)",
    )
    group.add_argument("--verbose", action="store_true", help="print all metrics, tables and notes")
    group.add_argument("--json", action="store_true", help="print the results as JSON")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="spade-eval", description="Measure serendipity in recommender systems."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('spade-eval')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, function: str, summary: str) -> argparse.ArgumentParser:
        own = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        own.set_defaults(function=f"spade_eval.cli.{function}")
        return own

    score = command("score", "scoring:score", "score your own lists, and write tables and a report")
    explain = command("explain", "explain:explain", "show one user's history, lists and plane")
    for own in (score, explain):
        add_input_flags(own)
        own.add_argument("--out", required=True, metavar="DIR", help="folder for the results")
        _add_spade_options(own)
    _add_scoring(score)
    explain.add_argument("--user", required=True, metavar="ID")
    explain.add_argument(
        "--baselines", metavar="A,B", help="built-in models to show too, as in ease,popularity"
    )
    _add_options(explain, ListOptions)
    rerank = command("rerank", "rerank:rerank", "trade a little NDCG for SPADE in your deep lists")
    add_input_flags(rerank, needs_test=False)
    rerank.add_argument("--out", required=True, metavar="FILE", help="the top K, as CSV or Parquet")
    _add_options(rerank, RerankOptions)
    rerank.add_argument("--save-plan", metavar="FILE", help="keep the plan for later lists")
    rerank.add_argument("--plan", metavar="FILE", help="apply a saved plan; no --test is needed")
    _add_spade_options(rerank)
    command("metrics", "scoring:list_metrics", "list the metrics")
    add_log_flags(command("run", "launch:run", "run the workflow; other arguments go to Snakemake"))
    command("paper", "launch:paper", "run the paper's experiment, without ./spade-eval.yaml")
    command("demo", "launch:demo", "run the workflow offline on generated data")
    init = command("init", "launch:init", "write a commented config to start from")
    init.add_argument("path", nargs="?", default="spade-eval.yaml", help="default: %(default)s")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    passed_on = (
        words[1:]
        if words[:1] in (["run"], ["paper"], ["demo"]) and words[1:] not in (["-h"], ["--help"])
        else []
    )
    arguments = build_parser().parse_args(words[:1] if passed_on else words)
    arguments.snakemake = passed_on
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Titles may hold letters that the terminal lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # Imported only now, which keeps --help quick.
        with steps_on_stderr():
            return resolve_name(arguments.function)(arguments) or 0
    except (InputError, OSError, MemoryError) as error:
        print(f"spade-eval: error: {str(error) or 'out of memory'}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if not (place := blame(error)):
            raise
        print(f"spade-eval: error: {place}", file=sys.stderr)
        return 1
