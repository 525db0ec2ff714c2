"""Data formats by name. They are named as text, so that reading one depends on no other."""

FORMATS = {
    "citeulike": "spade_eval.data.formats.citeulike",
    "mind": "spade_eval.data.formats.mind",
    "movielens-dat": "spade_eval.data.formats.movielens_dat",
    "movielens-csv": "spade_eval.data.formats.movielens_csv",
    "netflix": "spade_eval.data.formats.netflix",
    "generated": "spade_eval.data.formats.generated",
    "log": "spade_eval.data.formats.log",
    "split": "spade_eval.data.formats.ready_split",
}
