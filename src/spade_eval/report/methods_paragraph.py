"""A paragraph for a paper's methods section, from the settings of the run."""

from collections.abc import Iterator, Mapping
from typing import Any

from spade_eval.analysis.model_lift import ABOVE_FROM, BELOW_FROM, SHARE_OF_NDCG
from spade_eval.analysis.paired import SIGNIFICANCE
from spade_eval.analysis.resampling import RESAMPLES
from spade_eval.analysis.summary import Summary
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.registry import METRICS
from spade_eval.models.registry import RERANKED, WEIGHTS
from spade_eval.report.document import listing
from spade_eval.runtime.errors import counted
from spade_eval.runtime.limits import LEAST_DEPTH, reference_depth

TIME_AWARE = {
    "with recency": "its weights on a history whose items count half for every two later ones",
    "with trend": "its scores scaled by each item's trend in the latest 5% of the train pairs",
    "recent bestsellers": "popularity with a half-life of 1% of the train pairs",
}


def methods_paragraph(summary: Summary) -> str:
    """As plain text. It claims only what this run did."""
    parts = _data(summary), _models(summary), _metrics(summary), _curves(summary), _tests(summary)
    return " ".join(sentence for part in parts for sentence in part)


def _data(summary: Summary) -> Iterator[str]:
    about, protocol = summary.about, summary.about.protocol
    version = f" {about.versions['spade_eval']}" if "spade_eval" in about.versions else ""
    yield f"We used spade-eval{version} to evaluate on {summary.label} ({summary.over_seeds})."
    if (threshold := protocol.get("threshold")) is not None:
        yield f"A rating of {threshold:g} or more counted as positive."
    if protocol.get("core", 1) > 1:
        yield f"We kept the {protocol['core']}-core of users and items."
    if protocol.get("max_users"):
        yield f"At most {protocol['max_users']:,} users were drawn at random for each seed."
    if "split" in protocol:
        yield _split(protocol)
    if summary.windows:
        yield (
            "Models were fitted anew for each cutoff"
            f"{', and tested until the next' * (not protocol['horizon'])}. Windows weigh the same, "
            "and a user who is in several counts as one in intervals and tests."
        )
    if protocol.get("drop_seen"):
        yield "Test pairs that the user already had were dropped."
    if about.has_repeats:
        yield (
            "Lists could hold a user's own items, and taking one again counted for accuracy, but "
            "not for SPADE or serendipity."
        )
    else:
        yield "Items of a user's history were left out of their list."


def _split(protocol: Mapping[str, Any]) -> str:
    if protocol["split"] == "leave-last-out":
        return "Each user's last item was held out for testing."
    share = f"{100 * protocol['train_share']:g}%"
    if protocol["split"] == "time":
        cutoff = protocol["cutoff"]
        where = f"after the first {share} of the rows" if cutoff is None else f"at {cutoff}"
        text, horizon = f"The log was split by time, {where}", protocol.get("horizon")
        return text + f", and tested over a horizon of {horizon}" * bool(horizon) + "."
    return (
        f"A random {share} of the users were for training. Of each other user's items, a random "
        f"{100 * protocol['history_share']:g}% were their history, and the rest were held out."
    )


def _models(summary: Summary) -> Iterator[str]:
    about, described = summary.about, []
    for name in summary.comparison.algorithms:
        own = summary.hyperparameters[summary.hyperparameters.algorithm == name]
        values = own.groupby("hyperparameter", sort=False).value.agg(" or ".join)
        settings = ", ".join(f"{key} {value}" for key, value in values.items())
        described.append(about.name_of(name) + f" ({settings})" * bool(settings))
    yield f"We scored the top {summary.k} of {listing(described)}."
    if about.tuning:
        tuned = listing([about.name_of(name) for name in about.tuning])
        yield f"The settings of {tuned} were chosen on a validation split."
    if about.reranked:
        yield (
            f"As baselines, we re-ranked the top {LEAST_DEPTH * summary.k} of "
            f"{about.name_of(about.reranked)} by MMR (after Carbonell and Goldstein 1998; Ziegler "
            "et al. 2005), by SOG (after Kotkov, Veijalainen and Wang 2020) and by a popularity "
            f"penalty, each at the weights {listing(list(map(str, WEIGHTS)))}."
        )
    for name, own in about.methods.items():
        if not (about.reranked and name in RERANKED):
            yield f"The method {name} had {counted(len(own), 'setting')}."


def _metrics(summary: Summary) -> Iterator[str]:
    about, scored = summary.about, set(summary.comparison.metrics.metric)
    if "spade" in scored:
        options = "" if about.options == SpadeOptions() else "the non-standard options "
        yield (
            "We measured serendipity by SPADE (Vente et al., arXiv:2609.31164), in an independent "
            f"implementation with {options}{about.options}. A user's SPADE is the "
            f"{about.options.aggregate} of their hits' distances from the Pareto front of "
            "popularity and similarity to their history, and 0 without a hit."
        )
    if any(METRICS[name].needs_primitive for name in scored & set(METRICS)):
        yield f"The primitive model, whose items count as expected, was {about.primitive}."


def _curves(summary: Summary) -> Iterator[str]:
    same = f"at {SHARE_OF_NDCG:.0%} of the lower of their highest NDCGs"
    if not summary.lift.empty:
        yield (
            "As SPADE can be raised by giving up accuracy, we drew a curve of SPADE against NDCG "
            f"for a reference, {summary.about.full_reference}, by re-ranking up to "
            f"{reference_depth(summary.k)} of its items for each of "
            f"{counted(int(summary.lift.n_users.max()), 'test user')}. The re-ranker's chances of "
            "a hit were fitted on those users. The lift of a set of lists is their SPADE over that "
            "curve's at their NDCG."
        )
    if not summary.lift.empty and (further := summary.about.time_aware):
        uses = listing([TIME_AWARE[name] for name in further])
        yield f"The envelope is the curve through the points of the reference and of {uses}."
    if not summary.model_lift.empty:
        yield (
            "Each model with deep enough lists got a curve in the same way. Its model lift is its "
            f"curve over the reference's, {same}. We call it above the reference if the interval "
            f"lies above {ABOVE_FROM}, and below if it lies below {BELOW_FROM}."
        )
    if len(summary.about.methods) > 1 and not summary.matched.empty:
        yield f"Two methods were compared by the curves through their settings, {same}."


def _tests(summary: Summary) -> Iterator[str]:
    yield (
        f"Intervals are 95% percentile intervals from {RESAMPLES:,} resamples of the test users, "
        "widened where few have a hit."
    )
    if not summary.comparison.tests.empty:
        yield (
            f"Models were compared by paired t-tests over users"
            f"{' and over seeds' * (summary.n_seeds > 1)}, with Holm's correction over the pairs "
            f"(p < {SIGNIFICANCE})."
        )
    if not summary.matched.empty:
        yield "Curves were compared by a paired bootstrap test, with Holm's correction."
