import pandas as pd

from spade_eval.workflow.job import Job, run_job
from spade_eval.analysis.summary import write_frame
from spade_eval.metrics.base import SAME_CATEGORY
from spade_eval.metrics.scores import read_scores
from spade_eval.studies.sensitivity.measure import (
    COLUMNS,
    agreement,
    vary_options,
    vary_primitive,
    vary_sample,
)
from spade_eval.workflow.context import read_context
from spade_eval.workflow.gather import in_groups
from spade_eval.workflow.handover import read_lists


def main(job: Job) -> None:
    k, params = job.params.k, job.params
    context = read_context(job, k)
    ranked = {
        name: read_lists(path, context.split, k)
        for name, path in zip(params.ranked, job.input.lists, strict=True)
    }
    lists = {name: ranked[name] for name in params.algorithms}
    primitives = {name: ranked.get(name) or SAME_CATEGORY for name in params.primitives}
    scores = dict(zip(params.algorithms, map(read_scores, job.input.scores), strict=True))
    samples = {1.0: {name: scores[name] for name in params.refitted}}
    for share, paths in in_groups(job.input.samples, params.shares).items():
        samples[float(share)] = dict(zip(params.refitted, map(read_scores, paths), strict=True))
    rows = [
        *vary_options(context, lists, k, params.alphas, params.weights),
        *vary_sample(samples, k),
        *vary_primitive(context, lists, k, primitives),
    ]
    labels = {"dataset": job.wildcards.dataset, "seed": int(job.wildcards.seed)}
    write_frame(job.output.varied, pd.DataFrame(rows, columns=COLUMNS).assign(**labels))
    write_frame(job.output.agreement, agreement(list(scores.values()), k).assign(**labels))


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
