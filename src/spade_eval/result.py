"""What `evaluate` returns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa

from spade_eval.analysis.summary import Summary
from spade_eval.atomic import PathLike, write_text
from spade_eval.core.store import write_tables
from spade_eval.errors import InputError
from spade_eval.metrics.scores import Scores
from spade_eval.outputs.records import refuse_foreign, writing
from spade_eval.report.document import Table
from spade_eval.report.figures import FIGURE_FILES, draw_figures
from spade_eval.report.html import page, table_html
from spade_eval.report.markup import plain_text
from spade_eval.report.sections import dataset_section, provenance_section
from spade_eval.report.tables import TABLE_FILES, full_table, notes_frame, write_tables_of

SCORE_FILES = (*TABLE_FILES, "per_user.parquet", "report.html")
SCORE_FILES += tuple(f"figures/{name}" for name in FIGURE_FILES)


@dataclass(frozen=True, repr=False)
class Result:
    summary: Summary
    scores: Mapping[str, Scores]
    sources: Sequence[Path] = ()
    """The files that were read, which `save` never overwrites."""

    @property
    def metrics(self) -> pd.DataFrame:
        """algorithm, metric, k, value, ci_low, ci_high, n_users."""
        return self.summary.comparison.metrics

    @property
    def tests(self) -> pd.DataFrame:
        """Paired t-tests between the algorithms, with Holm's correction."""
        return self.summary.comparison.tests

    @property
    def per_user(self) -> pd.DataFrame:
        """algorithm, user, k and a column per metric; NaN where a user has no value."""
        return pa.concat_tables(self._per_user_tables()).to_pandas()

    @property
    def notes(self) -> list[str]:
        """What was dropped, repaired or not computed."""
        return list(notes_frame(self.summary).note)

    def value(self, algorithm: str, metric: str, k: int | None = None) -> float:
        k = k or self.summary.k
        if estimate := self.summary.comparison.estimate(algorithm, metric, k):
            return estimate.value
        reason = self.summary.comparison.not_computed.get(metric, {}).get(algorithm)
        raise InputError(
            f"there is no {metric}@{k} for {algorithm}" + (f": {reason}" if reason else "")
        )

    def save(self, folder: PathLike) -> Path:
        """Write tables, per-user values, figures and report.html, all or none. Returns the last."""
        summary, target = self.summary, Path(folder).expanduser()
        if (target / "tables" / "settings.json").exists():
            raise InputError(f"{target} holds the workflow's report; choose another folder")
        refuse_foreign(target, SCORE_FILES, self.sources)
        with writing(target, "score", superseded=SCORE_FILES) as stage:
            write_tables_of(stage, [summary], named=False)
            write_tables(stage / "per_user.parquet", self._per_user_tables(), summary.settings)
            sections = [
                dataset_section(summary, draw_figures(stage / "figures", summary)),
                provenance_section([summary], summary.settings),
            ]
            notes = [
                "The notes below say how the input was read, and what was dropped or repaired."
            ]
            write_text(
                stage / "report.html",
                page("Serendipity report", sections, notes * bool(summary.notes)),
            )
        return target / "report.html"

    def _per_user_tables(self) -> Iterator[pa.Table]:
        computed = {metric for scores in self.scores.values() for metric in scores.per_user}
        for name, scores in self.scores.items():
            table = scores.table()
            columns = {
                metric: table[metric]
                if metric in scores.per_user
                else pa.nulls(len(table), pa.float64())
                for metric in scores.info
                if metric in computed
            }
            names = pa.repeat(name, len(table))
            yield pa.table({"algorithm": names, "user": table["user"], "k": table["k"], **columns})

    def _table(self, best: str) -> Table:
        table = full_table(self.summary, best)
        table.notes.extend(f"Note: {note}." for note in self.summary.notes)
        return table

    def __repr__(self) -> str:
        return plain_text(self._table("A star"))

    def _repr_html_(self) -> str:
        return table_html(self._table("Bold"))
