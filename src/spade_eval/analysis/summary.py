"""All that tables, figures and the report say about one data set, and its stored form."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pyarrow as pa

from spade_eval.analysis.comparison import Comparison
from spade_eval.atomic import PathLike, replacing_files_in, write_json
from spade_eval.core.store import read_table, write_tables
from spade_eval.metrics.scores import MetricInfo

TOP_HITS = 5
_PLAIN = ("name", "label", "k", "settings", "notes", "inputs", "versions")


@dataclass(frozen=True)
class Summary:
    name: str
    label: str
    k: int
    """The cutoff of the tables."""
    comparison: Comparison
    settings: dict[str, str]
    """What is recorded beside the results: SPADE's options and the primitive model."""
    notes: list[str]
    breakdown: pd.DataFrame = field(default_factory=pd.DataFrame)
    top_hits: pd.DataFrame = field(default_factory=pd.DataFrame)
    sizes: pd.DataFrame = field(default_factory=pd.DataFrame)
    inputs: dict[str, str] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)


def across_seeds(
    breakdowns: Sequence[pd.DataFrame], hits: Sequence[pd.DataFrame]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The mean breakdown, and each algorithm's farthest hits in any seed."""
    groups = pd.concat(breakdowns).groupby(["by", "group", "algorithm"], sort=False)
    every = pd.concat(hits).sort_values("distance", ascending=False, kind="stable")
    top = every.drop_duplicates(["algorithm", "user", "item"]).groupby("algorithm").head(TOP_HITS)
    return groups.mean().reset_index(), top.reset_index(drop=True)


def write_frame(path: PathLike, frame: pd.DataFrame, details: object = None) -> None:
    write_tables(path, [pa.Table.from_pandas(frame, preserve_index=False)], details)


def read_frame(path: PathLike) -> pd.DataFrame:
    return read_table(path).to_pandas()


def write_summary(folder: PathLike, summary: Summary) -> None:
    comparison = summary.comparison
    with replacing_files_in(folder) as stage:
        for name, value in (vars(summary) | vars(comparison)).items():
            if isinstance(value, pd.DataFrame):
                write_frame(stage / f"{name}.parquet", value)
        plain = {name: getattr(summary, name) for name in _PLAIN} | {
            "algorithms": comparison.algorithms,
            "info": {name: vars(info) for name, info in comparison.info.items()},
            "not_computed": comparison.not_computed,
        }
        write_json(stage / "summary.json", plain)


def read_summary(folder: PathLike) -> Summary:
    plain = json.loads(Path(folder, "summary.json").read_text(encoding="utf-8"))
    frames = {path.stem: read_frame(path) for path in Path(folder).glob("*.parquet")}
    comparison = Comparison(
        plain["algorithms"],
        {name: MetricInfo(**info) for name, info in plain["info"].items()},
        frames.pop("metrics"),
        frames.pop("seeds"),
        frames.pop("tests"),
        plain["not_computed"],
    )
    return Summary(comparison=comparison, **{name: plain[name] for name in _PLAIN}, **frames)
