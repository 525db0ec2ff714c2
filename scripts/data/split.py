from spade_eval.core.store import pair_tables, read_details, write_tables
from spade_eval.datasets.prepare import read_parts, split_for_seed
from spade_eval.records.atomic import write_json
from spade_eval.workflow.job import Job


def main(job: Job) -> None:
    parts, sizes = split_for_seed(read_parts(job.input.core), job.seed, **job.params.settings)
    for name, pairs in parts.items():
        write_tables(getattr(job.output, name), pair_tables(pairs))
    about = read_details(job.input.core)
    write_json(job.output.about, about | {"sizes": about["sizes"] | sizes})
