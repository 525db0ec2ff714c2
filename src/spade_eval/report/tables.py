"""The tables about one data set."""

from collections.abc import Sequence
from pathlib import Path
from string import ascii_lowercase

import pandas as pd

from spade_eval.analysis.comparison import SIGNIFICANCE, Comparison
from spade_eval.analysis.plane import RANK_PREFIX, Plane
from spade_eval.analysis.summary import Summary
from spade_eval.atomic import write_json, write_text
from spade_eval.report.document import Cell, Table, cells, listing, number
from spade_eval.report.markup import latex, markdown, write_csv

PAPER_METRICS = ("spade", "ndcg", "hit_rate", "novelty", "primitivity", "cooccurrence")
TABLE_FILES = (
    *(f"{name}.csv" for name in ("metrics", "tests", "breakdown", "top_hits", "notes")),
    *(f"{name}.{kind}" for name in ("table", "all_metrics") for kind in ("md", "tex")),
    "settings.json",
)
"""What `write_tables_of` can write. A folder is checked for these names before any work."""
WORKFLOW_TABLE_FILES = (*TABLE_FILES, "seeds.csv", "sizes.csv")
SHORT_TITLES = {"cooccurrence": "Co-occurrence"}
GROUPS = {
    "activity": "by thirds of users, from short to long histories",
    "popularity": "when only the test items from the tail, middle or head count (each a third of "
    "the train interactions), over the users who have such an item",
}


def _letter(position: int) -> str:
    return ascii_lowercase[position % 26] + "'" * (position // 26)


def _lettered(comparison: Comparison) -> list[str]:
    if len(comparison.algorithms) == 1:
        return comparison.algorithms
    return [f"{name} ({_letter(i)})" for i, name in enumerate(comparison.algorithms)]


def value_cell(comparison: Comparison, algorithm: str, metric: str, k: int) -> Cell:
    if not (estimate := comparison.estimate(algorithm, metric, k)):
        return Cell("n/a")
    values = list(comparison.values(metric, k).values())
    beaten = [
        i
        for i, other in enumerate(comparison.algorithms)
        if comparison.beats(algorithm, other, metric, k)
    ]
    return Cell(
        number(estimate.value),
        bold=estimate.value == values[0] != values[-1],
        mark="".join(map(_letter, beaten)),
        detail=""
        if pd.isna(estimate.low)
        else f"{number(estimate.low)} to {number(estimate.high)}",
    )


def _legend(summary: Summary, metrics: Sequence[str], best: str = "Bold") -> list[str]:
    notes = [" ".join(f"{name}: {value}." for name, value in summary.settings.items())]
    if len(summary.comparison.algorithms) > 1:
        notes.insert(
            0,
            f"{best} is best. Letters name the models that a value is significantly better than "
            f"(paired t-test, Holm's correction, p < {SIGNIFICANCE}).",
        )
    by_reason: dict[str, list[str]] = {}
    for metric in metrics:
        reasons = summary.comparison.not_computed.get(metric, {})
        for reason in dict.fromkeys(reasons.values()):
            who = [algorithm for algorithm in reasons if reasons[algorithm] == reason]
            some = "" if len(who) == len(summary.comparison.algorithms) else f" for {listing(who)}"
            by_reason.setdefault(f"{some}, as {reason}", []).append(metric)
    return notes + [
        f"Not computed{reason}: {', '.join(names)}." for reason, names in by_reason.items()
    ]


def paper_table(summary: Summary) -> Table:
    comparison, k = summary.comparison, summary.k
    metrics = [metric for metric in PAPER_METRICS if metric in comparison.info] or list(
        comparison.info
    )
    rows = [
        [Cell(name), *(value_cell(comparison, algorithm, metric, k) for metric in metrics)]
        for name, algorithm in zip(_lettered(comparison), comparison.algorithms, strict=True)
    ]
    header = ["Model", *(SHORT_TITLES.get(m, comparison.info[m].title) for m in metrics)]
    return Table(f"{summary.label}, K = {k}.", header, rows, notes=_legend(summary, metrics))


def full_table(summary: Summary, best: str = "Bold") -> Table:
    comparison, k = summary.comparison, summary.k
    rows = [
        [Cell(metric), *(value_cell(comparison, a, metric, k) for a in comparison.algorithms)]
        for metric in comparison.info
    ]
    notes = _legend(summary, list(comparison.info), best)
    if "spade_fitted" in comparison.info:
        notes.append(
            "spade_fitted is a variant fitted to the paper's numbers, not SPADE as defined."
        )
    caption = f"{summary.label}, all metrics at K = {k}."
    return Table(caption, ["Metric", *_lettered(comparison)], rows, notes=notes)


def sizes_table(summary: Summary) -> Table:
    rows = [cells(step, *(f"{n:,.0f}" for n in row)) for step, row in summary.mean_sizes.iterrows()]
    caption = f"{summary.label}: size after each step (means over seeds)."
    return Table(caption, ["Step", "Users", "Items", "Interactions"], rows)


def factor_table(summary: Summary, by: str = "all") -> Table:
    part = summary.breakdown[summary.breakdown.by == by]
    named = ["algorithm"] if by == "all" else ["group", "algorithm"]
    rows = [
        cells(*row)
        for row in part[[*named, "spade", "hit_rate", "hit_distance", "ndcg"]].to_numpy()
    ]
    factors = (
        "is hit rate x hit distance in each seed. Perfect lists hold only test items, in random "
        "order: a reference, not a ceiling"
    )
    caption = f"SPADE@{summary.k} {GROUPS.get(by, factors)}."
    header = [
        *(["Group"] if by in GROUPS else []),
        "Model",
        "SPADE",
        "Hit rate",
        "Hit distance",
        "NDCG",
    ]
    return Table(caption, header, rows, text_columns=len(named))


def top_hits_table(summary: Summary) -> Table:
    hits = summary.top_hits
    rows = [
        cells(r.algorithm, r.title, r.user, r.rank, r.train_users, r.distance)
        for algorithm in summary.comparison.algorithms
        for r in hits[hits.algorithm == algorithm].itertuples()
    ]
    header = ["Model", "Item", "User", "Rank", "Train users", "Distance"]
    return Table(
        f"Each model's hits farthest from the front, in the top {summary.k}.", header, rows, 3
    )


def plane_rows(plane: Plane) -> pd.DataFrame:
    """The held-out and listed items: marked ones first, then by falling distance."""
    points = plane.points
    listed = points.filter(like=RANK_PREFIX).notna().any(axis=1)
    chosen = points[points.held_out | listed]
    return chosen.sort_values(["marked", "held_out", "distance"], ascending=False, kind="stable")


def plane_table(plane: Plane, limit: int | None = None) -> Table:
    every = plane_rows(plane)
    ranks = [column for column in every if column.startswith(RANK_PREFIX)]
    rows = [
        cells(
            Cell(row["title"], bold=row["marked"]),
            row["item"],
            "yes" if row["held_out"] else "no",
            *("" if pd.isna(row[column]) else row[column] for column in ranks),
            *(row[column] for column in ("popularity", "similarity", "distance")),
        )
        for row in every.head(limit or len(every)).to_dict("records")
    ]
    header = ["Title", "Item", "Held out", *(f"R{column[1:]}" for column in ranks)]
    header += ["Popularity", "Similarity", "Distance"]
    shown = "" if len(rows) == len(every) else f" (the first {len(rows)} of {len(every)})"
    caption = f"User {plane.user}: the items that are held out or listed{shown}."
    return Table(caption, header, rows, 3, [f"Marked and first: {plane.marked_as}."])


def notes_frame(summary: Summary) -> pd.DataFrame:
    skipped = [
        f"{algorithm}: {metric} was not computed, as {reason}"
        for metric, reasons in summary.comparison.not_computed.items()
        for algorithm, reason in reasons.items()
    ]
    return pd.DataFrame({"note": [*summary.notes, *skipped]}, dtype=str)


def write_tables_of(
    folder: Path, summaries: Sequence[Summary], run_notes: Sequence[str] = (), named: bool = True
) -> None:
    """The CSV, Markdown and LaTeX tables. `named` adds a dataset column."""
    frames: dict[str, list[pd.DataFrame]] = {}
    for summary in summaries:
        own = vars(summary.comparison) | vars(summary) | {"notes": notes_frame(summary)}
        for name, frame in own.items():
            if isinstance(frame, pd.DataFrame) and len(frame.columns):
                labelled = frame.assign(dataset=summary.name)[["dataset", *frame.columns]]
                frames.setdefault(name, []).append(labelled if named else frame)
    frames["notes"] += [pd.DataFrame({"note": [note]}) for note in run_notes]
    for name, parts in frames.items():
        if named or name != "seeds":
            write_csv(folder / f"{name}.csv", pd.concat(parts))
    write_json(folder / "settings.json", summaries[0].settings)
    for name, build in (("table", paper_table), ("all_metrics", full_table)):
        tables = [build(summary) for summary in summaries]
        tables[-1].notes.extend(run_notes)
        write_text(folder / f"{name}.md", markdown(tables))
        write_text(folder / f"{name}.tex", latex(tables))
