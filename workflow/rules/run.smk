# Before and after the run as a whole.

import atexit
import contextlib
import time

from snakemake.logging import logger

from spade_eval.workflow.outputs import written_names

STARTED, HAS_RUN = time.time(), []
REPORT, REPORT_LOG = min(rules.html_report.output), rules.html_report.log[0]


def report_what_finished():
    """After a failure, Snakemake skips the report. Write it for the data sets that are whole."""
    failed = closing.failures(RESULTS, STARTED)
    if not failed or Path(REPORT_LOG) in failed or not LEDGER.is_wanted(REPORT):
        return
    finished, missing = LEDGER.finished(), dict(PLAN.left_out)
    for name in PLAN.datasets:
        needed = sum(report_inputs([name], []).values(), [])
        if not finished.issuperset(map(Path, needed)):
            missing[name] = closing.why_missing(PLAN.label(name), LOGS / name, failed)
    for study in studies_in_report():
        if section_of(study) not in finished:
            missing[study] = (
                f"The {study} study is missing, as not all of its jobs ran."
            )
    if datasets := [name for name in PLAN.datasets if name not in missing]:
        studies = [study for study in studies_in_report() if study not in missing]
        params = resolved(rules.html_report.params, None) | {"missing": missing}
        LEDGER.want(REPORT, params)
        order = dispatch.order_for(
            LEDGER,
            1,
            REPORT_LOG,
            input=report_inputs(datasets, studies),
            output=rules.html_report.output,
            params=params,
        )
        dispatch.fork(order)


def finish(folder):
    """At exit, because `onsuccess` does not fire when there is nothing to do."""
    dispatch.stop_server()
    with contextlib.chdir(folder):
        lines = closing.last_lines(LEDGER, Path(REPORT), STARTED, bool(HAS_RUN))
        for line in (*lines, *PLAN.left_out.values()):
            print(line, file=sys.stderr)
        LEDGER.close()


onstart:
    HAS_RUN.append(True)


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
    atexit.register(finish, Path.cwd())
