import pandas as pd
from spade_job import Job, grouped, run

from spade_eval.core.objects import write_object
from spade_eval.metrics.base import SAME_CATEGORY
from spade_eval.metrics.scores import read_scores
from spade_eval.studies.sensitivity import measure
from spade_eval.workflow.scorer import named_lists, read_scorer


@run
def main(job: Job) -> None:
    k, params, scorer = job.params.k, job.params, read_scorer(job)
    ranked = named_lists(job, params.ranked, scorer.context.split)
    lists = {name: ranked[name] for name in params.algorithms}
    primitives = {name: ranked.get(name) or SAME_CATEGORY for name in params.primitives}
    scores = dict(zip(params.algorithms, map(read_scores, job.input.scores), strict=True))
    samples = {1.0: {name: scores[name] for name in params.refitted}}
    for share, paths in grouped(job.input.samples, params.shares).items():
        samples[float(share)] = dict(zip(params.refitted, map(read_scores, paths), strict=True))
    rows = [
        *measure.vary_options(scorer, lists, params.alphas, params.weights),
        *measure.vary_sample(samples, k),
        *measure.vary_primitive(scorer, lists, primitives),
    ]
    tables = pd.DataFrame(rows, columns=measure.COLUMNS), measure.agreement([*scores.values()], k)
    labels = {"dataset": job.dataset, "seed": job.seed}
    write_object(job.output.measured, [table.assign(**labels) for table in tables])
