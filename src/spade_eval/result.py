"""What `evaluate` returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa

from spade_eval.analysis.summary import Summary
from spade_eval.atomic import PathLike, replacing_files_in, write_text
from spade_eval.core.store import write_tables
from spade_eval.errors import InputError
from spade_eval.metrics.scores import Scores
from spade_eval.report.document import Table
from spade_eval.report.figures import draw_figures
from spade_eval.report.html import page, table_html
from spade_eval.report.markup import plain_text
from spade_eval.report.sections import dataset_section, provenance_section
from spade_eval.report.tables import full_table, notes_frame, write_tables_of

# An earlier run in the same folder may have written these, and this one may not.
OPTIONAL_OUTPUTS = (
    "breakdown.csv",
    "top_hits.csv",
    *(
        f"figures/{n}.{kind}"
        for n in ("curves-*", "groups", "ndcg-vs-spade")
        for kind in ("png", "pdf")
    ),
)


@dataclass(frozen=True, repr=False)
class Result:
    summary: Summary
    scores: Mapping[str, Scores]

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
        summary, target = self.summary, Path(folder)
        if (target / "tables" / "settings.json").exists():
            raise InputError(f"{target} holds the workflow's report; choose another folder")
        with replacing_files_in(target) as stage:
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
            (stage / "seeds.csv").unlink()
            earlier = [path for pattern in OPTIONAL_OUTPUTS for path in target.glob(pattern)]
            stale = [path for path in earlier if not (stage / path.relative_to(target)).exists()]
            ours = (target / "settings.json").exists()
        for path in stale if ours else ():
            path.unlink()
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
