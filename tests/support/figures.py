"""Looking at what a figure plots."""

from contextlib import contextmanager
from unittest.mock import patch


@contextmanager
def captured():
    """Yield the figures by file stem, in place of saving them."""
    figures = {}

    def keep(figure, path, *_):
        figures[path.name] = figure
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_name(f"{path.name}.svg").touch()

    with patch("spade_eval.report.style.save", keep):
        yield figures


def marked(axes, marker):
    """The (x, y) of every point that is drawn with this marker."""
    lines = [line for line in axes.lines if line.get_marker() == marker]
    return [point for line in lines for point in zip(*line.get_data(), strict=True)]


def segments(axes):
    """The plain lines, each as [[x, y], ...]."""
    return [line.get_xydata().tolist() for line in axes.lines if line.get_marker() == "None"]


def legend(figure):
    """The marker of each name in the legend."""
    [box] = figure.legends
    pairs = zip(box.get_texts(), box.legend_handles, strict=True)
    return {text.get_text(): handle.get_marker() for text, handle in pairs}
