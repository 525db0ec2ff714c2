from dataclasses import replace

from spade_job import Job, run

from spade_eval.analysis.gate import Terms
from spade_eval.api.options import GateOptions
from spade_eval.core.items import require_known_items
from spade_eval.core.objects import read_object, write_object
from spade_eval.core.store import read_details
from spade_eval.metrics.registry import select_metrics
from spade_eval.workflow.scorer import named_lists, read_scorer, save_scores


@run
def main(job: Job) -> None:
    params, scorer = job.params, read_scorer(job)
    split, about_items = scorer.context.split, read_details(job.input.item_table)
    if scorer.items is not None and about_items["inputs"]:
        require_known_items(scorer.items, split.items)
    groups, on_groups, files = (
        read_object(job.input.groups[0]) if job.input.groups else ([], [], {})
    )
    notes = [*split.notes, *about_items["notes"], *on_groups]
    if params.primitive not in params.algorithms:
        repairs = getattr(scorer.context.primitive, "notes", ())
        notes += [note.prefixed(source="primitive model") for note in repairs]
    scorer.groups = dict(groups)
    lists = named_lists(job, params.algorithms, split)
    metrics = select_metrics(params.metrics, folders=params.metrics)
    if gate := params.gate and Terms(**params.gate):
        # A plug-in's metric could not be checked with the config, as it is only loaded here.
        GateOptions(gate=gate.baseline, gate_on=gate.metrics).with_gated(metrics)
    stored = dict(zip(params.algorithms, job.input.lists, strict=True))
    for name, path in zip(params.scored, job.output.scores, strict=True):
        save_scores(path, scorer.scores(lists[name], metrics), stored[name])
    # The re-ranked lists come last, and have no deep ones.
    for name, path in zip(params.algorithms, job.input.deep, strict=False):
        deep, _, *as_served = read_object(path)  # only lists from outside were repaired
        lists[name] = replace(lists[name], deep=deep, as_served=dict(*as_served))
    diagnostics = scorer.diagnose(
        lists, metrics, params.checks, params.fitted, gate, params.methods
    )
    write_object(job.output.inspection, [diagnostics, notes, files])
