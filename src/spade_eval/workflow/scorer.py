"""The scorer of a job that looks at several algorithms' lists together."""

from spade_eval.analysis.curve import require_depth
from spade_eval.analysis.scorer import SplitScorer
from spade_eval.core.objects import read_object
from spade_eval.core.store import read_items
from spade_eval.models.reference import Reference, reference_from
from spade_eval.workflow.context import read_context
from spade_eval.workflow.job import Job


def read_scorer(job: Job, table_k: int) -> SplitScorer:
    """From the context, the input `reference`, and the param that names its algorithm."""
    context = read_context(job)

    def reference() -> Reference:
        if isinstance(found := read_object(job.input.reference[0]), Reference):
            return found
        lists, settings = found
        made = reference_from(job.params.reference, lists, context.split, table_k, settings)
        return require_depth(context.split, made, table_k) if job.params.is_outside else made

    return SplitScorer(context, table_k, reference, read_items(job.input.item_table))
