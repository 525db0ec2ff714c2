"""Running a rule's script: its threads, its log, and errors without a traceback."""

import gc
import os
import sys
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from spade_eval.errors import InputError
from spade_eval.parallel import limit_threads
from spade_eval.workflow.closing import FAILED

Job: TypeAlias = Any
"""The object that Snakemake gives a script: input, output, params, wildcards, threads, log."""

# Scripts import this module first. At its default threshold the collector would spend a fifth
# of a small job looking through what the other imports create.
gc.set_threshold(500_000)


def run_job(main: Callable[[Job], Iterable[str] | None], job: Job) -> None:
    """Run `main`. The notes it returns, or its error, go to the terminal and to the log."""
    about = ", ".join([job.rule, *job.wildcards])

    def say(text: str) -> None:
        print(text, file=sys.stderr)
        with suppress(OSError), Path(job.log[0]).open("a", encoding="utf-8") as log:
            print(text, file=log)

    status = 1
    with suppress(OSError):
        Path(job.log[0]).write_bytes(b"")
    try:
        with limit_threads(job.threads):
            notes = main(job)
    except InputError as error:
        say(f"{FAILED} ({about}): {error}")
    except (OSError, MemoryError) as error:
        say(f"{FAILED} ({about}): {str(error) or 'out of memory'}, while making {job.output[0]}")
    except Exception as error:
        say(f"{FAILED} ({about}): an unexpected {error!r}\n{traceback.format_exc()}")
    else:
        for note in notes or ():
            say(f"Note ({about}): {note}")
        status = 0
    # Every file is closed by now, and unloading the numerical stack would take 0.3 s a job.
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
