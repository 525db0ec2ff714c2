# What happens before the first job and after the last.

import os

from spade_eval.records.folder import writing


def report_what_finished():
    """After a failure, Snakemake skips the report. Write it for the data sets that are whole."""
    # Imported only now, as it loads Matplotlib.
    from spade_eval.workflow.report import write_report

    missing, studies = {}, studies_in_report()
    for name in PLAN.datasets:
        if not all(map(os.path.exists, sum(report_inputs([name], []).values(), []))):
            missing[name] = OUTCOME.why_missing(name, PLAN.label(name))
    for study in (study for study in studies if not section_of(study).exists()):
        missing[study] = f"The {study} study is missing, as not all of its jobs ran."
    if missing and (datasets := [n for n in PLAN.datasets if n not in missing]):
        inputs = report_inputs(datasets, [s for s in studies if s not in missing])
        inputs["published"] = PUBLISHED
        params = REPORT_PARAMS | {"missing": PLAN.left_out | missing}
        own = recipe_of(RESULTS, "html_report", PAGE, inputs, params, {})
        try:
            with writing(RESULTS, own.name, own.record()) as stage:
                write_report(stage, own.input, **own.params)
        except (InputError, OSError) as error:
            print(f"Error (report): {error}", file=sys.stderr)


onstart:
    LEDGER.set_aside(OUT_OF_DATE)


onsuccess:
    OUTCOME.end()


onerror:
    if OUTCOME.wants_report:
        report_what_finished()
    OUTCOME.end()
