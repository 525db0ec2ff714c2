"""The audit's section."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from spade_eval.analysis.comparison import Comparison
from spade_eval.analysis.summary import ABOVE, AHEAD, LIFT, MODEL_LIFT
from spade_eval.metrics.scores import Scores
from spade_eval.report.document import Cell, Picture, Section, Table, cells, listing, number
from spade_eval.report.markup import write_by_dataset, write_csv
from spade_eval.report.style import BLUE, GREY, VERMILLION, Frame, drawable, panels, picture
from spade_eval.report.tables import estimate_cell
from spade_eval.runtime.errors import counted
from spade_eval.runtime.messages import Message
from spade_eval.studies.audit.measure import HONEST, RIVAL, Audit, fools, lifts_of
from spade_eval.studies.audit.rerankers import INFORMED
from spade_eval.studies.deep import compare_at

LIFT_NAMES = {LIFT: "lift", MODEL_LIFT: "model lift"}
DRAWN = ("spade", "spade_sum", "ndcg", "hit_rate")
PREAMBLE = (
    f"A cheat fools a metric if it is significantly better than {RIVAL} on it (higher or lower as "
    "the metric asks; for one without a test, such as coverage, simply better). 'beyond d' is "
    "that model with every item within d of the front withheld. The table of lifts adds cheats "
    "that re-rank the reference's own lists: from further down ('deeper'), with more clues to a "
    "hit ('informed'), or by a search for the best list ('searched'). The higher their price, the "
    "less NDCG they give up. Those without a price pose as a model with deep lists, and so get a "
    "model lift too; 'rescored' ones change the reference's scores by the plane alone."
)


def _finding(dataset: str, label: str, comparison: Comparison, k: int) -> Message:
    sentences, fooled_by, ndcg = [], {}, comparison.values("ndcg", k)
    for metric, name in (("spade", "SPADE"), ("spade_sum", "SPADE summed over hits")):
        values = comparison.values(metric, k)
        fooled_by[metric] = [cheat for cheat in values if fools(comparison, cheat, metric, k)]
        if cheats := fooled_by[metric]:
            sentences.append(
                f"{name} is fooled by {counted(len(cheats), 'cheat')}; the best, "
                f"'{cheats[0]}', scores {number(values[cheats[0]])} against {RIVAL}'s "
                f"{number(values[RIVAL])}, at NDCG {number(ndcg[cheats[0]])} against "
                f"{number(ndcg[RIVAL])}."
            )
        else:
            sentences.append(f"No cheat fools {name}.")
    safe = [
        metric
        for metric, info in comparison.info.items()
        if info.family == "serendipity"
        and comparison.values(metric, k)
        and not any(fools(comparison, cheat, metric, k) for cheat in comparison.algorithms)
    ]
    sentences += [f"No cheat fools {listing(safe)}."] if safe else []
    text = f"Audit on {label}: {' '.join(sentences)}"
    return Message("audit-cheats", text, dataset=dataset, fooled_by=fooled_by, not_fooled=safe)


def _draw(path: Path, label: str, comparison: Comparison, k: int) -> Picture:
    names = comparison.algorithms
    title = f"{drawable(label, 'Data set')}: honest models and cheats, top {k}"
    frame = Frame(4.2, 0.8 + 0.22 * len(names), left=2.1)
    with panels(path, title, len(DRAWN), {}, 2, frame) as every:
        for axes, metric in zip(every, DRAWN, strict=True):
            for row, name in enumerate(names):
                if estimate := comparison.estimate(name, metric, k):
                    fooled = fools(comparison, name, metric, k)
                    colour = BLUE if name == RIVAL else VERMILLION if fooled else "#BBBBBB"
                    axes.barh(row, estimate.value, color=colour, hatch="//" * fooled, edgecolor="w")
                    axes.plot([estimate.low, estimate.high], [row, row], color="k", linewidth=1)
            axes.axvline(
                comparison.values(metric, k)[RIVAL], color=GREY, linestyle=":", linewidth=1
            )
            axes.set(
                title=comparison.info[metric].title, yticks=range(len(names)), yticklabels=names
            )
            axes.set_ylim(len(names) - 0.4, -0.6)
    return picture(path, f"{label}: hatched bars fool the metric. Lines are 95% intervals.")


def _lift_table(label: str, kind: str, lift: pd.DataFrame, k: int) -> Table:
    rows = [
        cells(
            *(r.algorithm, r.verdict, r.ndcg, r.spade, r.reference_spade),
            estimate_cell(LIFT, getattr(r, kind), r.ci_low, r.ci_high),
        )
        for r in lift.itertuples()
    ]
    header = ["Lists", "Against the curve", "NDCG", "SPADE", "The curve's SPADE", "Lift"]
    return Table(f"{label}, K = {k}: the {LIFT_NAMES[kind]} under attack.", header, rows, 2)


def _lift_finding(dataset: str, label: str, kind: str, lift: pd.DataFrame) -> Message:
    rows = lift[~lift.algorithm.isin(HONEST)].sort_values(kind, ascending=False)
    is_informed = rows.algorithm.str.startswith(INFORMED)
    cheats, best = rows[~is_informed], rows[is_informed].iloc[0]
    above = cheats[cheats.verdict.isin([ABOVE, AHEAD])]
    lifts = dict((cheats[:1] if above.empty else above)[["algorithm", kind]].values)
    named = listing([f"'{name}' ({value:.2f})" for name, value in lifts.items()])
    where, values = f"By the {LIFT_NAMES[kind]} on {label}", {"dataset": dataset, "metric": kind}
    informed = (
        "The informed re-rankers know more than the planner, and so are better rankers and no "
        f"cheats. Their best, '{best.algorithm}' ({best[kind]:.2f}), is "
        f"{'' if best.verdict in (ABOVE, AHEAD) else 'not '}called above."
    )
    if above.empty:
        text = f"{where}, no cheat gets above the curve; the highest is {named}. {informed}"
        return Message("audit-curve-holds", text, **values, lifts=lifts)
    text = f"{where}, the curve is beaten by {named}. {informed}"
    return Message("audit-curve-beaten", text, **values, lifts=lifts)


def _planted(planted: Comparison, k: int) -> tuple[Table, Message]:
    finds, ordinary = planted.algorithms
    rows, passed = [], {}
    for metric, info in planted.info.items():
        if (values := planted.values(metric, k)) and (
            metric == "ndcg" or info.family in ("spade", "serendipity")
        ):
            passed[metric] = planted.beats(finds, ordinary, metric, k)
            rows.append(
                cells(metric, values[finds], values[ordinary], "yes" if passed[metric] else "no")
            )
    caption = "Generated data with planted discoveries: two lists with hits at the same ranks."
    spade = planted.values("spade", k)
    finding = Message(
        "audit-planted",
        "On generated data with planted discoveries, SPADE "
        f"{'passes' if passed['spade'] else 'fails'} "
        f"the check: lists that find them score {number(spade[finds])}, and equally accurate lists "
        f"that do not score {number(spade[ordinary])}.",
        passed=passed["spade"],
        discoveries=spade[finds],
        ordinary=spade[ordinary],
    )
    return Table(caption, ["Metric", finds, ordinary, "Prefers discoveries"], rows), finding


def audit_section(
    folder: Path,
    labels: Mapping[str, str],
    audits: Mapping[str, Sequence[Audit]],
    planted_by_seed: Sequence[Mapping[str, Scores]],
    k: int,
) -> Section:
    """From each data set's `audit_split` and from `planted_check`, in every seed."""
    blocks: list[str | Table | Picture] = [PREAMBLE]
    findings, frames, lifts = [], {}, dict[str, dict[str, pd.DataFrame]]()
    for dataset, own in audits.items():
        label, comparison = labels[dataset], compare_at([audit.scores for audit in own], k)
        fooled = {
            (r.algorithm, r.metric): fools(comparison, r.algorithm, r.metric, k)
            for r in comparison.metrics.itertuples()
        }
        frames[dataset] = comparison.metrics.assign(fooled=list(fooled.values()))
        rows = []
        for metric in comparison.info:
            if values := comparison.values(metric, k):
                texts = {a: number(values.get(a, float("nan"))) for a in comparison.algorithms}
                marked = (Cell(text, fooled.get((a, metric), False)) for a, text in texts.items())
                rows.append(cells(metric, *marked))
        caption = f"{label}, K = {k}. Bold marks a fooled metric."
        blocks.append(_draw(folder / dataset, label, comparison, k))
        blocks.append(Table(caption, ["Metric", *comparison.algorithms], rows))
        findings.append(_finding(dataset, label, comparison, k))
        for kind, lift in lifts_of(own).items():
            if not lift.empty:
                blocks.append(_lift_table(label, kind, lift, k))
                findings.append(_lift_finding(dataset, label, kind, lift))
                lifts.setdefault(kind.removeprefix("spade_"), {})[dataset] = lift
    for name, parts in lifts.items():
        write_by_dataset(folder / f"{name}.csv", parts)
    planted = compare_at(planted_by_seed, k)
    table, finding = _planted(planted, k)
    write_by_dataset(folder / "audit.csv", frames)
    write_csv(folder / "planted.csv", planted.metrics)
    return Section("Audit", [*blocks, table], [*findings, finding])
