"""Do MIKI's bag weights make training resemble test, where can they not, and what would help?"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.decomposition import PCA

from milviz._utils.arrays import Array, column_variances, stack_rows, subsample
from milviz._utils.folds import seed_of
from milviz._utils.progress import Progress, part_of, silent
from milviz.analysis.shift.candidates import units_of
from milviz.analysis.shift.novelty import novelty
from milviz.models.density_ratio import effective_size
from milviz.models.miki.embedding import second_best
from milviz.models.miki.variants import DEFAULT, PUBLISHED
from milviz.models.miki.weights import Weigher, final_weights

if TYPE_CHECKING:
    from milviz.experiment.run import Run

MAX_REFERENCE_BAGS = 2000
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


def check_weights(run: "Run", progress: Progress = silent) -> WeightCheck:
    """Reads no test label."""
    model, n_train = run.model, len(run.split.train)
    # A bag's perfect similarity to its own prototype would pass for a difference between the sides.
    embedding = np.minimum(model.embedding_, second_best(model.embedding_))
    train, test = embedding[:n_train], embedding[n_train:]
    spread = float(np.sqrt(column_variances(embedding).sum())) or 1.0
    train_gaps = (train - test.mean(axis=0)) / spread

    def judged(name: str, settings: dict[str, Any], weights: Array) -> Weighting:
        gap = np.linalg.norm(weights @ train_gaps) / weights.sum()
        return Weighting(name, settings, effective_size(weights), float(gap))

    progress(0.0, "Looking for test bags with no training support")
    reference = subsample(np.arange(n_train), MAX_REFERENCE_BAGS, seed=0)
    units = units_of(run.split.train)[reference]
    units = units if np.ptp(units) else reference  # a lone group has no other to be held against
    _, distances = novelty(train[reference], units, np.arange(len(reference)), test)
    unweighted = judged("No weights", {"weigh_bags": False}, np.ones(n_train))
    current = judged("This run", {}, model.bag_weights_)
    chance = float(np.sqrt(1 / n_train + 1 / len(test)))
    remedies = tuple(judged(*each) for each in _remedies(run, part_of(progress, 0.3, 1)))
    sentence = (
        f"{_on_balance(model.bag_weights_, unweighted, current, chance)}; "
        f"{(distances > 1).sum():,} of {len(test):,} test bags "
        f"{'has' if (distances > 1).sum() == 1 else 'have'} no training support."
    )
    centres, shares = _along_the_shift(train, test, model.bag_weights_)
    return WeightCheck(
        sentence=sentence,
        weights=model.bag_weights_,
        unweighted=unweighted,
        current=current,
        remedies=remedies,
        chance_gap=chance,
        centres=centres,
        shares=shares,
        points=_flattened(embedding),
        novelty=distances,
    )


def _on_balance(weights: Array, before: Weighting, after: Weighting, chance: float) -> str:
    if np.allclose(weights, 1):
        return "Every bag weight is 1, so the weights correct nothing"
    worth = f"an effective size of {after.effective_size:,.0f} of {len(weights):,} training bags"
    if before.gap <= _BEYOND_CHANCE * chance:
        return f"Training and test differ little here, and the weights leave {worth}"
    change = 1 - after.gap / before.gap
    effect = f"closes {change:.0%} of the gap" if change >= 0 else f"adds {-change:.0%} to the gap"
    return f"Weighting {effect} between training and test, at {worth}"


def _remedies(run: "Run", progress: Progress) -> list[tuple[str, dict[str, Any], Array]]:
    """Each remedy alone, and none, but for the one that the run has already."""
    model = run.model
    if not model.weigh_bags:
        return []
    options: list[tuple[str, float | None, float]] = [("No remedy", None, 0.0)]
    options += [(f"Clip at {most:g}", most, 0.0) for most in CLIPS]
    options += [(f"Relative ratio {relative:g}", None, relative) for relative in RELATIVES]
    is_positive = run.truth(run.split.train) == 1
    balanced = (PUBLISHED if model.published else DEFAULT).balanced_classes
    products = {model.relative: model.density_ratios_ * model.instance_factors_}
    remedies = []
    for done, (name, most, relative) in enumerate(options):
        if (most, relative) == (model.max_weight, model.relative):
            continue
        progress(done / len(options), f"Trying a remedy: {name.lower()}")
        if relative not in products:
            products[relative] = _reweighed(run, relative)
        weights = final_weights(products[relative], is_positive, balanced=balanced, most=most)
        remedies.append((name, {"max_weight": most, "relative": relative}, weights))
    return remedies


def _reweighed(run: "Run", relative: float) -> Array:
    """Steps B3 and D again under another ratio, with this run's candidates and embedding."""
    model, train = run.model, run.split.train
    weigher = Weigher(relative, seed_of(model.random_state))
    instance_weights = np.ones(train.n_instances)
    if model.weigh_instances:
        rows = stack_rows([model.space_.transform(b).instances for b in run.split.sides.values()])
        keys = model.rounds_[-1].candidates
        floor = (PUBLISHED if model.published else DEFAULT).least_instance_weight
        for group in (keys, np.setdiff1d(np.arange(rows.shape[0]), keys)):
            ours, theirs = np.split(group, [np.searchsorted(group, train.n_instances)])
            instance_weights[ours] = weigher.ratio("instances", rows, ours, theirs, floor)
    ours, theirs = np.split(np.arange(len(model.embedding_)), [len(train)])
    return weigher.ratio("bags", model.embedding_, ours, theirs) * train.bag_max(instance_weights)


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
