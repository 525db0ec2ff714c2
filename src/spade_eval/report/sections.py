"""The report: what is open on its first screen, and what is folded."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from spade_eval.analysis.summary import Summary
from spade_eval.report import tables
from spade_eval.report.backtest import window_tables
from spade_eval.report.document import Block, Picture, Section, Table, Topic, cells
from spade_eval.report.examples import example_blocks
from spade_eval.report.findings import findings
from spade_eval.report.gate import group_changes_table
from spade_eval.report.html import page
from spade_eval.report.matched import matched_blocks
from spade_eval.report.opening import opening_of
from spade_eval.runtime.errors import counted

WHAT_SPADE_IS = (
    "SPADE places every item that a user could be shown by how popular it is and how similar it is "
    "to their history; the items that no other beats on both form the front of obvious "
    "recommendations. A user's SPADE is the {} distance of their hits from that front, "
    "and 0 without a hit. Any model can raise its "
    "SPADE by withholding obvious items, so the model lift re-ranks a model and a reference in "
    "that same way, and divides their SPADE at the same accuracy."
)


def report_page(
    title: str,
    summaries: Sequence[Summary],
    illustrations: Sequence[Sequence[Block]],
    *,
    lead: Section | None = None,
    folded: Sequence[Section] = (),
    warnings: Sequence[str] = (),
) -> str:
    """The whole report on one or several data sets, as HTML.

    illustrations: for each summary, what `draw_figures` returned, and any further blocks.
    lead: opens the page, and its findings come first.
    folded: further sections, which show their findings when they are opened.
    warnings: about the run as a whole.
    """
    shown, details = [lead] if lead else [], []
    explanation: list[Block] = []
    for summary, blocks in zip(summaries, illustrations, strict=True):
        drawn: dict[Topic, list[Block]] = {}
        for block in blocks:
            topic = block.topic if isinstance(block, Picture) else "examples"
            drawn.setdefault(topic, []).append(block)
        overview = [*drawn.get("lift", []), tables.short_table(summary)]
        shown.append(Section(summary.label, overview, side_by_side="lift" in drawn))
        if "trend" in drawn:
            shown.append(Section(f"{summary.label} over time", drawn["trend"]))
        if "spade" in summary.comparison.info and not explanation:
            how = "summed" if summary.about.options.aggregate == "sum" else "mean"
            explanation = [WHAT_SPADE_IS.format(how), *drawn.pop("plane", [])]
        own = _details(summary, drawn)
        if len(summaries) > 1 or lead:
            own[0] = replace(own[0], findings=findings(summary))
            own = [replace(one, title=f"{summary.label}: {one.title.lower()}") for one in own]
        details += own
    shown += [Section("What SPADE measures", explanation)] if explanation else []
    return page(title, shown, [*details, *folded], opening_of(summaries, lead, warnings))


def _details(summary: Summary, drawn: Mapping[Topic, list[Block]]) -> list[Section]:
    parts: dict[str, list[Block]] = {
        "All metrics and tests": [tables.paper_table(summary), tables.full_table(summary)]
    }
    if summary.windows:
        parts["Window by window"] = [*window_tables(summary)]
    parts["Pairs at the same accuracy"] = matched_blocks(summary)
    if summary.examples:
        parts["Users side by side"] = example_blocks(summary, summary.examples)
    if not summary.segments.empty:
        changes = [group_changes_table(summary, summary.gate, 60)] if summary.gate else []
        parts["By group"] = [*changes, *drawn.get("segments", []), tables.segments_table(summary)]
    parts["Every cutoff"] = drawn.get("curves", [])
    if not summary.breakdown.empty:
        parts["Where the score comes from"] = [
            *drawn.get("sources", []),
            *(tables.factor_table(summary, by) for by in ("all", *tables.THIRDS)),
        ]
    examples = [] if summary.top_hits.empty else [tables.top_hits_table(summary)]
    seed = tables.in_seed(summary)
    plane = [] if summary.plane is None else [tables.plane_table(summary.plane, 10, seed)]
    parts["The farthest hits"] = [
        *examples,
        *drawn.get("plane", []),
        *plane,
        *drawn.get("examples", []),
    ]
    if not summary.hyperparameters.empty:
        parts["Hyperparameters"] = [tables.hyperparameter_table(summary)]
    data: list[Block] = [] if summary.sizes.empty else [tables.sizes_table(summary)]
    if summary.notes:
        rows = [cells(note) for note in summary.notes]
        data.append(Table("What was dropped or repaired.", ["Note"], rows))
    count = f" ({counted(len(summary.notes), 'note')})" if summary.notes else ""
    parts[f"How the data were read{count}"] = data
    return [Section(title, blocks) for title, blocks in parts.items() if blocks]


def provenance_section(summaries: Sequence[Summary], settings: Mapping[str, object]) -> Section:
    inputs = [cells(*entry) for summary in summaries for entry in summary.about.inputs.items()]
    versions = sorted({entry for summary in summaries for entry in summary.about.versions.items()})
    blocks: list[Block] = [
        Table("Resolved settings.", ["Key", "Value"], [cells(*e) for e in _flat(settings)], 2),
        Table(
            "Packages that computed the results.",
            ["Package", "Version"],
            [cells(*v) for v in versions],
            2,
        ),
    ]
    if inputs:
        blocks.insert(1, Table("Input files.", ["File", "sha256"], inputs, 2))
    return Section("Provenance", blocks)


def _flat(settings: Mapping[str, object], prefix: str = "") -> list[tuple[str, str]]:
    entries = []
    for key, value in settings.items():
        if isinstance(value, Mapping):
            entries += _flat(value, f"{prefix}{key}.")
        elif value is not None and value != []:
            entries.append((prefix + key, str(value)))
    return entries
