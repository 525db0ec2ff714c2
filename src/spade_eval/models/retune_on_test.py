"""With few users, tuning can pick a poor `l2`, and so weak a reference would inflate every lift."""

from dataclasses import replace

from spade_eval.core.split import Split
from spade_eval.models.ease import EASE
from spade_eval.models.reference import Reference, time_aware_lists
from spade_eval.models.registry import GRIDS, TUNED
from spade_eval.models.tuning import by_ndcg, climb
from spade_eval.runtime.limits import reference_depth

ENOUGH_TRAIN_USERS = 4_000


def strengthened(reference: Reference, split: Split, k: int) -> Reference:
    """Tuned EASE, with the search carried on from its `l2` on the test users themselves."""
    is_tuned_ease = reference.name == "ease" + TUNED and list(reference.settings) == ["l2"]
    if not (is_tuned_ease and len(reference.rows)) or split.train.shape[0] >= ENOUGH_TRAIN_USERS:
        return reference
    sample, chosen = split.without_repeats().of(reference.rows), reference.settings["l2"]
    lists, objective = {chosen: reference.lists}, by_ndcg(sample, k)

    def merit(l2: float) -> float:
        if l2 not in lists:
            lists[l2] = EASE(l2).lists_for(sample, reference_depth(k))
        return objective.value(lists[l2].top(k)) or 0.0

    best = climb(merit, sorted({chosen, *GRIDS["ease"]["l2"]}), chosen)
    if reference.time_aware and best != chosen:
        further = time_aware_lists(EASE(best).fit(split.train), sample, reference_depth(k))
        reference = replace(reference, time_aware=further)
    return replace(reference, lists=lists[best], settings={"l2": best})
