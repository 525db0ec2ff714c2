"""Handing our dataclasses from job to job, as a zip of JSON, frames and arrays."""

import io
import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from zipfile import ZipFile, ZipInfo

import numpy as np
import pandas as pd
import pyarrow as pa

from spade_eval.records.atomic import PathLike
from spade_eval.runtime.messages import restore_message, tag_messages

_INDEX = "spade_eval.json"


def write_object(path: PathLike, content: object) -> None:
    """Keys must be text, and tuples come back as lists."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with ZipFile(path, "w") as archive:

        def stored(value: Any) -> object:
            kind = type(value)
            if is_dataclass(kind):
                own = {field.name: getattr(value, field.name) for field in fields(kind)}
                return {"@class": f"{kind.__module__}:{kind.__name__}", **tag_messages(own)}
            if isinstance(value, np.generic):
                return value.item()
            if isinstance(value, pa.Array):
                return {"@ids": value.to_pylist()}
            is_frame = isinstance(value, pd.DataFrame)
            name = f"{len(archive.namelist())}.{'parquet' if is_frame else 'npy'}"
            with archive.open(ZipInfo(name), "w", force_zip64=True) as member:
                if is_frame:
                    member.write(value.to_parquet(index=False))
                else:
                    np.save(member, value, allow_pickle=False)
            return {"@member": name}

        archive.writestr(ZipInfo(_INDEX), json.dumps(tag_messages(content), default=stored))


def read_object(path: PathLike) -> Any:
    with ZipFile(path) as archive:

        def restored(entry: dict[str, Any]) -> object:
            if name := entry.get("@member"):
                member = io.BytesIO(archive.read(name))
                return pd.read_parquet(member) if name.endswith("parquet") else np.load(member)
            if "@ids" in entry:
                return pa.array(entry["@ids"], pa.string())
            if name := entry.pop("@class", None):
                # A results folder may come from someone else, and must not call just anything.
                kind = resolve_name(name) if name.startswith("spade_eval.") else None
                if not (isinstance(kind, type) and is_dataclass(kind)):
                    raise ValueError(f"{path} names {name}, which is none of our types")
                return kind(**entry)
            return restore_message(entry)

        return json.loads(archive.read(_INDEX), object_hook=restored)
