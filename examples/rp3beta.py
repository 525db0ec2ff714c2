"""A plug-in model. docs/plug-ins.md shows how to name it in a config."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix, diags

from spade_eval.models.base import Model


@dataclass
class RP3beta(Model):
    """A random walk from item to user to item, with popular targets damped (Paudel et al. 2016)."""

    alpha: float = 1.0
    """The power of each step's probability."""
    beta: float = 0.5
    """The power of the popularity that a target's score is divided by."""
    positive_only = True

    def learn(self, train: csr_matrix) -> None:
        per_user, per_item = (np.maximum(train.getnnz(axis), 1.0) for axis in (1, 0))
        self.to_users = csr_matrix(diags(per_item**-self.alpha) @ train.T)
        self.to_items = diags(per_user**-self.alpha) @ train @ diags(per_item**-self.beta)

    def score(self, history: csr_matrix) -> np.ndarray:
        return (history @ self.to_users @ self.to_items).toarray()
