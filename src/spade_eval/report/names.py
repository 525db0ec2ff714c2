"""The names of the tables and figures, for checking a folder before any work."""

FAMILIES = {
    "spade": "SPADE, beside accuracy",
    "accuracy": "accuracy",
    "serendipity": "other serendipity measures",
    "surprise": "metrics that ignore relevance",
    "spread": "diversity and coverage",
}
"""Each has a figure."""

ALWAYS_WRITTEN = (
    *(f"{name}.csv" for name in ("metrics", "tests", "breakdown", "top_hits", "notes")),
    "messages.csv",
    *(f"{name}.{kind}" for name in ("table", "all_metrics", "methods") for kind in ("md", "tex")),
    *("settings.json", "summary.md", "summary.json"),
)
"""The tables that there are whenever SPADE is scored."""
TABLE_FILES = (
    *ALWAYS_WRITTEN,
    *(f"{name}.csv" for name in ("lift", "reference_curve", "checks", "segments")),
    *("model_lift.csv", "model_curves.csv"),
    *("gate.csv", "gate_groups.csv", "matched.csv"),
    *("exposure.csv", "item_exposure.csv"),
)
WORKFLOW_TABLE_FILES = (
    *TABLE_FILES,
    *("seeds.csv", "sizes.csv", "hyperparameters.csv", "hyperparameters.md", "hyperparameters.tex"),
    *("trend.csv", "window_tests.csv", "window_gate.csv"),
)
FIGURES = (
    *(f"curves-{family}" for family in FAMILIES),
    "lift",
    "plane",
    "segments",
    "trend",
    "ndcg-vs-spade",
    "groups",
)
FORMATS = ("png", "pdf")
FIGURE_FILES = tuple(f"{name}.{kind}" for name in FIGURES for kind in FORMATS)
