from spade_job import Job, run

from spade_eval.core.store import read_details
from spade_eval.datasets.prepare import read_parts, split_for_seed, timed_positives
from spade_eval.datasets.protocols import Parts, split_users, validation_by_time
from spade_eval.workflow.job_files import export_split


def main(job: Job) -> None:
    parts, sizes = split_for_seed(read_parts(job.input.core), job.seed, **job.params.settings)

    def divide_train() -> Parts:
        if not (by_time := job.params.by_time):
            return split_users(parts["train"], job.seed)
        log, times = timed_positives(job.input.interactions[0], by_time["threshold"])
        share, last_out = by_time["train_share"], by_time["last_out"]
        return validation_by_time(parts["train"], log, times, job.seed, share, last_out)

    about = read_details(job.input.core)
    export_split(job, parts, divide_train, about | {"sizes": about["sizes"] | sizes})


if __name__ == "__main__":
    run(main)
