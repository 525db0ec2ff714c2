from spade_eval.analysis.assessment import Trial, summarise
from spade_eval.analysis.summary import About
from spade_eval.atomic import read_json
from spade_eval.core.objects import read_object, write_object
from spade_eval.core.store import read_details
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.scores import read_scores
from spade_eval.workflow.job import Job, grouped


def main(job: Job) -> list[str]:
    params, splits = job.params, list(map(read_json, job.input.splits))
    inputs = splits[0]["inputs"] | read_details(job.input.item_table)["inputs"]
    versions: dict[str, str] = {}
    for details in map(read_details, job.input.scores):
        inputs |= details["inputs"]
        versions |= details["versions"]
    trials, runs = [], grouped(job.input.scores, params.algorithms)
    for i, seed in enumerate(params.seeds):
        inspection, notes = read_object(job.input.inspections[i])
        scores = {name: read_scores(paths[i]) for name, paths in runs.items()}
        trials.append(
            Trial(seed, scores, inspection, splits[i]["notes"] + notes, splits[i]["sizes"])
        )
    about = About(
        job.wildcards.dataset,
        params.label,
        params.k,
        SpadeOptions(**params.options),
        params.primitive,
        inputs=inputs,
        versions=versions,
    )
    write_object(job.output.summary, summary := summarise(about, trials))
    return [note for note in summary.notes if note not in splits[0]["notes"]]
