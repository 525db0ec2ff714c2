"""The command explain: one user's history and lists side by side, and their plane."""

from argparse import Namespace

import numpy as np

from spade_eval.analysis.examples import example_of
from spade_eval.analysis.explain import NoPlane, explain_user, row_of
from spade_eval.analysis.summary import display_name
from spade_eval.api.baselines import Baselines
from spade_eval.api.options import GateOptions, ListOptions
from spade_eval.cli.inputs import given_inputs
from spade_eval.cli.scoring import checked_out, given_options
from spade_eval.inputs.loading import load
from spade_eval.metrics.base import Context
from spade_eval.records.atomic import write_text
from spade_eval.records.folder import writing
from spade_eval.report.document import Section
from spade_eval.report.examples import HOW_TO_READ, outcome, user_columns
from spade_eval.report.html import page
from spade_eval.report.markup import paragraph, plain_text, write_csv
from spade_eval.report.plane_figure import draw_plane
from spade_eval.report.tables import plane_rows, plane_table
from spade_eval.runtime.messages import notable
from spade_eval.runtime.parallel import limit_threads

EXPLAIN_FILES = ("explain.html", "explain.csv", "plane.png", "plane.pdf")


def explain(arguments: Namespace) -> None:
    given, asked = given_inputs(arguments), ListOptions.of(**given_options(arguments, ListOptions))
    out, options, k = checked_out(arguments, given, EXPLAIN_FILES), asked.spade, asked.k
    baselines, user = GateOptions.of(baselines=arguments.baselines).baselines, arguments.user
    with limit_threads(asked.threads):
        recs = given.pop("recs")
        loaded = load(
            **given, threshold=asked.threshold, repeats=asked.repeats, drop_seen=asked.drop_seen
        )
        split, models = loaded.split, Baselines(loaded, k, k)
        row, lists = row_of(split, user), models.read_all(recs, k)
        notes = [note.prefixed(algorithm=name) for name, own in lists.items() for note in own.notes]
        lists |= {
            f"{name} (built in)" if name in lists else name: models.built_in(name)
            for name in map(str, baselines)
        }
        try:
            plane, no_plane = explain_user(split, user, lists, options, loaded.items), []
            # A repeat is no candidate, and its distance is never read.
            held_out = split.items.take(split.test[row].indices).to_pylist()
            distances = (
                plane.points.set_index("item").distance.reindex(held_out, fill_value=0).to_numpy()
            )
        except NoPlane as reason:
            plane, no_plane, distances = None, [str(reason)], np.full(split.test[row].nnz, np.nan)
        example = example_of(
            Context(split, options=options), lists, k, loaded.items, row, distances
        )
    every = [*no_plane, *loaded.inputs.notes, *notes]
    columns = user_columns(f"The top {k} of each model.", example, display_name)
    sections = [Section("History and lists", [HOW_TO_READ, columns])]
    printed = [
        paragraph(f"{display_name(own.algorithm)}: {outcome(own)}.") for own in example.lists
    ]
    with writing(out, "explain") as stage:
        if plane:
            table = plane_table(plane)
            if asked.repeats:
                table.notes.append("These are the new items. explain.html has the whole lists.")
            sections += [
                Section("The plane", [draw_plane(stage / "plane", plane, f"Top {k}"), table])
            ]
            write_csv(stage / "explain.csv", plane_rows(plane).rename(columns={"marked": "hit"}))
            printed.insert(0, plain_text(table))
        sections.append(Section("Notes", [f"SPADE options: {options}.", *(f"{n}." for n in every)]))
        write_text(stage / "explain.html", page(f"User {user}", sections))
    more = ", explain.csv and plane.png" if plane else ""
    printed += [paragraph(f"Note: {note}.") for note in notable(every)]
    print(*printed, f"\nWrote {out / 'explain.html'}{more}.", sep="\n")
