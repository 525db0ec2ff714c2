"""A backtest: each window of a split by time on its own, and all of them together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from spade_eval.analysis.assessment import SeedResult, summarise
from spade_eval.analysis.summary import About, Summary
from spade_eval.datasets.windows import date_text
from spade_eval.runtime.messages import Message


def summarise_backtest(
    about: About, results: Sequence[SeedResult], spans: Sequence[Sequence[float]]
) -> Summary:
    """`results` go window by window, and seed by seed. `spans` has each window's start and end."""
    dates, size = [date_text(start) for start, _ in spans], len(results) // len(spans)
    windows = {}
    for i, date in enumerate(dates):
        its = slice(i * size, (i + 1) * size)
        tuning = {name: records[its] for name, records in about.tuning.items()}
        windows[date] = summarise(replace(about, span=spans[i], tuning=tuning), results[its])
    grouped = [_as_group(result, dates[i // size]) for i, result in enumerate(results)]
    # What casts doubt on one window keeps the gate from passing on all of them.
    warnings = [*_dated({date: [*_warnings(own)] for date, own in windows.items()})]
    warnings += [] if about.protocol["horizon"] else _short_last_window(spans)
    grouped[0] = replace(grouped[0], warnings=warnings)
    whole = summarise(replace(about, n_windows=len(dates)), grouped)
    known = {_subject(warning) for warning in replace(whole, data_warnings=[]).warnings}
    segments = whole.segments[~whole.segments.group.isin([f"window {date}" for date in dates])]
    return replace(
        whole,
        notes=[*_dated({date: own.notes for date, own in windows.items()})],
        data_warnings=[warning for warning in warnings if _subject(warning) not in known],
        segments=segments if len(segments) else pd.DataFrame(),
        windows=windows,
    )


def _short_last_window(spans: Sequence[Sequence[float]]) -> list[Message]:
    *others, last = (end - start for start, end in spans)
    start, end, share = *map(date_text, spans[-1]), last / min(others)
    text = (
        f"The log ends at {end}, so the window from {start} is only {share:.0%} as long as the "
        "shortest other one. Its values are not comparable with theirs, yet it weighs the same."
    )
    return [Message("partial-window", text, cutoff=start, share=share)] if share < 0.9 else []


def _as_group(result: SeedResult, date: str) -> SeedResult:
    """To the gate a window is a group, so that good windows cannot hide a bad one."""
    everyone, own = np.arange(len(next(iter(result.scores.values())).users)), result.diagnostics
    groups, hits = [*own.groups, (f"window {date}", everyone)], own.top_hits.assign(cutoff=date)
    return replace(result, diagnostics=replace(own, groups=groups, top_hits=hits))


def _warnings(window: Summary) -> Iterator[Message]:
    """How well SPADE suits the data is judged on all windows together."""
    yield from window.warnings_on_input
    for name, decision in window.gate.decisions.items() if window.gate else ():
        if ratio := decision.times_the_reference:
            text = f"{window.about.name_of(name)} has {ratio:.1f} times the reference's NDCG. "
            text += "Make sure that it saw no row from the cutoff on."
            yield Message("too-accurate", text, algorithm=name, ratio=ratio)


def _subject(message: Message) -> tuple[str, object]:
    return message.code, message.values.get("algorithm")


def _dated(by_window: Mapping[str, Sequence[Message]]) -> Iterator[Message]:
    """Each message once, with its windows, unless it holds for all or names its own."""
    for message in dict.fromkeys(one for own in by_window.values() for one in own):
        dates = [date for date, own in by_window.items() if message in own]
        is_clear = len(dates) == len(by_window) or "cutoff" in message.values
        text = f"Window {', '.join(dates)}: {message}"
        yield message if is_clear else message.reworded(text, windows=dates)
