"""mi-SVM (Andrews, Tsochantaridis and Hofmann, 2002): an instance SVM that relabels its data."""

from collections.abc import Iterator

import numpy as np
from sklearn import config_context
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from milviz._utils.arrays import Array, gaussian_kernel, mean_squared_distance, row_blocks
from milviz._utils.errors import InputError
from milviz._utils.memory import require_memory
from milviz.data.bags import Bags
from milviz.models.baselines.tuned import Scorer, TunedBaseline

MOST_INSTANCES = 12_000
MOST_ROUNDS = 10


class MiSVM(TunedBaseline):
    """A bag's score is its top instance's margin.

    That maximum leans positive, so like MIKI it takes its threshold from held-out training bags.
    """

    GAMMAS = (0.5, 1.5, 4.0, 12.0)
    COSTS = (0.3, 3.0, 30.0)
    MOST_TUNING_INSTANCES = 2500

    def _check_size(self, bags: Bags) -> tuple[str, ...]:
        if bags.n_instances > MOST_INSTANCES:
            raise InputError(
                f"There are {bags.n_instances:,} training instances, and its repeated exact SVMs "
                f"would take too long on more than {MOST_INSTANCES:,}."
            )
        what = f"The kernel between {bags.n_instances:,} instances"
        require_memory((24 if bags.is_sparse else 9) * bags.n_instances**2, what, "Use fewer bags.")
        return ()

    def _fit(self, bags: Bags, is_positive: Array, gamma: float, cost: float) -> Scorer:
        rows = bags.instances
        gamma /= mean_squared_distance(rows)
        coef, intercept = relabel(gaussian_kernel(rows, rows, gamma), bags, is_positive, cost)

        def score(others: Bags) -> Array:
            blocks = row_blocks(others.n_instances, bags.n_instances)
            margins = [gaussian_kernel(others.instances[b], rows, gamma) @ coef for b in blocks]
            return others.bag_max(np.concatenate(margins)) + intercept

        return score

    def _grid_margins(self, bags: Bags, is_positive: Array, held: Bags) -> Iterator[Array]:
        rows = bags.instances
        for gamma in np.divide(self.GAMMAS, mean_squared_distance(rows)):
            gram, across = (gaussian_kernel(side.instances, rows, gamma) for side in (bags, held))
            for cost in self.COSTS:
                coef, intercept = relabel(gram, bags, is_positive, cost)
                yield held.bag_max(across @ coef) + intercept

    def _judge(self, margins: Array, is_positive: Array) -> tuple[float, float]:
        threshold = float(np.quantile(margins, 1 - is_positive.mean()))
        hinge, _ = super()._judge(margins - threshold, is_positive)
        loss = 1 - roc_auc_score(is_positive, margins) + 1e-3 * hinge  # the hinge breaks ties
        return loss, threshold


def relabel(gram: Array, bags: Bags, is_positive: Array, cost: float) -> tuple[Array, float]:
    """Fit and relabel in turn, keeping a key in each positive bag. Gives the last SVM's terms."""
    may_be_key = is_key = is_positive[bags.bag_of_instance]
    for _ in range(MOST_ROUNDS):
        with config_context(assume_finite=True, skip_parameter_validation=True):
            svm = SVC(C=cost, kernel="precomputed", tol=1e-2).fit(gram, is_key)
        coef = np.zeros(bags.n_instances)
        coef[svm.support_] = svm.dual_coef_[0]
        margins = gram @ coef + svm.intercept_[0]
        was_key, is_key = is_key, may_be_key & (margins > 0)
        is_key[bags.bag_argmax(margins)[is_positive]] = True
        if (is_key == was_key).all():
            break
    return coef, float(svm.intercept_[0])
