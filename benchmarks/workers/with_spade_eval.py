"""This project's models."""

import sys
from typing import Any

import numpy as np
from protocol import K, serve
from scipy.sparse import csr_matrix

from spade_eval.models.build import build_model
from spade_eval.models.registry import MODELS

MODEL = build_model(1, MODELS[sys.argv[1]])


def work(name: str, train: csr_matrix, history: csr_matrix) -> tuple[np.ndarray, Any]:
    items, _ = MODEL.fit(train).recommend(history, K)
    return items, getattr(MODEL, "weights", None)


serve(work)
