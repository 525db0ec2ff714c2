"""Scoring one algorithm's lists on the chosen metrics, for every K at once."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pyarrow as pa

from spade_eval.core.lists import Lists, shortcomings
from spade_eval.metrics.base import Context, Metric, NotComputed, Scoring
from spade_eval.metrics.registry import METRICS
from spade_eval.metrics.repeats import REPEAT_METRICS
from spade_eval.metrics.scores import Collector, MetricInfo, Scores
from spade_eval.runtime.errors import InputError, counted
from spade_eval.runtime.limits import require_memory
from spade_eval.runtime.messages import Message
from spade_eval.runtime.parallel import shard_rows
from spade_eval.runtime.plugins import place_of

Choice = Iterable[str] | Mapping[str, Metric]
"""Names of built-in metrics, or what `select_metrics` returns."""


def score_lists(context: Context, lists: Lists, metrics: Choice) -> Scores:
    scoring, chosen = Scoring(context, lists), _chosen(context, metrics)
    # Intervals hold a few metrics' values for all users at once.
    require_memory(
        4 * 8 * lists.items.size,
        f"scoring {counted(len(lists.items), 'user')} at K = {len(scoring.ranks)}",
        "Lower K, or test a sample of the users",
    )
    values = Collector(list(chosen), lists.items.shape)
    return _finish(scoring, chosen, values, _score_in_blocks(scoring, chosen, values))


def score_shard(context: Context, lists: Lists, metrics: Choice, shard: int, shards: int) -> Scores:
    """One share of the users, counted from 0, for `gather_scores`. The arguments cover them all."""
    rows, chosen = shard_rows(len(lists.items), shard, shards), _chosen(context, metrics)
    scoring = Scoring(context, lists.of(rows), rows.start)
    values = Collector(list(chosen), scoring.lists.items.shape)
    not_computed = _score_in_blocks(scoring, chosen, values)
    done = [name for name in chosen if chosen[name].blockwise and name not in not_computed]
    users, info = context.split.users[rows], _info(chosen)
    return Scores(users, len(scoring.ranks), info, values.columns(done), {}, not_computed, [])


def gather_scores(
    context: Context, lists: Lists, metrics: Choice, shards: Sequence[Scores]
) -> Scores:
    """What `score_lists` gives, to the last bit, from every shard in order."""
    chosen, k = _chosen(context, metrics), lists.items.shape[1]
    info = _info(chosen)
    users = pa.concat_arrays([shard.users for shard in shards])
    if users != context.split.users or any(s.info != info or s.k != k for s in shards):
        raise InputError("the shards were scored for other users or settings; score them again")
    values = Collector(list(chosen), lists.items.shape)
    not_computed: dict[str, str] = {}
    for shard in shards:
        not_computed |= shard.not_computed
        for name in shard.per_user:
            values.add(name, shard.per_user[name])
    return _finish(Scoring(context, lists), chosen, values, not_computed)


def _chosen(context: Context, metrics: Choice) -> Mapping[str, Metric]:
    """The metrics of repeats come with every split that allows them."""
    chosen = dict(metrics) if isinstance(metrics, Mapping) else {n: METRICS[n] for n in metrics}
    return chosen | {name: METRICS[name] for name in REPEAT_METRICS if context.split.allows_repeats}


def _info(chosen: Mapping[str, Metric]) -> dict[str, MetricInfo]:
    return {
        n: MetricInfo(m.title, m.family, m.higher_is_better, m.summary) for n, m in chosen.items()
    }


def _compute(metric: Metric, scoring: Scoring) -> np.ndarray:
    values, shape = np.asarray(metric.compute(scoring)), scoring.lists.items.shape
    if values.shape != shape and (metric.blockwise or values.shape != shape[1:]):
        raise InputError(
            f"{metric.name} gave values of shape {values.shape}. It must give users x K, {shape}, "
            f"or, unless it is blockwise, K values for the whole run. "
            f"See {place_of(metric.compute)}"
        )
    return values.astype(np.float64, copy=False)


def _score_in_blocks(
    scoring: Scoring, chosen: Mapping[str, Metric], values: Collector
) -> dict[str, str]:
    """Collect the blockwise metrics, and return why some were not computed."""
    not_computed: dict[str, str] = {}
    blockwise = [name for name in chosen if chosen[name].blockwise]
    for block in scoring.blocks():
        for name in blockwise:
            try:
                values.add(name, _compute(chosen[name], block))
            except NotComputed as reason:
                not_computed[name] = str(reason)
    return not_computed


def _finish(
    scoring: Scoring, chosen: Mapping[str, Metric], values: Collector, reasons: dict[str, str]
) -> Scores:
    """Add the metrics that look at all users at once, and the notes."""
    per_run: dict[str, np.ndarray] = {}
    info = _info(chosen)
    for name in (name for name in chosen if not chosen[name].blockwise):
        try:
            whole = _compute(chosen[name], scoring)
        except NotComputed as reason:
            reasons[name] = str(reason)
        else:
            if whole.ndim == 2:
                values.add(name, whole)
            elif not np.isnan(whole).all():
                per_run[name] = whole
    done = [name for name in info if name in values.defined and name not in reasons]
    not_computed = {
        name: reasons.get(name, "it is defined for none of the users")
        for name in info
        if name not in (*done, *per_run)
    }
    users, k, notes = scoring.split.users, len(scoring.ranks), _notes(scoring, done)
    return Scores(users, k, info, values.columns(done), per_run, not_computed, notes)


def _notes(scoring: Scoring, computed: Sequence[str]) -> list[Message]:
    context, lists = scoring.context, scoring.lists
    notes = [*lists.notes, *shortcomings(lists, context.split)]
    if "serendipity_gain" in computed and lists.scores is not None and not context.shared_scale:
        tops = lists.scores.max(axis=1)[lists.items[:, 0] >= 0]
        if low := int((tops <= 0).sum()):
            text = "{} without a positive score, so serendipity_gain is 0"
            notes.append(Message("no-positive-score", text).counting(low, "list"))
    if context.features is not None:
        is_featureless = np.diff(context.features.matrix.indptr) == 0
        if featureless := int(is_featureless[lists.items[scoring.listed]].sum()):
            note = Message("no-features", "{} without features")
            notes.append(note.counting(featureless, "listed item"))
    return notes
