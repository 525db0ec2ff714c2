"""What re-ranking gained and cost."""

import pandas as pd

from spade_eval.analysis.reranking_plan import RerankingPlan
from spade_eval.report.document import Table, cells, listing
from spade_eval.report.gate import interval_text, percent
from spade_eval.runtime.messages import Message


def reranking_table(changes: pd.DataFrame, k: int) -> Table:
    rows = [
        cells(r.metric, r.before, r.after, percent(r.change), interval_text(r) or "n/a")
        for r in changes.itertuples()
    ]
    caption = f"Re-ranking, measured on {changes.n_users.max():,} test users at K = {k}."
    return Table(caption, ["Metric", "Before", "After", "Change", "95% interval"], rows)


def reranking_findings(
    changes: pd.DataFrame, plan: RerankingPlan, max_ndcg_loss: float | None
) -> list[Message]:
    found = []
    if plan.settings is None:
        text = (
            "This plan is from an earlier version, which did not save its settings. If it was "
            "learnt with a threshold, give the same one, or NDCG can fall far more than you "
            "allowed. It is best to learn the plan again."
        )
        found.append(Message("plan-without-settings", text))
    if plan.price is None:
        text = "No re-ranking was found within that loss, so the plan keeps each list's order."
        found.append(Message("no-reranking-found", text))
    if changes.empty:
        text = "Without test items, the gain and the cost were not measured."
        return [*found, Message("reranking-not-measured", text)]
    rows = changes.set_index("metric")
    shown = {
        r.metric: f"{percent(r.change)} ({interval_text(r) or 'no interval'})"
        for r in changes.itertuples()
    }
    text = f"SPADE changes by {shown['spade']}, and NDCG by {shown['ndcg']}."
    found.append(Message("reranking-change", text, **rows.change[["spade", "ndcg"]]))
    if max_ndcg_loss is not None and rows.change["ndcg"] < -max_ndcg_loss:
        text = (
            f"That loss is above the {100 * max_ndcg_loss:g}% that you allowed. The plan kept "
            "to the limit on other users, which chance or newer data can upset; ask for less to be "
            "sure."
        )
        found.append(Message("loss-above-limit", text, limit=max_ndcg_loss))
    others = rows[rows.index.str.startswith("serendipity")]
    rising, falling = (
        list(others.index[flags]) for flags in (others.ci_low > 0, others.ci_high < 0)
    )
    text = (
        f"Of the other serendipities, {listing(rising)} {'rise' if rising[1:] else 'rises'} too."
        if rising
        else "None of the other serendipities is shown to rise: the gain is SPADE's alone."
    )
    if falling:
        text += f" A fall is shown in {listing(falling)}."
    return [*found, Message("other-serendipities", text, rising=rising, falling=falling)]
