"""The command explain."""

from argparse import Namespace
from collections.abc import Iterator

from spade_eval.analysis.explain import explain_user
from spade_eval.analysis.plane import RANK_PREFIX, Plane
from spade_eval.api.yardsticks import Yardsticks
from spade_eval.atomic import write_text
from spade_eval.cli.inputs import given_inputs
from spade_eval.cli.scoring import checked_out, given_options
from spade_eval.errors import counted
from spade_eval.inputs.loading import load
from spade_eval.metrics.options import SpadeOptions
from spade_eval.options import Listing
from spade_eval.outputs.records import writing
from spade_eval.parallel import limit_threads
from spade_eval.report.document import Section, number
from spade_eval.report.html import page
from spade_eval.report.markup import plain_text, write_csv
from spade_eval.report.plane_figure import draw_plane
from spade_eval.report.tables import plane_rows, plane_table

EXPLAIN_FILES = ("explain.html", "explain.csv", "plane.png", "plane.pdf")


def _user_scores(plane: Plane, names: list[str], options: SpadeOptions, k: int) -> Iterator[str]:
    held_out = plane.points[plane.points.held_out]
    for name in names:
        distances = held_out.distance[held_out[RANK_PREFIX + name].notna()]
        value = number(distances.agg(options.aggregate) if len(distances) else 0)
        yield f"{name}: {counted(len(distances), 'hit')} in the top {k}, SPADE {value}."


def explain(arguments: Namespace) -> None:
    given, asked = given_inputs(arguments), Listing.of(**given_options(arguments, Listing))
    out, options, k = checked_out(arguments, given, EXPLAIN_FILES), asked.spade, asked.k
    with limit_threads(asked.threads):
        recs = given.pop("recs")
        loaded = load(**given, threshold=asked.threshold, drop_seen=asked.drop_seen)
        lists = Yardsticks(loaded, k, k).read_all(recs, k)
        plane = explain_user(loaded.split, arguments.user, lists, options, loaded.items)
    table = plane_table(plane)
    repairs = (f"{name}: {note}" for name, own in lists.items() for note in own.notes)
    table.notes.extend(_user_scores(plane, list(lists), options, k))
    table.notes.append(f"SPADE options: {options}.")
    table.notes.extend(f"Note: {note}." for note in (*loaded.inputs.notes, *repairs))
    with writing(out, "explain") as stage:
        picture = draw_plane(stage / "plane", plane, f"Top {k}")
        write_csv(stage / "explain.csv", plane_rows(plane).rename(columns={"marked": "hit"}))
        write_text(
            stage / "explain.html",
            page(f"User {plane.user}", [Section("The plane", [picture, table])]),
        )
    print(f"{plain_text(table)}\n\nWrote {out / 'explain.html'}, explain.csv and plane.png.")
