# What holds for all the rules above. docs/development.md says what it asks of a new rule.
#
# Snakemake judges a result by dates and by .snakemake/, which a copied folder has lost. So each job
# leaves a record among the results, and each rule gets one more input here, the clock. It is newer
# than any result, and marked as ancient for a job whose record still matches.

import atexit
import contextlib
import hashlib
import os
import runpy
import time

from snakemake.logging import logger
from snakemake.rules import RuleProxy

from spade_eval.records.ledger import CLOCK
from spade_eval.workflow import code, console
from spade_eval.workflow.job import perform
from spade_eval.workflow.outputs import written_names
from spade_eval.workflow.recipe import RESULTS_PARAM, Ingredients, plain

STARTED, WATCH = time.time(), console.Watch(LOGS)
REPORT, REPORT_LOG = RESULTS / "report.html", LOGS / "report.log"
JOB_RULES = [own for own in workflow.rules if own.script and own not in OTHERS_RULES]
SHARED_PARAMS = {RESULTS_PARAM: lambda w: str(RESULTS)}
if any(way.name == "CONDA" for way in workflow.deployment_settings.deployment_method):
    pins = b"".join(map(Path.read_bytes, sorted(PROJECT.glob("envs/*.yaml"))))
    SHARED_PARAMS["conda_environments"] = hashlib.sha256(pins).hexdigest()[:16]


def resolved(named, wildcards):
    """A rule's input or params for one job."""
    return plain({k: v(wildcards) if callable(v) else v for k, v in named.items()})


def filled(paths, wildcards):
    if isinstance(paths, list):
        return [filled(path, wildcards) for path in paths]
    return re.sub(r"\{(\w+)\}", lambda name: wildcards[name[1]], paths)


def clock_of(declared, script):
    inputs, params = declared.input, declared.params

    def clock(wildcards):
        paths = resolved(inputs, wildcards)
        paths = {key: filled(own, wildcards) for key, own in paths.items()}
        job = Ingredients(script, paths, resolved(params, wildcards))
        changes = LEDGER.want(min(expand(declared.output, **wildcards)), job)
        WATCH.changes[Path(expand(declared.log, **wildcards)[0])] = changes or []
        return ancient(CLOCK) if changes is None else CLOCK

    return clock


def download_clock(wildcards):
    """A download has no record, but a checksum."""
    path = Path(CONFIG.cache_dir, wildcards.dataset, wildcards.file)
    return CLOCK if path in PLAN.outdated_downloads else ancient(CLOCK)


for own in JOB_RULES:
    if (path := code.SCRIPTS / Path(own.script).name).stem == "download":
        own.set_input(clock=download_clock)
    else:
        own.set_params(**SHARED_PARAMS)
        own.set_input(clock=clock_of(RuleProxy(own), path))


def look_again():
    code.look_again()
    LEDGER.look_again()


def report_what_finished():
    """After a failure, Snakemake skips the report. Write it for the data sets that are whole."""
    failed = console.failures(RESULTS, STARTED)
    if not failed or REPORT_LOG in failed or not LEDGER.is_wanted(REPORT):
        return
    look_again()
    finished, missing = LEDGER.finished(), dict(PLAN.left_out)
    for name in PLAN.datasets:
        needed = sum(report_inputs([name]).values(), [])
        if not finished.issuperset(map(Path, needed)):
            missing[name] = console.why_missing(PLAN.label(name), LOGS / name, failed)
    for study in studies_in_report():
        if section_of(study) not in finished:
            missing[study] = (
                f"The {study} study is missing, as not all of its jobs ran."
            )
    if datasets := [name for name in PLAN.datasets if name not in missing]:
        studies = [section_of(s) for s in studies_in_report() if s not in missing]
        inputs = plain(
            report_inputs(datasets) | {"studies": studies, "published": PUBLISHED}
        )
        params = resolved(rules.html_report.params, None) | {"missing": missing}
        params |= resolved(SHARED_PARAMS, None)
        LEDGER.want(
            REPORT, Ingredients(path := code.SCRIPTS / "html_report.py", inputs, params)
        )
        sys.path.append(str(code.SCRIPTS))
        named = {"input": inputs, "output": rules.html_report.output, "params": params}
        perform(
            runpy.run_path(path)["main"], path, REPORT_LOG, 1, wildcards={}, **named
        )


onerror:
    report_what_finished()


def finish(folder):
    """At exit, because `onsuccess` fires neither in a module nor when there is nothing to do."""
    with contextlib.chdir(folder):
        look_again()
        lines = [*console.last_lines(LEDGER, REPORT, STARTED, WATCH.has_run)]
        if changes := WATCH.has_run and LEDGER.changed_meanwhile():
            lines.append(console.changed_line(changes))
        for line in (*lines, *PLAN.left_out.values()):
            print(line, file=sys.stderr)
        LEDGER.close()
    if changes:
        sys.stdout.flush()
        os._exit(1)  # nothing else sets the status this late


if workflow.is_main_process:
    proxies = map(RuleProxy, JOB_RULES)
    declared = [path for own in proxies for path in (*own.output, *own.log)]
    declared += [RuleProxy(own).benchmark for own in JOB_RULES if own.benchmark]
    try:
        LEDGER.open(
            written_names(CONFIG, declared),
            PLAN.input_files(),
            lambda recipe: date_of(PROJECT / next(iter(recipe.code))),
        )
        PLAN.outdated_downloads
    except InputError as error:
        sys.exit(f"Error: {error}")
    logger.addFilter(WATCH)
    if os.getenv(console.COMPACT):
        logger.addFilter(console.CompactProgress())
    atexit.register(finish, Path.cwd())
