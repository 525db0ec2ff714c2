from pathlib import Path

import yaml

from spade_eval.workflow.job import Job, run_job
from spade_eval.analysis.summary import read_frame, read_summary
from spade_eval.atomic import replacing_files_in
from spade_eval.paper.claims import claims_table
from spade_eval.paper.reproduction import departures, reproduction_table
from spade_eval.paper.sections import claims_section, reproduction_section
from spade_eval.report.document import write_section
from spade_eval.report.markup import write_csv
from spade_eval.workflow.gather import read_frames


def main(job: Job) -> None:
    published = yaml.safe_load(Path(job.input.published).read_bytes())
    summaries = {summary.name: summary for summary in map(read_summary, job.input.summaries)}
    departed = {
        name: departures(summary, job.params.used[name], published)
        for name, summary in summaries.items()
        if name in published["datasets"]
    }
    ablation = read_frames(job.input.ablation)[
        ["dataset", "seed", "similarity", "correlation", "front_size"]
    ]
    folders = zip(job.params.with_cases, job.input.cases, strict=True)
    cases = {name: read_frame(Path(folder, "cases.parquet")) for name, folder in folders}
    reproduction = reproduction_table(published, summaries, departed)
    comparisons = {name: summary.comparison for name, summary in summaries.items()}
    ablations = dict(list(ablation.groupby("dataset")))
    claims = claims_table(published, comparisons, ablations, cases, departed, job.params.left_out)
    write_csv(job.output.reproduction, reproduction)
    write_csv(job.output.claims, claims)
    write_csv(job.output.ablation, ablation)
    with replacing_files_in(job.output.sections) as stage:
        write_section(stage / "published", reproduction_section(reproduction, published, departed))
        write_section(stage / "claims", claims_section(claims, ablation))


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
