"""What stands in for the user's own model, of which only the scores are known."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from milviz.data.bags import Bags
from milviz.data.labels import checked_labels
from milviz.data.large import shortlist, shortlist_size
from milviz.models.base import BagEstimator, SharedArguments


@dataclass(kw_only=True, eq=False, repr=False)
class GivenScores(SharedArguments, BagEstimator):
    """Its own arguments say how to read the scores. The shared ones serve maps and graphs."""

    TITLE, DESCRIPTION = "Your model", "Bag and attention scores from a table of yours."

    score_column: str | None = None
    threshold: float | None = None
    id_column: str | None = None

    def fit(self, bags: Bags, notes: tuple[str, ...] = ()) -> Self:
        labels = checked_labels(bags, None)
        self.space_ = self._space(shortlist(bags, shortlist_size(bags)), labels)
        self.classes_, self.n_features_in_ = np.unique(labels), bags.n_features
        self.extent_, self.notes_ = None, notes
        return self
