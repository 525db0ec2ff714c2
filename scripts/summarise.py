from itertools import cycle

from spade_job import Job, grouped, run

from spade_eval.analysis.assessment import SeedResult, summarise
from spade_eval.analysis.backtest import summarise_backtest
from spade_eval.analysis.summary import About
from spade_eval.core.objects import read_object, write_object
from spade_eval.core.store import read_details
from spade_eval.datasets.windows import date_text
from spade_eval.metrics.options import SpadeOptions
from spade_eval.metrics.scores import read_scores
from spade_eval.records.atomic import read_json


def versions_behind(runs: dict[str, list[str]]) -> dict[str, str]:
    """Lists outlive an upgrade, so a version that only fitted models is named with them."""
    scored: dict[str, set[str]] = {}
    fitted: dict[tuple[str, str], set[str]] = {}
    for name, paths in runs.items():
        for details in map(read_details, paths):
            for package, version in details["versions"].items():
                scored.setdefault(package, set()).add(version)
            for entry in details["fitted_with"].items():
                fitted.setdefault(entry, set()).add(name)
    for (package, version), names in fitted.items():
        if version not in scored.setdefault(package, {version}):
            scored[package].add(f"{version} (lists of {', '.join(sorted(names))})")
    return {package: ", ".join(sorted(versions)) for package, versions in scored.items()}


@run
def main(job: Job) -> list[str]:
    params, splits = job.params, list(map(read_json, job.input.splits))
    inputs: dict[str, str] = {}
    for details in (*splits, *map(read_details, [job.input.item_table, *job.input.scores])):
        inputs |= details["inputs"]
    results, runs = [], grouped(job.input.scores, params.algorithms)
    for i, (seed, split) in enumerate(zip(cycle(params.seeds), splits)):
        diagnostics, notes, files = read_object(job.input.inspections[i])
        scores = {name: read_scores(paths[i]) for name, paths in runs.items()}
        notes, warnings = split["notes"] + notes, split.get("warnings", ())
        results.append(SeedResult(seed, scores, diagnostics, notes, warnings, split["sizes"]))
        inputs |= files
    spans = [split.get("window") for split in splits[:: len(params.seeds)]]
    if params.about["protocol"].get("cutoff") is not None:  # as dates, however they were given
        params.about["protocol"]["cutoff"] = ", ".join(date_text(start) for start, _ in spans)
    about = About(
        job.wildcards.dataset,
        options=SpadeOptions(**params.options),
        inputs=inputs,
        versions=versions_behind(runs),
        is_one_split=len({str(split["checksums"]) for split in splits}) <= len(spans),
        tuning=grouped(list(map(read_json, job.input.choices)), params.tuned),
        **params.about,
    )
    summary = summarise_backtest(about, results, spans) if spans[1:] else summarise(about, results)
    write_object(job.output.summary, summary)
    printed = tuple(note for split in splits for note in split["notes"])
    return [note for note in summary.notes if not note.endswith(printed)]
