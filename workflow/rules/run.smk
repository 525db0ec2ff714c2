# Before and after the run as a whole.

import atexit
import time

from snakemake.logging import logger

from spade_eval.workflow.outputs import written_names

STARTED = time.time()
REPORT = rules.html_report.output.report


def report_what_finished():
    """After a failure, Snakemake skips the report. Write it for the data sets that are whole."""
    failed = closing.failures(RESULTS, STARTED)
    if (
        not failed
        or not LEDGER.is_wanted(REPORT)
        or rules.html_report.log[0] in map(str, failed)
    ):
        return
    needs = {
        name: sum(report_inputs([name], []).values(), []) for name in PLAN.datasets
    }
    needs |= {f"The {s} study": [section_of(s)] for s in studies_in_report()}
    finished = LEDGER.finished()
    lacking = [
        name for name, paths in needs.items() if not finished >= set(map(Path, paths))
    ]
    if datasets := [name for name in PLAN.datasets if name not in lacking]:
        studies = [s for s in studies_in_report() if section_of(s) in finished]
        missing = {
            name: (
                closing.why_missing(PLAN.label(name), LOGS / name, failed)
                if name in PLAN.datasets
                else f"{name} is missing, as it needs every data set and all of its own jobs."
            )
            for name in lacking
        }
        params = resolved(rules.html_report.params, None) | {
            "missing": PLAN.left_out | missing
        }
        named = {
            "input": report_inputs(datasets, studies),
            "output": rules.html_report.output,
        }
        LEDGER.want(REPORT, params)
        dispatch.fork(
            dispatch.order_for(
                LEDGER, 1, rules.html_report.log[0], **named, params=params
            )
        )


def finish():
    """At exit, because `onsuccess` does not fire when there is nothing to do."""
    has_report = Path(REPORT) in LEDGER.finished()
    LEDGER.close()
    dispatch.stop_server()
    for line in (
        *closing.last_lines(RESULTS, STARTED, has_report),
        *PLAN.left_out.values(),
    ):
        print(line, file=sys.stderr)


onerror:
    report_what_finished()


if workflow.is_main_process:
    jobs = [getattr(rules, name) for name in (*JOB_RULES, "download")]
    declared = [path for own in jobs for path in (*own.output, *own.log)]
    try:
        LEDGER.open(written_names(CONFIG, declared), PLAN.own_paths())
        PLAN.outdated_downloads
    except InputError as error:
        sys.exit(f"Error: {error}")
    if os.getenv(closing.COMPACT):
        logger.addFilter(closing.CompactProgress())
    atexit.register(finish)
