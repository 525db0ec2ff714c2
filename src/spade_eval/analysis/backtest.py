"""A backtest: each window of a split by time on its own, and all of them together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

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
    warnings = [*_dated({date: [*own.warnings, *_leaks(own)] for date, own in windows.items()})]
    grouped[0] = replace(grouped[0], warnings=warnings)
    whole = summarise(replace(about, n_windows=len(dates)), grouped)
    known = {_subject(warning) for warning in replace(whole, data_warnings=[]).warnings}
    return replace(
        whole,
        notes=[*_dated({date: own.notes for date, own in windows.items()})],
        data_warnings=[warning for warning in warnings if _subject(warning) not in known],
        segments=whole.segments[~whole.segments.group.isin([f"window {d}" for d in dates])],
        windows=windows,
    )


def _as_group(result: SeedResult, date: str) -> SeedResult:
    """To the gate a window is a group, so that good windows cannot hide a bad one."""
    everyone, own = np.arange(len(next(iter(result.scores.values())).users)), result.diagnostics
    groups, hits = [*own.groups, (f"window {date}", everyone)], own.top_hits.assign(cutoff=date)
    return replace(result, diagnostics=replace(own, groups=groups, top_hits=hits))


def _leaks(window: Summary) -> Iterator[Message]:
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
