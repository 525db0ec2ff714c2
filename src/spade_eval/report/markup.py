"""A table as Markdown, LaTeX, terminal text or CSV. Users' text stays text in each."""

import re
from collections.abc import Iterator, Mapping, Sequence
from textwrap import fill

import pandas as pd

from spade_eval.records.atomic import PathLike, replacing
from spade_eval.report.document import Cell, Table

LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    # At the start of a row, these would be read as arguments of the line break.
    "[": "{[}",
    "*": "{*}",
}


def printable(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", printable(text))


def without_references(text: str) -> str:
    """Markdown in which a code host finds no address, mention, issue number or emoji.

    Hosts look for those after they have removed backslashes, so an invisible joiner parts them.
    """
    return re.sub(r"(?i)[@#:!%~$&](?=[\w/\\+])|www(?=\.)|\bGH(?=-\d)", r"\g<0>&#8288;", text)


def latex_text(text: str) -> str:
    # pdfLaTeX stops at letters beyond Latin-1, so they are spelt as code points.
    return "".join(
        LATEX.get(char, char)
        if ord(char) < 256 and char not in "«»ÐÞðþ"
        else f"(U+{ord(char):04X})"
        for char in printable(text)
    )


def markdown(tables: Sequence[Table]) -> str:
    def cell(one: Cell) -> str:
        text = f"**{markdown_text(one.text)}**" if one.bold else markdown_text(one.text)
        return text + (f"<sup>{one.mark}</sup>" if one.mark else "")

    parts = []
    for table in tables:
        rule = [":--" if i < table.text_columns else "--:" for i in range(len(table.header))]
        rows = [map(markdown_text, table.header), rule, *(map(cell, row) for row in table.rows)]
        parts += [markdown_text(table.caption), "\n".join(f"| {' | '.join(row)} |" for row in rows)]
        parts += map(markdown_text, table.notes)
    return "\n\n".join(parts) + "\n"


def latex(tables: Sequence[Table]) -> str:
    def cell(one: Cell) -> str:
        text = rf"\textbf{{{latex_text(one.text)}}}" if one.bold else latex_text(one.text)
        return text + (rf"\textsuperscript{{{one.mark}}}" if one.mark else "")

    def tabular(table: Table, columns: list[int]) -> Iterator[str]:
        yield from (rf"\begin{{tabular}}{{{'l' * len(columns)}}}", r"\toprule")
        yield from (" & ".join(latex_text(table.header[i]) for i in columns) + r" \\", r"\midrule")
        for row in ([whole[i] for i in columns] for whole in table.rows):
            yield "{}" + " & ".join(map(cell, row)) + r" \\"
            if any(one.detail for one in row):
                ends = (latex_text(one.detail).replace(" to ", ", ") for one in row)
                small = (rf"{{\tiny [{text}]}}" if text else "" for text in ends)
                yield r"\noalign{\vskip -2pt}" + " & ".join(small) + r" \\"
        yield from (r"\bottomrule", r"\end{tabular}")

    lines = [r"% Needs \usepackage{booktabs}"]
    for table in tables:
        has_intervals = any(one.detail for row in table.rows for one in row)
        caption = [table.caption, *["Brackets hold 95% intervals."] * has_intervals, *table.notes]
        label = re.sub(r"[^A-Za-z0-9:.-]+", "-", table.label)
        lines += [
            r"\begin{table*}",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{latex_text(' '.join(caption))}}}",
            *([rf"\label{{{label}}}"] if label else []),
            "\n\\par\\medskip\n".join(
                "\n".join(tabular(table, own)) for own in table.column_sets()
            ),
            r"\end{table*}",
        ]
    return "\n".join(lines) + "\n"


def paragraph(text: str) -> str:
    """Text for the terminal, with its further lines indented."""
    return fill(printable(text), 100, subsequent_indent="  ", break_on_hyphens=False)


def plain_text(table: Table) -> str:
    def cell(one: Cell) -> str:
        return one.text + ("*" if one.bold else " ") + one.mark

    rows = [
        list(map(printable, row)) for row in (table.header, *(map(cell, r) for r in table.rows))
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    notes = map(paragraph, table.notes)
    return "\n".join([fill(printable(table.caption), 100), "", *lines, "", *notes]).rstrip()


def _inert(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    is_formula = isinstance(value, str) and re.match(r"[\t\r]|\s*[=+\-@]", value)
    return f"'{value}" if is_formula and not re.fullmatch(r"-\d+(\.\d+)?", str(value)) else value


def write_csv(path: PathLike, frame: pd.DataFrame) -> None:
    safe = frame.rename(columns=_inert)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(_inert)
    with replacing(path) as partial:
        safe.to_csv(partial, index=False, float_format="%.10g", lineterminator="\n")


def write_by_dataset(path: PathLike, frames: Mapping[str, pd.DataFrame]) -> None:
    """One below the other, after a first column that names each one's data set."""
    write_csv(path, pd.concat(frames, names=["dataset"]).reset_index(level=0))
