"""The command rerank."""

from argparse import Namespace
from pathlib import Path

import pyarrow as pa

from spade_eval.api import reranking
from spade_eval.api.options import RerankOptions
from spade_eval.cli.inputs import given_inputs
from spade_eval.cli.scoring import given_options
from spade_eval.core.store import write_tables
from spade_eval.inputs.files import paths_among
from spade_eval.records.folder import refuse_foreign, writing
from spade_eval.runtime.errors import InputError


def rerank(arguments: Namespace) -> None:
    given = given_inputs(arguments)
    [recs, *more], _ = given.pop("recs").values(), given.pop("groups")
    if more:
        raise InputError("rerank takes one file of lists")
    out, plan = (p and Path(p).expanduser() for p in (arguments.out, arguments.save_plan))
    if out.suffix not in (".csv", ".parquet") or (plan and plan.suffix != ".json"):
        raise InputError("--out must end in .csv or .parquet, and --save-plan in .json")
    for path in filter(None, (out, plan)):
        refuse_foreign(path.parent, [path.name], paths_among(recs, arguments.plan, *given.values()))
    result = reranking.rerank(
        **given, **given_options(arguments, RerankOptions), recs=recs, plan=arguments.plan
    )
    with writing(out.parent, f"rerank/{out.name}") as stage:
        if out.suffix == ".parquet":
            write_tables(stage / out.name, [pa.table(result.lists)])
        else:
            # This file is for a program that serves it, so ids stay exactly as they are.
            result.lists.to_csv(stage / out.name, index=False)
    if plan:
        with writing(plan.parent, f"rerank/{plan.name}") as stage:
            result.plan.save(stage / plan.name)
    print(f"{result}\n\nWrote {out}{f' and {plan}' * bool(plan)}.")
