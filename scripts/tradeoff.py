from spade_eval.workflow.job import Job, run_job
from spade_eval.core.store import read_pairs
from spade_eval.models.build import build_model
from spade_eval.studies.tradeoff.measure import choose_strength, score_strengths
from spade_eval.studies.tuning.measure import validation_context
from spade_eval.studies.variants import write_variants
from spade_eval.workflow.context import read_context
from spade_eval.workflow.handover import read_json


def main(job: Job) -> None:
    k, seed, strengths = job.params.k, int(job.wildcards.seed), job.params.strengths
    spec = read_json(job.input.tuned[0])["chosen"] if job.input.tuned else job.params.model
    context, model = read_context(job, k), build_model(seed, **spec)
    validation = validation_context(read_pairs(job.input.train), seed, k, context.options)
    chosen = choose_strength(
        score_strengths(validation, model, strengths, k), k, job.params.max_ndcg_loss
    )
    scores = score_strengths(context, model, strengths, k)
    variants = {f"{strength:g}": own for strength, own in scores.items()}
    write_variants(job.output[0], variants | {"chosen": scores[chosen]}, {"chosen": chosen})


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
