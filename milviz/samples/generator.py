"""Bags with known key instances, drawn from any world of keys and background."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from milviz._utils.arrays import Array
from milviz.data.bags import Bags, offsets_of, text_array
from milviz.data.schema import Schema
from milviz.data.split import BACKGROUND, CONCEPT, Shift, Split, as_shares, whole_counts

POSITIVE_SHARE = 0.5
TRAIN_MIX = (80.0, 15.0, 5.0, 0.0)
TEST_MIX = (5.0, 15.0, 80.0, 0.0)


@dataclass(frozen=True)
class Side:
    """How one side of a split is drawn."""

    is_test: bool
    mix: Array
    positive_share: float
    most_keys: float
    drift: float = 0.0
    background: float = 0.0

    def background_mix(self, n_kinds: int) -> Array:
        """Even at first; a shift of the background favours the later kinds."""
        odds = np.exp(3 * self.background * np.linspace(0, 1, n_kinds))
        return odds / odds.sum()


class World(Protocol):
    """Where a sample's instances come from."""

    @property
    def concepts(self) -> tuple[str, ...]: ...

    @property
    def bag_sizes(self) -> tuple[int, int]: ...

    def labels(self) -> tuple[str, str]:
        """The negative and the positive label."""

    def draw(
        self, kinds: list[Array], sides: list[Side], rng: np.random.Generator
    ) -> tuple[Schema, list[Array], list[Array] | None]:
        """For each side, a row for each kind (a sub-concept, or −1), and its text if it has one."""


def generate(world: World, shift: Shift, n_bags: int) -> Split:
    """``n_bags`` training bags and as many test bags."""
    rng = np.random.default_rng(shift.seed)
    sides = _sides(shift, len(world.concepts))
    bag_concepts = [_bag_concepts(side, n_bags, rng) for side in sides]
    layouts = [
        _instance_kinds(concepts, side, world.bag_sizes, rng)
        for concepts, side in zip(bag_concepts, sides, strict=True)
    ]
    schema, rows, texts = world.draw([kinds for kinds, _ in layouts], sides, rng)
    train, test = (
        Bags(
            instances=rows[i],
            offsets=offsets,
            ids=text_array(f"{prefix}-{j + 1:03d}" for j in range(n_bags)),
            schema=schema,
            labels=np.array(world.labels())[(bag_concepts[i] >= 0).astype(int)],
            instance_labels=kinds >= 0,
            texts=texts[i] if texts else None,
            columns={CONCEPT: text_array([*world.concepts, BACKGROUND])[kinds]},
        )
        for i, (prefix, (kinds, offsets)) in enumerate(zip(("train", "test"), layouts, strict=True))
    )
    weights = _true_weights(sides[0], sides[1], bag_concepts[0])
    return Split(train, test, world.concepts, bag_concepts[0], bag_concepts[1], weights)


def _sides(shift: Shift, n_concepts: int) -> list[Side]:
    train_mix = as_shares(shift.train_mix or TRAIN_MIX, n_concepts, "training")
    test_mix = as_shares(shift.test_mix or TEST_MIX, n_concepts, "test")
    train = Side(False, train_mix, POSITIVE_SHARE, shift.train_keys)
    test = replace(
        train,
        is_test=True,
        mix=shift.between(train_mix, test_mix),
        positive_share=shift.positive_share_in_test(POSITIVE_SHARE),
        most_keys=float(shift.between(shift.train_keys, shift.test_keys)),
        drift=shift.strength * shift.drift,
        background=shift.strength * shift.background,
    )
    return [train, test]


def _bag_concepts(side: Side, n_bags: int, rng: np.random.Generator) -> Array:
    n_positive = round(side.positive_share * n_bags)
    counts = [n_bags - n_positive, *whole_counts(side.mix, n_positive)]
    return rng.permutation(np.repeat(np.arange(-1, len(side.mix)), counts))


def _instance_kinds(
    bag_concepts: Array, side: Side, bag_sizes: tuple[int, int], rng: np.random.Generator
) -> tuple[Array, Array]:
    sizes = rng.integers(bag_sizes[0], bag_sizes[1] + 1, len(bag_concepts))
    kinds = []
    for concept, size in zip(bag_concepts, sizes, strict=True):
        n_keys = 1 + int(rng.random() * side.most_keys)
        kinds.append(np.where(rng.permutation(size) < n_keys, concept, -1))
    return np.concatenate(kinds), offsets_of(sizes)


def _true_weights(train: Side, test: Side, bag_concepts: Array) -> Array | None:
    """Known while only the mix and the class balance differ."""
    if test.drift or test.background or not np.isclose(test.most_keys, train.most_keys):
        return None
    train_shares, test_shares = (
        np.append(side.mix * side.positive_share, 1 - side.positive_share) for side in (train, test)
    )
    return test_shares[bag_concepts] / train_shares[bag_concepts]
