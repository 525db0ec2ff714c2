"""The report's sections on one data set. Every finding is worded from the numbers."""

from collections.abc import Mapping, Sequence

from spade_eval.analysis.summary import Summary
from spade_eval.report import tables
from spade_eval.report.document import Picture, Section, Table, cells, listing, number


def findings(summary: Summary) -> list[str]:
    comparison, k = summary.comparison, summary.k
    metric = "spade" if "spade" in comparison.info else next(iter(comparison.info))
    if not (values := comparison.values(metric, k)):
        return []
    best, *others = values
    title = f"{comparison.info[metric].title}@{k}"
    cell = tables.value_cell(comparison, best, metric, k)
    value = cell.text + (f" (95% interval {cell.detail})" if cell.detail else "")
    if others and values[best] == values[others[-1]]:
        return [f"{summary.label}: all models have the same {title}, {cell.text}."]
    text = (
        f"{summary.label}: {best} has {'the best' if others else 'a'} "
        f"{title}{',' if others else ' of'} {value}"
    )
    if metric == "spade":
        ndcg, rate = (comparison.values(name, k)[best] for name in ("ndcg", "hit_rate"))
        text += f", at NDCG {number(ndcg)} and hit rate {number(rate)}"
    sentences = [text + "."]
    if others and cell.detail:
        level = [other for other in others if not comparison.beats(best, other, metric, k)]
        sentences.append(
            f"It is not significantly better than {listing(level)}."
            if level
            else "It is significantly better than every other model."
        )
    if others and metric == "spade":
        sentences += _why(summary, best, others[0])
    return [" ".join(sentences)]


def _why(summary: Summary, best: str, second: str) -> list[str]:
    comparison, k = summary.comparison, summary.k
    rate, far = comparison.values("hit_rate", k), comparison.values("hit_distance", k)
    sentences = []
    if far.get(second) and far.get(best):
        sentences.append(
            f"Against {second}, it has {rate[best] / rate[second]:.2f} times the hit rate and "
            f"{far[best] / far[second]:.2f} times the hit distance."
        )
    accuracy = comparison.values("ndcg", k)
    if accuracy[best] < accuracy[leader := next(iter(accuracy))]:
        sentences.append(f"The most accurate model is {leader} (NDCG {number(accuracy[leader])}).")
    if unseen := comparison.values("spade_unseen_share", k).get(best):
        sentences.append(f"Items unseen in train give {unseen:.0%} of {best}'s SPADE.")
    return sentences


def dataset_section(summary: Summary, illustrations: Sequence[str | Table | Picture]) -> Section:
    blocks: list[str | Table | Picture] = [tables.paper_table(summary), tables.full_table(summary)]
    if not summary.breakdown.empty:
        blocks.append(tables.factor_table(summary))
    blocks += illustrations
    if not summary.breakdown.empty:
        blocks += [tables.factor_table(summary, by) for by in tables.GROUPS]
    if not summary.top_hits.empty:
        blocks.append(tables.top_hits_table(summary))
    if not summary.sizes.empty:
        blocks.append(tables.sizes_table(summary))
    if summary.notes:
        rows = [cells(note) for note in summary.notes]
        blocks.append(
            Table("How the input was read, and what was dropped or repaired.", ["Note"], rows)
        )
    return Section(summary.label, blocks, findings(summary))


def provenance_section(summaries: Sequence[Summary], settings: Mapping[str, object]) -> Section:
    inputs = [cells(*entry) for summary in summaries for entry in summary.about.inputs.items()]
    versions = sorted({entry for summary in summaries for entry in summary.about.versions.items()})
    blocks: list[str | Table | Picture] = [
        Table("Resolved settings.", ["Key", "Value"], [cells(*e) for e in _flat(settings)], 2),
        Table(
            "Packages that computed the results.",
            ["Package", "Version"],
            [cells(*v) for v in versions],
            2,
        ),
    ]
    if inputs:
        blocks.insert(1, Table("Input files.", ["File", "sha256"], inputs, 2))
    return Section("Provenance", blocks)


def _flat(settings: Mapping[str, object], prefix: str = "") -> list[tuple[str, str]]:
    entries = []
    for key, value in settings.items():
        if isinstance(value, Mapping):
            entries += _flat(value, f"{prefix}{key}.")
        elif value is not None and value != []:
            entries.append((prefix + key, str(value)))
    return entries
