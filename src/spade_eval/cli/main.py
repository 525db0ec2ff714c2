"""Arguments, and errors without a traceback."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pkgutil import resolve_name

from spade_eval.cli.inputs import add_input_flags, add_log_flags
from spade_eval.errors import InputError
from spade_eval.plugins import blame


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _add_inputs(parser: argparse.ArgumentParser, k: int) -> None:
    add_input_flags(parser)
    parser.add_argument("--out", required=True, metavar="DIR", help="folder for the results")
    parser.add_argument(
        "--k", type=_positive, default=k, help="longest cutoff (default: %(default)s)"
    )
    parser.add_argument("--threads", type=_positive, help="default: all cores")

    add = parser.add_argument_group("SPADE options; the defaults are its definition").add_argument
    add("--alpha", type=float, help="smoothing of PPMI (default: 1)")
    add("--similarity", type=str.lower, choices=["ppmi", "npmi"])
    add(
        "--statistics",
        type=str.lower,
        choices=["train", "history"],
        help="what the axes are counted on",
    )
    add("--aggregate", type=str.lower, choices=["mean", "sum"], help="over a user's hits")
    add("--weight", type=float, help="share of the similarity axis (default: 0.5)")


def _share(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share, as in 0.05 or 5%") from None


def _add_conclusions(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what to conclude").add_argument
    add(
        "--reference",
        metavar="NAME",
        help="what draws the curve for the lift: a model, a name from --recs or a list file, 10 "
        "times as deep as the table's K (default: ease, unless the data are large)",
    )
    add("--baselines", metavar="A,B", help="built-in models to add as rows, as in ease,popularity")
    add("--groups", metavar="FILE", help="user and group: the main metrics by segment or week")
    add("--no-lift", dest="lift", action="store_false", help="fit no reference")
    add("--no-checks", dest="checks", action="store_false", help="look for no broken experiment")
    add(
        "--gate",
        metavar="NAME",
        help="exit with status 3 if other lists are significantly worse in SPADE or NDCG",
    )
    for metric in ("spade", "ndcg"):
        add(
            f"--{metric}-tolerance",
            type=_share,
            metavar="SHARE",
            help=f"the loss of {metric.upper()} that the gate allows, as in 5%% (default: 0)",
        )
    add("--json", action="store_true", help="print the results as JSON")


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
    _add_inputs(score, k=30)
    score.add_argument(
        "--table-k", type=_positive, metavar="K", help="cutoff of the printed table (default: 10)"
    )
    score.add_argument(
        "--metrics", metavar="A,B", help="names, `all`, or module:name for your own (default: all)"
    )
    score.add_argument(
        "--primitive",
        metavar="NAME",
        help="what counts as expected: a model, a name from --recs, 'category' or a list file "
        "(default: the built-in popularity)",
    )
    score.add_argument(
        "--shared-scale", action="store_true", help="scores share a scale with the primitive's"
    )
    _add_conclusions(score)
    explain = command("explain", "explain:explain", "draw one user's plane, and list their items")
    _add_inputs(explain, k=10)
    explain.add_argument("--user", required=True, metavar="ID")
    command("metrics", "scoring:list_metrics", "list the metrics")
    add_log_flags(command("run", "launch:run", "run the workflow; other arguments go to Snakemake"))
    command("demo", "launch:demo", "run the workflow offline on generated data")
    init = command("init", "launch:init", "write a commented config to start from")
    init.add_argument("path", nargs="?", default="spade-eval.yaml", help="default: %(default)s")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    passed_on = (
        words[1:]
        if words[:1] in (["run"], ["demo"]) and words[1:] not in (["-h"], ["--help"])
        else []
    )
    arguments = build_parser().parse_args(words[:1] if passed_on else words)
    arguments.snakemake = passed_on
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Titles may hold letters that the terminal lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # Imported only now, which keeps --help quick.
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
