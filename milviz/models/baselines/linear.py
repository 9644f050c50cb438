"""A linear score of instances, with the bags pooled before it or after it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import Ridge

from milviz._utils.arrays import Array, Matrix, column_variances
from milviz.data.bags import Bags
from milviz.data.outcomes import are_values
from milviz.models.baselines.pooling import bag_maxima, bag_means
from milviz.models.baselines.tuned import Grid, TunedBaseline


class Linear(NamedTuple):
    coef: Array
    intercept: float
    sharpness: float = 0.0

    def __call__(self, rows: Matrix) -> Array:
        return rows @ self.coef + self.intercept


class LogLossBaseline(TunedBaseline):
    """Its margins are log-odds, and tuning judges them as such.

    For an outcome, half the squared error takes the place of the log loss.
    """

    REGRESSES = True

    def _judge(self, margins: Array, targets: Array) -> tuple[float, float]:
        return mean_loss(margins, targets)[0], 0.0


class MeanLogistic(LogLossBaseline):
    """Minimises Σ log(1 + exp(−y(w·x + b))) + ‖w‖² / 2C, where x is a bag's mean.

    γ is how far the columns are standardised: each is divided by its deviation to that power.
    """

    TITLE, DESCRIPTION = "Mean-pooled logistic", "Logistic regression on each feature's mean."
    GAMMAS = (0.0, 0.5, 1.0)
    COSTS = (0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 1e3, 1e4)
    _pooled = staticmethod(bag_means)

    def _fits(self, bags: Bags, targets: Array, gammas: Grid, costs: Grid) -> Iterator[Linear]:
        rows = self._pooled(bags)
        for power in gammas:
            yield from _path(rows, np.arange(len(bags) + 1), targets, power, 0.0, costs)

    def _margins(self, terms: tuple, bags: Bags) -> Array:
        return Linear(*terms)(self._pooled(bags))


class MaxLogistic(MeanLogistic):
    TITLE, DESCRIPTION = "Max-pooled logistic", "Logistic regression on each feature's maximum."
    _pooled = staticmethod(bag_maxima)


class SoftmaxPooling(LogLossBaseline):
    """The same loss, on a bag's Σ softmax(γs)·s over its instances' scores s = w·x + b.

    At γ = 0 that is their mean, and as γ grows it nears their maximum.
    """

    TITLE, DESCRIPTION = "Softmax pooling", "A linear score of instances, pooled by a softmax."
    GAMMAS = (0.25, 1.0, 4.0)
    COSTS = (0.3, 3.0, 30.0, 300.0, 3e3)
    MAX_TUNING_INSTANCES = 25_000

    def _fits(self, bags: Bags, targets: Array, gammas: Grid, costs: Grid) -> Iterator[Linear]:
        for sharpness in gammas:
            path = [cost for cost in self.COSTS if cost <= max(costs)]  # the loss is not convex
            fits = _path(bags.instances, bags.offsets, targets, 0.0, sharpness, path)
            yield from (fit for fit, cost in zip(fits, path, strict=True) if cost in costs)

    def _margins(self, terms: tuple, bags: Bags) -> Array:
        line = Linear(*terms)
        return softmax_pool(line(bags.instances), bags.offsets, line.sharpness)[0]


def mean_loss(margins: Array, targets: Array) -> tuple[float, Array]:
    """The log loss of flags, or half the squared error of an outcome; and its gradient."""
    if are_values(targets):
        errors = margins - targets.astype(margins.dtype)
        return float((errors**2).mean()) / 2, errors / len(margins)
    loss = np.logaddexp(0, np.where(targets, -margins, margins)).mean()
    return float(loss), (expit(margins) - targets) / len(margins)


def softmax_in_bags(values: Array, offsets: Array) -> Array:
    starts, sizes = offsets[:-1], np.diff(offsets)
    powers = np.exp(values - np.repeat(np.maximum.reduceat(values, starts), sizes))
    return powers / np.repeat(np.add.reduceat(powers, starts), sizes)


def softmax_pool(scores: Array, offsets: Array, sharpness: float) -> tuple[Array, Array]:
    """Each bag's pooled score, and its derivative by each of its instances' scores."""
    shares = softmax_in_bags(sharpness * scores, offsets)
    pooled = np.add.reduceat(shares * scores, offsets[:-1])
    return pooled, shares * (1 + sharpness * (scores - np.repeat(pooled, np.diff(offsets))))


def objective(
    terms: Array, rows: Matrix, offsets: Array, targets: Array, sharpness: float, cost: float
) -> tuple[float, Array]:
    """The penalised loss for each bag, and its gradient. The last term is the intercept."""
    coef, ridge = terms[:-1], 1 / (cost * len(targets))
    pooled, slopes = softmax_pool(rows @ coef + terms[-1], offsets, sharpness)
    loss, by_bag = mean_loss(pooled, targets)
    by_row = np.repeat(by_bag, np.diff(offsets)) * slopes
    gradient = np.append(by_row @ rows + ridge * coef, by_row.sum())
    return loss + ridge * float(coef @ coef) / 2, gradient


def standardised(
    rows: Matrix, power: float, most: int | None = None
) -> tuple[Matrix, Array, Array, Array]:
    """The columns that vary, over their deviation to a power, and with a total variance of 1.

    Also gives those columns, and each one's centre and factor. Sparse rows are not centred, and
    keep only their ``most`` columns of the highest variance.
    """
    variances = column_variances(rows)
    columns = np.flatnonzero(variances > 1e-12 * variances.max())
    if sparse.issparse(rows):
        columns = np.sort(columns[np.argsort(-variances[columns], kind="stable")[:most]])
    rows, variances = rows[:, columns], variances[columns]
    factor = variances ** (-power / 2) / np.sqrt((variances ** (1 - power)).sum())
    if sparse.issparse(rows):
        return sparse.csr_array(rows * factor), columns, np.zeros(len(columns)), factor
    centre = rows.mean(axis=0)
    return (rows - centre) * factor, columns, centre, factor


def _path(
    rows: Matrix, offsets: Array, targets: Array, power: float, sharpness: float, costs: Grid
) -> Iterator[Linear]:
    """A fit for each cost, which starts from the one before."""
    scaled, columns, centre, factor = standardised(rows, power)
    terms = np.zeros(len(columns) + 1)
    for cost in costs:
        if are_values(targets) and not sharpness and len(columns):  # exact, and far quicker
            ridge = Ridge(1 / cost).fit(scaled.astype(float), targets)
            terms = np.append(ridge.coef_, ridge.intercept_)
        else:
            given = scaled, offsets, targets, sharpness, cost
            options = {"maxiter": 200, "ftol": 1e-7}
            terms = minimize(objective, terms, given, "L-BFGS-B", jac=True, options=options).x
        coef = np.zeros(rows.shape[1])
        coef[columns] = terms[:-1] * factor
        yield Linear(coef, terms[-1] - centre @ coef[columns], sharpness)
