"""The tables about one data set."""

from collections.abc import Sequence
from dataclasses import replace
from string import ascii_lowercase

import pandas as pd

from spade_eval.analysis.example_records import RANK_PREFIX, UserPlane
from spade_eval.analysis.hyperparameters import EDGE
from spade_eval.analysis.paired import SIGNIFICANCE
from spade_eval.analysis.resampling import FEWEST_HITS
from spade_eval.analysis.summary import LIFT, LIFTS, MODEL_LIFT, Summary, display_name
from spade_eval.metrics.registry import DEFAULT_METRICS, METRICS
from spade_eval.report.document import Cell, Table, cells, listing, number
from spade_eval.runtime.errors import counted
from spade_eval.runtime.limits import LEAST_DEPTH
from spade_eval.runtime.messages import Message

PAPER_METRICS = ("spade", "ndcg", "hit_rate", "novelty", "primitivity", "cooccurrence")
GAIN = "reranking_gain"
SHORT_TITLES = {"cooccurrence": "Co-occurrence", GAIN: "Re-ranked"}
SHORT_TITLES |= {MODEL_LIFT: "Model lift", LIFT: "Lift"}
MAIN_TITLES = {"ndcg": "NDCG", "hit_rate": "Hit rate"}
SHORT_METRICS = ("spade", *LIFTS, "ndcg", "hit_rate", "serendipity")
SHORT_MEANINGS = {
    "spade": "how far the hits are from the obvious",
    MODEL_LIFT: "SPADE over a reference model's, at the same accuracy",
    GAIN: "SPADE that re-ranking could add, at best",
    LIFT: "SPADE over a re-ranked reference model's",
    "ndcg": "accuracy of the ranking",
    "hit_rate": "share of users with a hit",
    "serendipity": "hits that are not expected",
}
CONTROLS = {
    "spade_fitted": Message(
        "fitted-variant",
        "spade_fitted is a variant fitted to the paper's numbers, not SPADE as defined.",
    ),
    "spade_swapped": Message(
        "swapped-control",
        "spade_swapped is a control, not SPADE: each user has another user's plane.",
    ),
}
THIRDS = {
    "activity": "by thirds of users, from short to long histories",
    "popularity": "when only the test items from the tail, middle or head count (each a third of "
    "the train interactions), over the users who have such an item",
}


def _letter(position: int) -> str:
    return ascii_lowercase[position % 26] + "'" * (position // 26)


def lettered(summary: Summary) -> list[str]:
    names = [summary.about.name_of(name) for name in summary.comparison.algorithms]
    return [f"{name} ({_letter(i)})" for i, name in enumerate(names)] if names[1:] else names


def title_of(summary: Summary, metric: str) -> str:
    """A metric's name in a header or on an axis."""
    info = summary.comparison.info.get(metric)
    if metric in LIFTS and summary.about.has_repeats:
        return f"{SHORT_TITLES[metric]} (new items)"
    return SHORT_TITLES.get(metric) or (info.title if info else MAIN_TITLES[metric])


def estimate_cell(metric: str, value: float, low: float, high: float) -> Cell:
    """A value over its interval."""
    text = "{:.2f}".format if metric in LIFTS and pd.notna(value) else number
    return Cell(text(value), detail="" if pd.isna(low) else f"{text(low)} to {text(high)}")


def _lift_cell(summary: Summary, algorithm: str, metric: str) -> Cell:
    table = (summary.lift if metric == LIFT else summary.model_lift).set_index("algorithm")
    if algorithm not in table.index:
        return Cell("n/a")
    row = table.loc[algorithm]
    if metric == GAIN:
        return Cell("n/a" if pd.isna(row[GAIN]) else f"{row[GAIN] - 1:+.0%}")
    cell = estimate_cell(metric, row[metric], row.ci_low, row.ci_high)
    verdict = row.verdict or ("" if row.get("matched", True) else "unmatched")
    verdict = "in doubt" if algorithm in summary.checks.suspects else verdict
    return replace(cell, text=f"{cell.text} {verdict}".strip())


def value_cell(summary: Summary, algorithm: str, metric: str) -> Cell:
    """The value at the table's K, marked as far as the tests and the checks support it."""
    comparison, k = summary.comparison, summary.k
    in_doubt = algorithm in summary.checks.suspects
    if metric in (*LIFTS, GAIN):
        return _lift_cell(summary, algorithm, metric)
    if not (estimate := comparison.estimate(algorithm, metric, k)):
        return Cell("n/a")
    beaten = [
        _letter(i)
        for i, other in enumerate(comparison.algorithms)
        if not in_doubt and comparison.beats(algorithm, other, metric, k)
    ]
    cell = estimate_cell(metric, *estimate)
    return replace(cell, bold=algorithm == summary.winner(metric), mark="".join(beaten))


def _present(summary: Summary, metrics: Sequence[str]) -> list[str]:
    available = summary.scored
    return [metric for metric in metrics if metric in available] or available


def main_metrics(summary: Summary) -> list[str]:
    """The chosen metrics and the lifts. Where all were scored, the paper's and the user's own."""
    scored = [metric for metric in summary.comparison.info if metric != "spade_unseen_share"]
    if set(DEFAULT_METRICS) <= set(summary.comparison.info):
        scored = [*PAPER_METRICS, *(metric for metric in scored if metric not in METRICS)]
    return _present(summary, [*scored[:1], MODEL_LIFT, *scored[1:], LIFT])


def in_seed(summary: Summary) -> str:
    """Words that name the seed of the example users. A split that came ready has none."""
    if summary.windows:
        return f" in the window from {next(iter(summary.windows))}"
    is_drawn = not summary.sizes.empty
    return f" in seed {summary.examples.seed}" if is_drawn and summary.examples else ""


def _scope(summary: Summary) -> str:
    return f"K = {summary.k}, {summary.over_seeds}"


def _set_aside(summary: Summary) -> list[str]:
    names = [summary.about.name_of(name) for name in summary.checks.suspects]
    return [f"In doubt, and left out of the ranking: {listing(names)}."] if names else []


def _why_no_curve(summary: Summary) -> str:
    return f"A model lift needs each user's top {LEAST_DEPTH * summary.k} new items."


def _why_no_interval(rows: pd.DataFrame) -> list[str]:
    text = f"A mean has no interval if fewer than {FEWEST_HITS} users have a hit, or all are alike."
    return [text] if rows.ci_low.isna().any() else []


def _means_over_users(summary: Summary, metrics: Sequence[str]) -> pd.DataFrame:
    rows, seeds = summary.comparison.metrics, summary.comparison.seeds
    shown = set(metrics) & set(seeds.metric[seeds.standard_error.notna()])
    return rows[(rows.k == summary.k) & rows.metric.isin(shown)]


def legend(summary: Summary, metrics: Sequence[str], best: str = "Bold") -> list[str]:
    notes = [" ".join(f"{name}: {value}." for name, value in summary.settings.items())]
    if len(summary.comparison.algorithms) > 1:
        notes.insert(
            0,
            f"{best} marks a model that is significantly better than every other, and letters "
            f"name those that it is significantly better than (paired t-tests over users"
            f"{' and over seeds' * (summary.n_seeds > 1)}, Holm's correction, p < {SIGNIFICANCE}).",
        )
    notes += _why_no_interval(_means_over_users(summary, metrics))
    return notes + caveats(summary, metrics)


def caveats(summary: Summary, metrics: Sequence[str]) -> list[str]:
    """What a table of these metrics must not leave unsaid."""
    notes = _set_aside(summary) + [CONTROLS[metric] for metric in metrics if metric in CONTROLS]
    notes += [_why_no_curve(summary)] if MODEL_LIFT in metrics and summary.without_curve else []
    if summary.comparison.metrics.algorithm.nunique() > len(summary.comparison.algorithms):
        notes.append("Only the first setting of each method is shown; metrics.csv has them all.")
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


def _reference_values(summary: Summary) -> list[str]:
    """Unless it is a row. It has lists only for the users of the lift, so it does not get one."""
    about = summary.about
    if summary.lift.empty or about.reference_name in map(about.name_of, summary.lift.algorithm):
        return []
    own, users = summary.reference_point, summary.lift.n_users.iloc[0]
    return [
        f"The reference, {about.reference_name}, has SPADE {number(own.spade)} and NDCG "
        f"{number(own.ndcg)}{' on new items' * about.has_repeats}, over {counted(users, 'user')}."
    ]


def short_table(summary: Summary, chosen: Sequence[str] = ()) -> Table:
    """By default, the few numbers beside the curve."""
    metrics, algorithms = chosen or _present(summary, SHORT_METRICS), summary.comparison.algorithms
    if MODEL_LIFT in metrics and not chosen:
        metrics = ["ndcg", MODEL_LIFT, "spade", GAIN, *[LIFT] * bool(summary.without_curve)]
    rows = []
    for name in algorithms:
        unmarked = (replace(value_cell(summary, name, metric), mark="") for metric in metrics)
        rows.append(cells(summary.about.name_of(name), *unmarked))
    notes = ["Bold is significantly better than every other model."] if algorithms[1:] else []
    notes += _set_aside(summary) + _why_no_interval(_means_over_users(summary, metrics))
    if MODEL_LIFT in metrics and summary.without_curve:
        notes.append(_why_no_curve(summary))
    notes += _reference_values(summary)
    if not (baselines := summary.checks.baselines).empty:
        own = baselines[baselines.algorithm.isin(summary.further_baselines)]
        own = own[own.metric != "hit_rate"]
        for name, part in own.groupby("algorithm"):
            values = [f"{title_of(summary, r.metric)} {number(r.value)}" for r in part.itertuples()]
            notes.append(f"{display_name(name)} has {listing(values)}.")
    if summary.notes:
        notes.append(f"The details hold {counted(len(summary.notes), 'note')} on the data.")
    return Table(
        f"The top {summary.k} of each list, {summary.over_seeds}.",
        ["Model", *(title_of(summary, metric) for metric in metrics)],
        rows,
        notes=[" ".join(notes)] if notes else [],
        meanings=["", *((summary.meanings | SHORT_MEANINGS).get(m, "") for m in metrics)],
    )


def paper_table(summary: Summary) -> Table:
    """A row for each model, with the main metrics."""
    metrics = main_metrics(summary)
    rows = [
        [Cell(name), *(value_cell(summary, algorithm, metric) for metric in metrics)]
        for name, algorithm in zip(lettered(summary), summary.comparison.algorithms, strict=True)
    ]
    return Table(
        f"{summary.label}, {_scope(summary)}.",
        ["Model", *(title_of(summary, metric) for metric in metrics)],
        rows,
        notes=legend(summary, metrics),
        label=f"tab:spade-{summary.name}",
    )


def full_table(summary: Summary, best: str = "Bold") -> Table:
    """A row for every metric."""
    comparison, meanings = summary.comparison, SHORT_MEANINGS | summary.meanings
    meanings[MODEL_LIFT] = "SPADE over the reference's, with both re-ranked to the same NDCG."
    meanings[LIFT] = "SPADE of these lists over that of the reference, re-ranked to their NDCG."
    metrics = _present(summary, list(dict.fromkeys(["spade", *LIFTS, *comparison.info])))
    rows = []
    for metric in metrics:
        values = (value_cell(summary, name, metric) for name in comparison.algorithms)
        rows.append([Cell(metric, meaning=meanings.get(metric, "")), *values])
    return Table(
        f"{summary.label}, all metrics at {_scope(summary)}.",
        ["Metric", *lettered(summary)],
        rows,
        notes=legend(summary, metrics, best),
        label=f"tab:spade-{summary.name}-all",
    )


def segments_table(summary: Summary) -> Table:
    """The main metrics for each of the user's groups, each after the users who count in it."""
    table, name_of = summary.segments.set_index(["group", "algorithm"]), summary.about.name_of
    keys = table.index.unique()
    rows = [cells(group, name_of(name)) for group, name in keys]
    header, counts = ["Group", "Model"], pd.Series(-1, keys)
    for metric in ("ndcg", "hit_rate", "serendipity", "spade", *LIFTS):
        if (own := table[table.metric == metric].reindex(keys)).value.isna().all():
            continue
        if (own.n_users.fillna(counts) != counts).any():
            header, counts = [*header, "Users"], own.n_users
            rows = [cells(*row, f"{n:,.0f}") for row, n in zip(rows, counts.fillna(0), strict=True)]
        header.append(title_of(summary, metric))
        for row, r in zip(rows, own.itertuples(), strict=True):
            row.append(estimate_cell(metric, r.value, r.ci_low, r.ci_high))
    note = "Each count of users is that of the values after it. SPADE needs a usable history."
    notes = [note] * (header.count("Users") > 1)
    return Table(f"By group, {_scope(summary)}.", header, rows, 2, notes)


def hyperparameter_table(summary: Summary) -> Table:
    """What each model ran with."""
    rows = [
        cells(
            *(summary.about.name_of(r.algorithm), r.hyperparameter, r.tried or "not tuned"),
            Cell(r.value, mark="e" if r.at_edge else ""),
            f"{r.n_seeds} of {summary.n_seeds * summary.about.n_windows}",
        )
        for r in summary.hyperparameters.itertuples()
    ]
    edge = f"An e marks a choice {EDGE}: a wider grid may do better."
    return Table(
        f"{summary.label}: hyperparameters.",
        ["Model", "Hyperparameter", "Tried", "Value", "Fits" if summary.windows else "Seeds"],
        rows,
        3,
        [edge] if summary.hyperparameters.at_edge.any() else [],
        f"tab:spade-{summary.name}-hyperparameters",
    )


def sizes_table(summary: Summary) -> Table:
    rows = [cells(step, *(f"{n:,.0f}" for n in row)) for step, row in summary.mean_sizes.iterrows()]
    over = "windows" if summary.windows else "seeds"
    caption = f"{summary.label}: size after each step (means over {over})."
    return Table(caption, ["Step", "Users", "Items", "Interactions"], rows)


def factor_table(summary: Summary, by: str = "all") -> Table:
    part = summary.breakdown[summary.breakdown.by == by]
    part = part.assign(algorithm=part.algorithm.map(summary.about.name_of))
    named = ["algorithm"] if by == "all" else ["group", "algorithm"]
    rows = [
        cells(*row)
        for row in part[[*named, "spade", "hit_rate", "hit_distance", "ndcg"]].to_numpy()
    ]
    factors = (
        "is hit rate x hit distance in each split. Perfect lists hold only test items, in random "
        "order: a reference, not a ceiling"
    )
    caption = f"SPADE@{summary.k} {THIRDS.get(by, factors)}."
    caption += " Only new items count, and the users who took one." * summary.about.has_repeats
    header = [*["Group"] * (by in THIRDS), "Model", "SPADE", "Hit rate", "Hit distance", "NDCG"]
    return Table(caption, header, rows, text_columns=len(named))


def top_hits_table(summary: Summary) -> Table:
    hits, name_of = summary.top_hits, summary.about.name_of
    where = ["cutoff" if summary.windows else "seed"] * bool(in_seed(summary))
    shown = ["title", "user", *where, "rank", "train_users", "distance"]
    rows = [
        cells(name_of(algorithm), *row)
        for algorithm in summary.comparison.algorithms
        for row in hits.loc[hits.algorithm == algorithm, shown].itertuples(index=False)
    ]
    header = ["Model", "Item", "User", *map(str.title, where), "Rank", "Train users", "Distance"]
    return Table(
        f"Each model's hits farthest from the front, in the top {summary.k}.", header, rows, 3
    )


def plane_rows(plane: UserPlane) -> pd.DataFrame:
    """The held-out and listed items: marked ones first, then by falling distance."""
    points = plane.points
    listed = points.filter(like=RANK_PREFIX).notna().any(axis=1)
    chosen = points[points.held_out | listed]
    return chosen.sort_values(["marked", "held_out", "distance"], ascending=False, kind="stable")


def plane_table(plane: UserPlane, limit: int | None = None, where: str = "") -> Table:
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
    caption = f"User {plane.user}{where}: the items that are held out or listed{shown}."
    return Table(caption, header, rows, 3, [f"Marked and first: {plane.marked_as}."])


def _not_computed(metric: str, reason: str) -> Message:
    return Message("not-computed", f"{metric} was not computed, as {reason}", metric=metric)


def notes_of(summary: Summary) -> list[Message]:
    """What was dropped, repaired or not computed."""
    skipped = [
        _not_computed(metric, reason).prefixed(algorithm=algorithm)
        for metric, reasons in summary.comparison.not_computed.items()
        for algorithm, reason in reasons.items()
    ]
    if summary.about.no_lift:
        skipped.append(_not_computed(LIFT, summary.about.no_lift))
    return [*summary.notes, *skipped]
