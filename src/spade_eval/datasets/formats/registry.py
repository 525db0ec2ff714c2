"""Data formats by name. They are named as text, so that reading one depends on no other."""

FORMATS = {
    "citeulike": "spade_eval.datasets.formats.citeulike",
    "mind": "spade_eval.datasets.formats.mind",
    "movielens-dat": "spade_eval.datasets.formats.movielens_dat",
    "movielens-csv": "spade_eval.datasets.formats.movielens_csv",
    "netflix": "spade_eval.datasets.formats.netflix",
    "generated": "spade_eval.datasets.formats.generated",
    "log": "spade_eval.datasets.formats.log",
    "split": "spade_eval.datasets.formats.ready_split",
}
