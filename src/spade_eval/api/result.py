"""What `evaluate` returns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from matplotlib.axes import Axes

from spade_eval.analysis.summary import LIFT, LIFTS, PASS, Summary
from spade_eval.core.store import write_tables
from spade_eval.metrics.scores import Scores
from spade_eval.records.atomic import PathLike, write_text
from spade_eval.records.folder import refuse_foreign, writing
from spade_eval.report.ci import results_json, summary_markdown
from spade_eval.report.figures import draw_figures
from spade_eval.report.files import write_tables_of
from spade_eval.report.findings import messages_of
from spade_eval.report.html import notebook_html
from spade_eval.report.lift_figure import lift_on
from spade_eval.report.markup import latex
from spade_eval.report.names import FIGURE_FILES, TABLE_FILES
from spade_eval.report.publication import chosen_table
from spade_eval.report.sections import provenance_section, report_page
from spade_eval.report.tables import full_table, notes_of
from spade_eval.report.terminal import results_text, verdicts_text
from spade_eval.runtime.errors import InputError
from spade_eval.runtime.messages import notable
from spade_eval.runtime.progress import step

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
        return list(map(str, notes_of(self.summary)))

    @property
    def lift(self) -> pd.DataFrame:
        """Each algorithm's ndcg, spade, reference_spade, spade_lift, its interval and verdict."""
        return self.summary.lift

    @property
    def model_lift(self) -> pd.DataFrame:
        """algorithm, model_lift, ci_low, ci_high, verdict and more, for lists deep enough."""
        return self.summary.model_lift

    @property
    def matched(self) -> pd.DataFrame:
        """a, b, metric, ndcg, ratio, ci_low, ci_high, significant: a's curve over b's at that NDCG.

        There is a row for each ordered pair of methods, and of models that have a `model_lift`.
        """
        return self.summary.matched

    @property
    def segments(self) -> pd.DataFrame:
        """group, algorithm, metric, value, ci_low, ci_high, n_users; empty without `groups`."""
        return self.summary.segments

    @property
    def gate(self) -> pd.DataFrame:
        """Each candidate's change in each gated metric, with its interval; empty without `gate`."""
        return self.summary.gate.tests if self.summary.gate else pd.DataFrame()

    @property
    def exposure(self) -> pd.DataFrame:
        """algorithm, baseline, metric, value, baseline_value, change; empty without `gate`.

        The metrics are top_k_differs, the coverages, long_tail_share and average_popularity.
        """
        return self.summary.exposure

    @property
    def item_exposure(self) -> pd.DataFrame:
        """The same for each item, with its title: the share of the test users who are shown it."""
        return self.summary.item_exposure

    @property
    def verdicts(self) -> dict[str, str]:
        """The gate's verdict on each candidate: pass, fail or inconclusive."""
        if self.summary.gate is None:
            raise InputError("there is no gate to pass; name the lists to beat with gate=NAME")
        return {name: own.verdict for name, own in self.summary.gate.decisions.items()}

    @property
    def passed(self) -> bool:
        """Whether every candidate passes the gate. An inconclusive one does not."""
        return set(self.verdicts.values()) == {PASS}

    @property
    def warnings(self) -> list[str]:
        """Signs of a broken or misleading experiment. Read these first."""
        return list(map(str, self.summary.warnings))

    @property
    def findings(self) -> list[str]:
        """What to conclude, in plain statements. Those of the gate come first."""
        return [one["text"] for one in self.messages if one["kind"] == "finding"]

    @property
    def messages(self) -> list[dict[str, Any]]:
        """The warnings, findings and notes, each with its kind, code, text and values."""
        return messages_of(self.summary)

    def to_json(self) -> str:
        """summary.json: the results at the table's K, the verdict, the codes and the checksums."""
        return results_json(self.summary)

    def to_text(self, verbose: bool = False) -> str:
        """What `score` prints. `verbose` adds every metric, table and note."""
        parts = results_text(self.summary, verbose), verdicts_text([self.summary])
        return "\n\n".join(parts).rstrip()

    def to_markdown(self) -> str:
        """summary.md: the verdict and a short table, for a pull request."""
        return summary_markdown([self.summary])

    def to_latex(
        self, metrics: str | Sequence[str] | None = None, k: int | Sequence[int] | None = None
    ) -> str:
        """A booktabs table of each metric at each k. By default, table.tex's at the table's K."""
        return latex([chosen_table(self.summary, metrics, k)])

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the reference curve and the models on these axes, or in a new pyplot figure."""
        if self.lift.empty:
            raise InputError("there is no reference curve to draw, as the lift was not measured")
        if ax is None:
            from matplotlib import pyplot  # only now, since it looks for a screen

            ax = pyplot.subplots()[1]
        lift_on(ax, self.summary)
        return ax

    def value(self, algorithm: str, metric: str, k: int | None = None) -> float:
        """One metric's value, by default at the table's K."""
        k = k or self.summary.k
        lift = self.lift if metric == LIFT else self.model_lift
        if metric in LIFTS and k == self.summary.k and algorithm in list(lift.get("algorithm", [])):
            return float(lift.set_index("algorithm")[metric][algorithm])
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
        with writing(target, "score", superseded=SCORE_FILES) as stage, step("writing the report"):
            write_tables_of(stage, [summary], named=False)
            write_tables(stage / "per_user.parquet", self._per_user_tables(), summary.settings)
            pictures = draw_figures(stage / "figures", summary)
            provenance = provenance_section([summary], summary.settings)
            page = report_page("SPADE report", [summary], [pictures], folded=[provenance])
            write_text(stage / "report.html", page)
        return target / "report.html"

    def _per_user_tables(self) -> Iterator[pa.Table]:
        computed = {metric for scores in self.scores.values() for metric in scores.per_user}
        for name, scores in self.scores.items():
            for table in scores.tables():
                nothing = pa.nulls(len(table), pa.float64())
                columns = {
                    metric: table[metric] if metric in scores.per_user else nothing
                    for metric in scores.info
                    if metric in computed
                }
                keys = {"user": table["user"], "k": table["k"]}
                yield pa.table({"algorithm": pa.repeat(name, len(table)), **keys, **columns})

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        table = full_table(self.summary)
        table.notes.extend(f"Note: {note}." for note in notable(self.summary.notes))
        return notebook_html(self.warnings, table, self.findings)
