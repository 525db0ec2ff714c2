"""Models by name. They are named as text, so that fitting one does not depend on the others."""

MODELS = {
    "ease": "spade_eval.models.ease:EASE",
    "slim": "spade_eval.models.slim:SLIM",
    "itemknn": "spade_eval.models.itemknn:ItemKNN",
    "popularity": "spade_eval.models.popularity:Popularity",
    "random": "spade_eval.models.random:Random",
    "als": "spade_eval.models.als:ALS",
    "userknn": "spade_eval.models.userknn:UserKNN",
}
