"""The trade-off study's section."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from spade_eval.analysis.matched import MATCHED, Methods, matched_table
from spade_eval.analysis.model_lift import by_model
from spade_eval.analysis.per_user import PerUserValues, at_cutoff
from spade_eval.models.registry import RERANKED
from spade_eval.report.document import Picture, Section, Table, cells, listing
from spade_eval.report.markup import write_by_dataset
from spade_eval.report.matched import same_accuracy_table, who_is_ahead
from spade_eval.report.style import drawable, panels, picture, styles_of
from spade_eval.runtime.messages import Message
from spade_eval.studies.deep import compare_at
from spade_eval.studies.tradeoff.measure import CHOSEN, PLAIN, Tradeoff, relative_changes


def _draw(path: Path, title: str, measured: PerUserValues, methods: Methods) -> Picture:
    means = measured.estimates(["ndcg", *MATCHED]).pivot(
        index="algorithm", columns="metric", values="value"
    )
    metrics, styles = [metric for metric in MATCHED if metric in means], styles_of(list(methods))
    with panels(path, drawable(title, "Re-ranking", 80), len(metrics), styles) as every:
        for axes, metric in zip(every, metrics, strict=True):
            for name, own in methods.items():
                axes.plot(means.ndcg[own], means[metric][own], linewidth=1.2, **styles[name])
            axes.set(xlabel="NDCG", title=metric)
            axes.locator_params(nbins=5)
    return picture(path, f"{title}. Each line is a re-ranker, and each point a weight.")


def tradeoff_section(
    folder: Path,
    labels: Mapping[str, str],
    tradeoffs: Mapping[str, Sequence[Tradeoff]],
    model: str,
    k: int,
) -> Section:
    """From each data set's `tradeoff_split` in every seed."""
    blocks: list[str | Table | Picture] = []
    findings, frames, pairs = [], {}, {}
    for dataset, own in tradeoffs.items():
        comparison = compare_at([one.scores for one in own], k)
        values, changes = relative_changes(comparison, k)
        title = f"{labels[dataset]}: {model} re-ranked, top {k}"
        rows = [cells(strength, *row) for strength, row in values.iterrows()]
        blocks.append(Table(f"{title}.", ["Strength", *values.columns], rows))
        gain = changes.loc[CHOSEN].dropna().map("{:+.1%}".format)
        others = [
            f"{metric} by {change}"
            for metric, change in gain.items()
            if metric.startswith("serendipity")
        ]
        text = (
            f"Re-ranking {model} on {labels[dataset]}, at the strengths chosen on validation users "
            f"({', '.join(f'{one.chosen:g}' for one in own)}), changes SPADE@{k} "
            f"by {gain.get('spade', 'n/a')} "
            f"and NDCG by {gain.get('ndcg', 'n/a')}."
            + (f" It changes {listing(others)}." if others else "")
        )
        facts = {"strengths": [one.chosen for one in own], "changes": changes.loc[CHOSEN].to_dict()}
        findings.append(Message("tradeoff", text, dataset=dataset, algorithm=model, **facts))
        frame = comparison.metrics.rename(columns={"algorithm": "strength"})
        change = [changes.loc[r.strength, r.metric] for r in frame.itertuples()]
        frames[dataset] = frame.assign(change=change)
        runs = by_model([one.scores | one.baselines for one in own])
        measured = at_cutoff(runs, 1, ["ndcg", *MATCHED])
        methods = {"ours": [name for name in own[0].scores if name != CHOSEN]}
        methods |= {name: [PLAIN, *settings] for name, settings in RERANKED.items()}
        matched = pairs[dataset] = matched_table(measured, methods)
        blocks.append(_draw(folder / dataset, title, measured, methods))
        blocks.append(same_accuracy_table(matched, str, f"{title}, at the same accuracy."))
        ahead = who_is_ahead(matched, str, f"Re-rankers of {model} on {labels[dataset]}")
        findings.append(ahead.reworded(ahead, dataset=dataset))
    write_by_dataset(folder / "matched.csv", pairs)
    write_by_dataset(folder / "tradeoff.csv", frames)
    return Section("Trade-off", blocks, findings)
