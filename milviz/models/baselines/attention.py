"""Gated attention MIL (Ilse, Tomczak and Welling, ICML 2018)."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from milviz._utils.arrays import Array, Matrix, row_blocks
from milviz.data.bags import Bags, offsets_of
from milviz.models.baselines.linear import LogLossBaseline, mean_loss, softmax_in_bags, standardised
from milviz.models.baselines.tuned import Grid

Weights = dict[str, Array]
HIDDEN, GATES = 64, 16
MAX_SPARSE_COLUMNS = 2_000  # on more, it is slow and learns rare words by heart
BATCH_BAGS, MAX_BATCH_ROWS = 16, 2_000
RATE, DECAY, DROPOUT, AVERAGING = 5e-3, 0.02, 0.25, 0.95
INPUT_LENGTH = 12.0  # of a typical instance, so that the rate and the decay suit any data


class GatedAttention(LogLossBaseline):
    """A bag's log-odds are c·Σ a·h + d, where h = relu(Wx + b) for each instance, and its
    attention a is the softmax over the bag of w·(tanh(Vh) ⊙ sigmoid(Uh)).

    Adam minimises the log loss, with dropout and weight decay. The number of its steps is the cost
    that is tuned, and the model is a running average of the last few.
    """

    TITLE, DESCRIPTION = "Gated attention", "A small network that learns which instances to weigh."
    COSTS = (20, 40, 70, 120, 200, 320, 500)

    def _check_size(self, bags: Bags) -> tuple[str, ...]:
        if bags.is_sparse and len(np.unique(bags.instances.indices)) > MAX_SPARSE_COLUMNS:
            return (f"It used the {MAX_SPARSE_COLUMNS:,} features that vary most.",)
        return ()

    def _fits(self, bags: Bags, targets: Array, gammas: Grid, costs: Grid) -> Iterator[Any]:
        rng = np.random.default_rng(self._seed)
        rows, columns, centre, factor = standardised(bags.instances, 0.5, MAX_SPARSE_COLUMNS)
        rows, factor = (INPUT_LENGTH * rows).astype(np.float32), INPUT_LENGTH * factor
        weights = initial_weights(len(columns), rng)
        first, second, average = ({name: 0 * w for name, w in weights.items()} for _ in range(3))
        batches = _batches(bags, rng)
        for step in range(1, int(max(costs)) + 1):
            chosen, positions, offsets = next(batches)
            kept = (rng.random((len(positions), HIDDEN)) > DROPOUT) / np.float32(1 - DROPOUT)
            _, gradient = objective(weights, rows[positions], offsets, targets[chosen], kept)
            for name, w in weights.items():
                first[name] += 0.1 * (gradient[name] - first[name])
                second[name] += 0.01 * (gradient[name] ** 2 - second[name])
                rate = RATE * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
                w -= rate * first[name] / (np.sqrt(second[name]) + 1e-8)
                average[name] += max(1 - AVERAGING, 2 / (step + 1)) * (w - average[name])
            if step in costs:  # the standardising goes into the first layer
                terms = {name: w.astype(float) for name, w in average.items()}
                terms["W"] *= factor[:, None]
                terms["b"] -= centre @ terms["W"]
                yield columns, terms

    def _margins(self, terms: Any, bags: Bags) -> Array:
        return np.add.reduceat(self._parts(terms, bags), bags.offsets[:-1])

    def _instance_margins(self, bags: Bags) -> Array:
        """An instance counts in its bag's outcome as far as it is attended to."""
        if not self.units_:
            return super()._instance_margins(bags)
        return self._parts(self.terms_, bags) * bags.sizes[bags.bag_of_instance]

    def _parts(self, terms: Any, bags: Bags) -> Array:
        columns, weights = terms
        blocks = (bags.instances[b][:, columns] for b in row_blocks(bags.n_instances, 4 * HIDDEN))
        attention, own = np.hstack([_forward(weights, block)[:2] for block in blocks])
        return softmax_in_bags(attention, bags.offsets) * own


def initial_weights(n_features: int, rng: np.random.Generator) -> Weights:
    shapes = {"W": (n_features, HIDDEN), "V": (HIDDEN, GATES), "U": (HIDDEN, GATES)}
    weights = {name: rng.normal(size=s) / np.sqrt(max(s[0], 1)) for name, s in shapes.items()}
    weights |= {"w": rng.normal(size=GATES) / GATES, "c": rng.normal(size=HIDDEN) / HIDDEN}
    weights |= {"b": np.zeros(HIDDEN), "d": np.zeros(1)}
    return {name: w.astype(np.float32) for name, w in weights.items()}


def objective(
    weights: Weights, rows: Matrix, offsets: Array, targets: Array, kept: Any = 1.0
) -> tuple[float, Weights]:
    """The log loss with weight decay, and its gradient. ``kept`` is the dropout's mask."""
    attention, own, hidden, signal, gate = _forward(weights, rows, kept)
    shares, sizes = softmax_in_bags(attention, offsets), np.diff(offsets)
    margins = np.add.reduceat(shares * own, offsets[:-1])
    loss, by_bag = mean_loss(margins, targets)
    by_own = np.repeat(by_bag, sizes) * shares
    by_attention = by_own * (own - np.repeat(margins, sizes))
    by_product = np.outer(by_attention, weights["w"])
    by_v, by_u = by_product * gate * (1 - signal**2), by_product * signal * gate * (1 - gate)
    by_hidden = np.outer(by_own, weights["c"]) + by_v @ weights["V"].T + by_u @ weights["U"].T
    by_hidden *= (hidden > 0) * kept
    gradient = {
        "W": rows.T @ by_hidden,
        "b": by_hidden.sum(axis=0),
        "V": hidden.T @ by_v,
        "U": hidden.T @ by_u,
        "w": by_attention @ (signal * gate),
        "c": by_own @ hidden,
        "d": by_own.sum(keepdims=True),
    }
    for name in "WVUwc":
        loss += DECAY * float(np.vdot(weights[name], weights[name])) / 2
        gradient[name] += DECAY * weights[name]
    return loss, gradient


def _forward(weights: Weights, rows: Matrix, kept: Any = 1.0) -> tuple[Array, ...]:
    """Each instance's attention before the softmax, its own log-odds, and the layers between."""
    hidden = np.maximum(rows @ weights["W"] + weights["b"], 0) * kept
    signal, gate = np.tanh(hidden @ weights["V"]), 0.5 + np.tanh(hidden @ weights["U"] / 2) / 2
    own = hidden @ weights["c"] + weights["d"]
    return (signal * gate) @ weights["w"], own, hidden, signal, gate


def _batches(bags: Bags, rng: np.random.Generator) -> Iterator[tuple[Array, Array, Array]]:
    """For ever: some whole bags, their rows, and their offsets among those rows."""
    size = np.clip(MAX_BATCH_ROWS // bags.sizes.mean(), 2, BATCH_BAGS)
    while True:
        for chosen in np.array_split(rng.permutation(len(bags)), -(-len(bags) // size)):
            sizes = bags.offsets[chosen + 1] - bags.offsets[chosen]
            offsets = offsets_of(sizes)
            shifts = np.repeat(bags.offsets[chosen] - offsets[:-1], sizes)
            yield chosen, shifts + np.arange(offsets[-1]), offsets
