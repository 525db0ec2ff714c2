"""Imports run one way, and a seed's split never changes."""

import hashlib

from support.build import as_sets, pairs

from spade_eval.datasets.prepare import WHOLE, split_for_seed
from spade_eval.workflow.code import PACKAGE, imports_of

LAYERS = [
    *("runtime", "records", "core", "inputs", "datasets", "metrics", "models", "analysis"),
    *("report", "paper", "studies", "api", "workflow", "cli", "__init__", "__main__"),
]


def test_no_module_imports_from_a_later_layer():
    wrong = []
    for path in PACKAGE.rglob("*.py"):
        own = LAYERS.index(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
        for module in imports_of(path):
            package, layer, *_ = *module.split("."), ""
            if package == "snakemake" or (package == "spade_eval" and layer in LAYERS[own + 1 :]):
                wrong.append((path.name, module))
    assert wrong == []


def test_a_seed_gives_the_split_of_format_1():
    log = {f"u{n}": [f"i{(n * step) % 37}" for step in range(n % 11 + 1)] for n in range(200)}
    digests = []
    for seed, max_users in ((1, None), (2, None), (5, 60)):
        parts, _ = split_for_seed({WHOLE: pairs(log).distinct()}, seed, max_users)
        rows = [sorted((u, sorted(own)) for u, own in as_sets(p).items()) for p in parts.values()]
        digests.append(hashlib.sha256(repr(rows).encode()).hexdigest()[:12])
    assert digests == ["beee5fe29c57", "5f8e69130826", "86311d3c95db"]
