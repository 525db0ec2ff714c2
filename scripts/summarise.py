import pandas as pd

from spade_eval.workflow.job import Job, run_job
from spade_eval.analysis.summary import Summary, across_seeds, read_frame, write_summary
from spade_eval.analysis.uncertainty import compare
from spade_eval.core.store import read_details
from spade_eval.errors import InputError
from spade_eval.workflow.gather import in_groups, notes_by_seed, read_runs
from spade_eval.workflow.handover import read_json


def main(job: Job) -> list[str]:
    seeds, recorded = job.params.seeds, job.params.recorded
    runs = read_runs(in_groups(job.input.scores, job.params.algorithms))
    splits = [read_json(path) for path in job.input.splits]
    items = read_details(job.input.item_table)
    inputs = splits[0]["inputs"] | items["inputs"]
    versions: dict[str, str] = {}
    for path in job.input.scores:
        details = read_details(path)
        # Snakemake cannot see a changed setting once its .snakemake folder is lost.
        if details["settings"] != recorded:
            raise InputError(f"{path} was made with other settings. Rerun with --forceall")
        inputs, versions = inputs | details["inputs"], versions | details["versions"]
    notes, sizes = {}, []
    for i, seed in enumerate(seeds):
        notes[seed] = splits[i]["notes"] + items["notes"]
        notes[seed] += read_details(job.input.breakdown[i])["notes"]
        notes[seed] += [f"{name}: {note}" for name in runs for note in runs[name][i].notes]
        sizes += [{"seed": seed, "step": step} | size for step, size in splits[i]["sizes"].items()]
    breakdown, top_hits = across_seeds(
        [read_frame(path) for path in job.input.breakdown],
        [read_frame(path) for path in job.input.top_hits],
    )
    summary = Summary(
        job.wildcards.dataset,
        job.params.label,
        job.params.k,
        compare(runs, seeds),
        recorded,
        notes_by_seed(notes),
        breakdown,
        top_hits,
        pd.DataFrame(sizes),
        inputs,
        versions,
    )
    write_summary(job.output[0], summary)
    return [note for note in summary.notes if note not in splits[0]["notes"]]


if __name__ == "__main__":
    run_job(main, globals()["snakemake"])
