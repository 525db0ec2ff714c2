"""Twelve models and forty groups, with names that are long, alike, or in other scripts."""

import numpy as np
import pandas as pd

from spade_eval.core.lists import Lists
from support import generated

LONG = "two_tower_transformer_with_hard_negatives_2026_09_lr_0.00{}_final"
MODELS = [
    *("production", "ease", "itemknn", "深度兴趣网络", "नया मॉडल", "نموذج التوصية الجديد"),
    *("<img src=x> & $x^{", *(LONG.format(number) for number in range(1, 6))),
]
GROUPS = [
    *(
        "华东地区新用户",
        "उत्तर भारत के नए और लौटने वाले ग्राहक",
        "عملاء الشرق الأوسط",
        "</text><b>new</b>",
    ),
    *(f"Returning customers of the northern region, week {week}" for week in range(1, 13)),
    *(f"store {number}" for number in range(24)),
]
TITLES = ("千与千寻 第{}部", "ألف ليلة وليلة {}", "The Long Way to a Small, Angry Planet, part {}")


def given():
    """Arguments of `evaluate`. Each model picks from EASE's lists with more noise than the last."""
    split, rng = generated.split(), np.random.default_rng(0)
    deep, recs = generated.lists("ease", 100).items, {}
    for number, name in enumerate(MODELS):
        order = np.argsort(np.log1p(np.arange(100)) + rng.normal(0, number / 6, deep.shape))
        recs[name] = generated.frame_of(Lists(np.take_along_axis(deep, order[:, :30], 1)))
    users, items = split.users.to_pylist(), split.items.to_pylist()
    titles = [TITLES[number % 3].format(item) for number, item in enumerate(items)]
    return generated.frames() | {
        "recs": recs,
        "groups": pd.DataFrame({"user": users, "group": np.resize(GROUPS, len(users))}),
        "titles": pd.DataFrame({"item": items, "title": titles}),
    }
