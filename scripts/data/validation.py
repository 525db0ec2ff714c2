from spade_eval.core.store import pair_tables, read_pairs, write_tables
from spade_eval.datasets.protocols import split_users
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    for name, pairs in split_users(read_pairs(job.input.train), job.seed).items():
        write_tables(getattr(job.output, name), pair_tables(pairs))
