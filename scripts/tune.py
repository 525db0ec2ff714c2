from pkgutil import resolve_name

from spade_job import Job, run

from spade_eval.models.tuning import by_ndcg, thinned, tune
from spade_eval.records.atomic import write_json
from spade_eval.workflow.fitting import read_validation


def main(job: Job) -> None:
    split, k, maker = thinned(read_validation(job)), job.params.k, job.params.judge["maker"]
    judge = resolve_name(maker)(job, split) if maker else by_ndcg(split, k)
    write_json(job.output.choice, tune(split, job.params.grid, judge, k, job.seed))


if __name__ == "__main__":
    run(main)
