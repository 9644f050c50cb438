"""A fitted Gaussian SVM, as the rows that it rests on."""

from typing import NamedTuple

import numpy as np
from sklearn.svm import SVC

from milviz._utils.arrays import Array, Matrix, gaussian_kernel, row_blocks


class SupportVectors(NamedTuple):
    rows: Matrix
    gamma: float
    coef: Array
    intercept: float

    @classmethod
    def of(cls, svm: SVC, rows: Matrix, gamma: float) -> "SupportVectors":
        return cls(rows[svm.support_], gamma, svm.dual_coef_[0], svm.intercept_[0])

    def margins(self, rows: Matrix) -> Array:
        blocks = row_blocks(rows.shape[0], len(self.coef))
        sums = [gaussian_kernel(rows[b], self.rows, self.gamma) @ self.coef for b in blocks]
        return np.concatenate(sums) + self.intercept
