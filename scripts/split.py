from dataclasses import replace

import numpy as np
from spade_job import Job, run

from spade_eval.core.masks import Masks
from spade_eval.core.objects import write_object
from spade_eval.core.store import read_details
from spade_eval.core.times import first_times
from spade_eval.datasets.prepare import read_parts, split_for_seed, timed_positives, with_log_times
from spade_eval.datasets.protocols import Parts, split_users, taken_again, validation_by_time
from spade_eval.workflow.job_files import export_split


@run
def main(job: Job) -> None:
    parts, sizes = split_for_seed(read_parts(job.input.core), job.seed, **job.params.settings)
    if dating := job.params.dating:
        protocol = dating["protocol"]
        log, times = timed_positives(job.input.interactions[0], protocol["threshold"])
        parts = with_log_times(parts, log, times, **dating)

    def divide_train() -> Parts:
        if not dating:
            return split_users(parts["train"], job.seed)
        share, last_out = protocol["train_share"], "last_out" in protocol
        inner = validation_by_time(parts["train"], log, times, job.seed, share, last_out)
        # Later repeats are of the held-out period, so they must not date or count a pair.
        end = np.nextafter(first_times(replace(log, times=times), inner["train"]).max(), np.inf)
        return with_log_times(inner, log, times, protocol | {"cutoff": end}, dating["by_order"])

    about, masks = read_details(job.input.core), Masks()
    repeats = bool(dating and protocol.get("repeats"))
    if dating and protocol.get("by_time") and not repeats:
        masks = Masks(repeats=taken_again(parts["train"], log, times, about["window"]))
    write_object(job.output.masks, masks)
    export_split(job, parts, divide_train, about | {"sizes": about["sizes"] | sizes}, repeats)
