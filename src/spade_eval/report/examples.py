"""Users side by side: their history, and each model's list by title."""

from collections.abc import Callable, Sequence

from spade_eval.analysis.example_records import Entry, Example, Examples, Extreme, UserList
from spade_eval.analysis.summary import Summary
from spade_eval.report.document import Block, Cell, Column, Columns, listing, number
from spade_eval.report.tables import in_seed
from spade_eval.runtime.errors import counted

HOW_TO_READ = (
    "A hit is a listed item that the user went on to choose. It is marked, and the number beside "
    "it is its distance from the user's front of obvious items."
)
SHOWN_TITLES = 10


def example_blocks(summary: Summary, examples: Examples) -> list[Block]:
    name_of, where = summary.about.name_of, in_seed(summary)
    text = (
        f"Each user is shown with the top {summary.k} of each model{where}. A typical user's "
        "values and length of history are nearest to the means. "
        f"{HOW_TO_READ} {_pair(summary, examples)}"
    )
    blocks: list[Block] = [text.strip()]
    for example in examples.users:
        why = "; ".join(_reason(one, examples.baseline, name_of) for one in example.changes)
        compared = [one.candidate for one in example.changes]
        first = [examples.baseline, *compared] if compared else []
        caption = f"User {example.user}{where}: {why or 'typical'}."
        blocks.append(user_columns(caption, example, name_of, SHOWN_TITLES, first))
    return blocks


def _pair(summary: Summary, examples: Examples) -> str:
    if not examples.candidates:
        return ""
    baseline = summary.about.name_of(examples.baseline)
    extreme = "Those users are extremes, and say nothing about the mean."
    if summary.gate:
        over = ", over all candidates" * (len(examples.candidates) > 1)
        return f"Gains and losses are against the gate's baseline, {baseline}{over}. {extreme}"
    candidate = listing([summary.about.name_of(name) for name in examples.candidates])
    return (
        f"With no gate, gains and losses are those of {candidate} against {baseline}, which has "
        f"the highest NDCG on this split. {extreme}"
    )


def _reason(change: Extreme, baseline: str, name_of: Callable[[str], str]) -> str:
    verb, amount = "gains" if change.difference > 0 else "loses", number(abs(change.difference))
    return (
        f"{name_of(change.candidate)} {verb} most {change.metric.upper()} here, {amount} "
        f"{'more' if change.difference > 0 else 'less'} than {name_of(baseline)}"
    )


def user_columns(
    caption: str,
    example: Example,
    name_of: Callable[[str], str],
    limit: int | None = None,
    first: Sequence[str] = (),
) -> Columns:
    """`limit` is for the history and the held-out items. The lists in `first` lead the others."""
    order = {name: place for place, name in enumerate(first)}
    lists = sorted(example.lists, key=lambda own: order.get(own.algorithm, len(order)))
    hits = {entry.title for own in lists for entry in own.entries if entry.is_hit}
    n_hits = sum(title in hits for title in example.held_out)
    history = _items("History", example.history[:limit], example.n_history)
    shown = example.held_out[: limit and max(limit, n_hits)]
    chosen = _items("Went on to choose", shown, example.n_held_out)
    ranked = (_ranked(name_of(own.algorithm), own) for own in lists)
    return Columns(caption, [history, *ranked, chosen])


def outcome(own: UserList) -> str:
    """A list's hits and values, in a few words."""
    spade = "" if own.spade is None else f", SPADE {number(own.spade)}"
    hits = counted(sum(entry.is_hit for entry in own.entries), "hit")
    if repeats := sum(entry.is_hit and entry.is_repeat for entry in own.entries):
        hits += f" ({counted(repeats, 'repeat')})"
    return f"{hits}{spade}, NDCG {number(own.ndcg)}" if own.entries else "no list"


def _items(title: str, shown: list[str], total: int) -> Column:
    some = f"{len(shown)} of " * (len(shown) < total)
    return Column(title, some + counted(total, "item"), [Cell(text) for text in shown])


def _detail(entry: Entry) -> str:
    return "(had before)" * entry.is_repeat if entry.distance is None else f"{entry.distance:.3f}"


def _ranked(title: str, own: UserList) -> Column:
    entries = [Cell(one.title, one.is_hit, detail=_detail(one)) for one in own.entries]
    return Column(title, outcome(own), entries, is_ranked=True)
