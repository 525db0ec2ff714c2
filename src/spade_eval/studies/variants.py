"""A study's scores for one seed: a folder with one file per variant."""

from collections.abc import Mapping

from spade_eval.atomic import PathLike, replacing_files_in, write_json
from spade_eval.metrics.scores import Scores, write_scores


def write_variants(folder: PathLike, variants: Mapping[str, Scores], about: object = None) -> None:
    with replacing_files_in(folder) as stage:
        for number, (name, scores) in enumerate(variants.items()):
            write_scores(stage / f"{number:03} {name}.parquet", scores)
        write_json(stage / "about.json", about)
