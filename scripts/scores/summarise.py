from spade_eval.analysis.assessment import Trial, summarise
from spade_eval.analysis.summary import About
from spade_eval.core.objects import read_object, write_object
from spade_eval.core.store import read_details
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.scores import read_scores
from spade_eval.records.atomic import read_json
from spade_eval.workflow.job import Job, grouped


def main(job: Job) -> list[str]:
    params, splits = job.params, list(map(read_json, job.input.splits))
    inputs = splits[0]["inputs"] | read_details(job.input.item_table)["inputs"]
    versions: dict[str, str] = {}
    for details in map(read_details, job.input.scores):
        inputs |= details["inputs"]
        versions |= details["versions"]
    trials, runs = [], grouped(job.input.scores, params.algorithms)
    for i, (seed, split) in enumerate(zip(params.seeds, splits, strict=True)):
        inspection, notes, files = read_object(job.input.inspections[i])
        scores = {name: read_scores(paths[i]) for name, paths in runs.items()}
        trials.append(Trial(seed, scores, inspection, split["notes"] + notes, split["sizes"]))
        inputs |= files
    about = About(
        job.wildcards.dataset,
        options=SpadeOptions(**params.options),
        inputs=inputs,
        versions=versions,
        tuning=grouped(list(map(read_json, job.input.choices)), params.tuned),
        **params.about,
    )
    write_object(job.output.summary, summary := summarise(about, trials))
    return [note for note in summary.notes if note not in splits[0]["notes"]]
