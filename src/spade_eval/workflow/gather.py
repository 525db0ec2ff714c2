"""Putting the files of several seeds and algorithms together."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from spade_eval.analysis.summary import read_frame
from spade_eval.atomic import PathLike
from spade_eval.metrics.scores import Scores, read_scores


def in_groups(paths: Sequence[str], names: Sequence[str]) -> dict[str, list[str]]:
    """Cut paths that `expand` made, with `names` as its outer loop, into one list per name."""
    size = len(paths) // max(len(names), 1)
    return {name: list(paths[i * size : (i + 1) * size]) for i, name in enumerate(names)}


def read_runs(paths: Mapping[str, Sequence[PathLike]]) -> dict[str, list[Scores]]:
    return {name: [read_scores(path) for path in own] for name, own in paths.items()}


def read_variants(folders: Sequence[PathLike]) -> dict[str, list[Scores]]:
    """One folder per seed, with the scores of each variant in `<number> <name>.parquet`."""
    files = sorted(path.name for path in Path(folders[0]).glob("*.parquet"))
    return read_runs(
        {Path(file).stem.partition(" ")[2]: [Path(f, file) for f in folders] for file in files}
    )


def read_frames(paths: Sequence[PathLike]) -> pd.DataFrame:
    return pd.concat([read_frame(path) for path in paths], ignore_index=True)


def notes_by_seed(notes: Mapping[int, Sequence[str]]) -> list[str]:
    """Each note once, with its seeds unless it holds for all of them."""
    seeds_of: dict[str, list[str]] = {}
    for seed, own in notes.items():
        for note in dict.fromkeys(own):
            seeds_of.setdefault(note, []).append(str(seed))
    return [
        note if len(seeds) == len(notes) else f"{note} (seed {', '.join(seeds)})"
        for note, seeds in seeds_of.items()
    ]
