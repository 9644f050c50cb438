"""Do MIKI's bag weights make training resemble test, where can they not, and what would help?"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.decomposition import PCA

from milviz._utils.arrays import Array, column_variances, subsample
from milviz._utils.progress import Progress, silent
from milviz._utils.words import counted
from milviz.analysis.embedding import embedding_of
from milviz.experiment.run import Run
from milviz.models.density_ratio import effective_size
from milviz.models.miki.sides import Sides
from milviz.models.miki.weights import Weigher
from milviz.models.support import MAX_REFERENCE_BAGS, capped, support, units_of

CLIPS, RELATIVES = (5.0, 2.0), (0.1, 0.5)
_BINS = 14
_BEYOND_CHANCE = 1.5  # a gap below this many times that of chance is not worth correcting


@dataclass(frozen=True)
class Weighting:
    """One way to weigh the training bags. ``settings`` are the arguments of `MIKI` that give it."""

    name: str
    settings: dict[str, Any]
    effective_size: float
    gap: float


@dataclass(frozen=True, eq=False)
class WeightCheck:
    """Everything is measured in MIKI's embedding, where the weights were estimated.

    Attributes
    ----------
    unweighted, current, remedies : equal weights, the run's weights, and the alternatives.
    chance_gap : the usual gap between two random sets of these sizes.
    centres, shares : bins along the line from the mean training bag (0) to the mean test bag (1),
        and the (3, bins) shares of training, weighted training and test in them.
    points : (training bags + test bags, 2) the first two principal components.
    novelty : (test bags,) above 1 where a bag has no training support.
    """

    sentence: str
    weights: Array
    unweighted: Weighting
    current: Weighting
    remedies: tuple[Weighting, ...]
    chance_gap: float
    centres: Array
    shares: Array
    points: Array
    novelty: Array

    @property
    def unsupported(self) -> Array:
        """Positions of the test bags with no training support, the farthest first."""
        order = np.argsort(-self.novelty, kind="stable")
        return order[self.novelty[order] > 1]


def check_weights(run: Run, progress: Progress = silent) -> WeightCheck:
    """Reads no test label."""
    embedding, weights = capped(embedding_of(run)), run.bag_weights
    distances = support(embedding, run.train, run.test_distances)
    train, test = np.split(embedding, [len(run.train)])
    spread = float(np.sqrt(column_variances(embedding).sum())) or 1.0
    train_gaps = (train - test.mean(axis=0)) / spread

    def judged(name: str, settings: dict[str, Any], weights: Array) -> Weighting:
        gap = np.linalg.norm(weights @ train_gaps) / weights.sum()
        return Weighting(name, settings, effective_size(weights), float(gap))

    unweighted = judged("No weights", {"weigh_bags": False}, np.ones(len(train)))
    current = judged("This run", {}, weights)
    chance = float(np.sqrt(sum(1 / len(set(units_of(bags))) for bags in (run.train, run.test))))
    remedies = tuple(judged(*each) for each in _remedies(run, progress))
    sentence = (
        f"{_on_balance(weights, unweighted, current, chance)}; {(distances > 1).sum():,} of "
        f"{counted(len(test), 'test bag')} {'has' if (distances > 1).sum() == 1 else 'have'} no "
        "training support."
    )
    drawn = *_along_the_shift(train, test, weights), _flattened(embedding), distances
    return WeightCheck(sentence, weights, unweighted, current, remedies, chance, *drawn)


def _on_balance(weights: Array, before: Weighting, after: Weighting, chance: float) -> str:
    if np.allclose(weights, 1):
        return "Every bag weight is 1, so the weights correct nothing"
    worth = f"an effective size of {after.effective_size:,.0f} of {len(weights):,} training bags"
    if before.gap <= _BEYOND_CHANCE * chance:
        return f"Training and test differ little here, and the weights leave {worth}"
    change = 1 - after.gap / before.gap
    effect = f"closes {change:.0%} of the gap" if change >= 0 else f"adds {-change:.0%} to the gap"
    return f"Weighting {effect} between training and test, at {worth}"


def _remedies(run: Run, progress: Progress) -> Iterator[tuple[str, dict[str, Any], Array]]:
    """Each remedy alone, and none, but for the one that the run has already."""
    options: dict[str, dict[str, Any]] = {"No remedy": {}}
    options |= {f"Clip at {most:g}": {"max_weight": most} for most in CLIPS}
    options |= {f"Relative ratio {relative:g}": {"relative": relative} for relative in RELATIVES}
    for done, (name, change) in enumerate(options.items()):
        settings: dict[str, Any] = {"max_weight": None, "relative": 0.0} | change
        if run.settings["weigh_bags"] and run.settings | settings != run.settings:
            progress(done / len(options), f"Trying a remedy: {name.lower()}")
            yield name, settings, bag_weights_under(run, **settings)


def bag_weights_under(run: Run, relative: float, max_weight: float | None) -> Array:
    """Steps B3 and D again with other settings, on the run's own candidates and embedding."""
    miki, train, cut = run.miki, run.train, run.train.n_instances
    weigher = Weigher(relative, run.seed, tempers=not miki.published)
    is_positive, keys = train.labels == miki.positive_label_, miki.rounds_[-1].candidates
    product = miki.density_ratios_ * miki.instance_factors_
    if relative != miki.relative:
        whole = [train, run.test.without_labels().conformed_to(train.schema)]
        also = [keys[keys < cut], keys[keys >= cut] - cut]
        sides = Sides(whole, is_positive, miki.max_bag_size_, also)
        product = weigher.density_ratios(embedding_of(run)[sides.positions], len(train))
        if miki.weigh_instances:
            rows, listed = sides.scaled(miki.space_).instances, sides.listed[0]
            keys = np.flatnonzero(np.isin(sides.rows, keys))
            product *= listed.bag_max(weigher.instance_weights(rows, listed.n_instances, keys))
        product = sides.restored(product)
    return weigher.bag_weights(product, is_positive, max_weight, miki.balance_)


def _along_the_shift(train: Array, test: Array, weights: Array) -> tuple[Array, Array]:
    origin = train.mean(axis=0)
    direction = test.mean(axis=0) - origin
    direction /= direction @ direction or 1.0
    ours, theirs = (rows @ direction - origin @ direction for rows in (train, test))
    edges = np.histogram_bin_edges(np.concatenate([ours, theirs]), _BINS)
    counts = np.array(
        [
            np.histogram(values, edges, weights=each)[0]
            for values, each in ((ours, None), (ours, weights), (theirs, None))
        ]
    )
    return (edges[1:] + edges[:-1]) / 2, counts / counts.sum(axis=1, keepdims=True)


def _flattened(embedding: Array) -> Array:
    points = np.zeros((len(embedding), 2))
    fitted = embedding[subsample(np.arange(len(embedding)), MAX_REFERENCE_BAGS, seed=0)]
    if np.ptp(fitted, axis=0).any():
        kept = min(2, *fitted.shape)
        points[:, :kept] = PCA(kept, random_state=0).fit(fitted).transform(embedding)
    return points
