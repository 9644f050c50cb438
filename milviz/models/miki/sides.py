"""The user's bags, the rows of them that MIKI learns from, and the way back for its results."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from milviz._utils.arrays import Array, Matrix, stack_rows
from milviz._utils.progress import Progress, part_of
from milviz.data.bags import Bags, joined, offsets_of
from milviz.data.features import FeatureSpace
from milviz.data.order import arranged
from milviz.models.miki.instance_model import InstanceModel
from milviz.models.miki.large_bags import learnt_size, scored
from milviz.models.miki.rounds import Round
from milviz.models.miki.told import Told


class Sides:
    """The training bags and any test bags: as given in ``whole``, and as learnt from in ``listed``.

    Attributes
    ----------
    is_positive : of the listed training bags.
    positions, rows : where each listed bag and instance stands among the given ones.
    size, learnt_size : of the shortlists that step E sees, and of those that are listed.
    told : about the given ones. Answered instances join the shortlists.
    has_lone_group : one class is a single group, so that the groups had to be given up.
    """

    def __init__(
        self,
        whole: list[Bags],
        is_positive: Array,
        size: int | None,
        also: Sequence[Array] = (),
        told: Told | None = None,
    ) -> None:
        """``also`` has, for each side, rows to learn from beside its shortlists."""
        self.told = told or Told.nothing(*whole)
        self.learnt_size = length = learnt_size(whole, size)
        if size and told:
            answered = told.rows_to_list(whole, size // 2)
            also = list(map(np.union1d, also or answered, answered))
        parts = zip(whole, (is_positive, None), also or (None, None), strict=False)
        own = [arranged(bags, labels, length, rows) for bags, labels, rows in parts]
        self.whole, self.size, self.n_train = whole, size, len(is_positive)
        self.listed, self.is_positive = [o.bags for o in own], is_positive[own[0].positions]
        self.positions = np.concatenate([o.positions + i * self.n_train for i, o in enumerate(own)])
        self.rows = np.concatenate([o.rows + i * whole[0].n_instances for i, o in enumerate(own)])
        groups = self.listed[0].groups
        self.has_lone_group = groups is not None and any(
            len(set(groups[self.is_positive == k])) < 2 for k in (True, False)
        )
        if self.has_lone_group:
            self.listed[0] = replace(self.listed[0], groups=None)

    def scaled(self, space: FeatureSpace) -> Bags:
        return joined([space.transform(side) for side in self.listed])

    def instances(self, rows: Array) -> Matrix:
        """Listed rows, in the input's units."""
        cut = self.listed[0].n_instances
        return stack_rows(
            [self.listed[int(r >= cut)].instances[[r - cut * (r >= cut)]] for r in rows]
        )

    def restored(self, values: Array) -> Array:
        """From the order of the listed bags, all or those of training, to the user's."""
        return values[np.argsort(self.positions[: len(values)])]

    def places(self, rows: Array) -> tuple[Array, Array, Array]:
        """For given rows: whether each is of the test side, its bag there, and its place in it."""
        starts = offsets_of(np.concatenate([bags.sizes for bags in self.whole]))
        owners = np.searchsorted(starts, rows, side="right") - 1
        is_test = owners >= self.n_train
        return is_test, owners - self.n_train * is_test, rows - starts[owners]

    def widened(
        self,
        rounds: Sequence[Round],
        models: Sequence[InstanceModel],
        space: FeatureSpace,
        progress: Progress,
    ) -> list[Round]:
        """The rounds over the given rows. Of large bags, one pass scores them for all rounds.

        An instance off the list had no weight in the fit, and is labelled by its score.
        """
        if self.size:
            ends = np.linspace(0, 1, len(self.whole) + 1)
            steps = (part_of(progress, *ends[i : i + 2]) for i in range(len(self.whole)))
            found = [scored(models, space, b, p) for b, p in zip(self.whole, steps, strict=True)]
            results = list(zip(*map(np.hstack, zip(*found, strict=True)), strict=True))
        else:
            back = np.argsort(self.rows)
            results = [(each.scores[back], each.concepts[back]) for each in rounds]
        in_positive = self.restored(self.is_positive)[self.whole[0].bag_of_instance]
        n_rows, fitted, wide = len(in_positive), self.rows[: len(rounds[0].labels)], []
        for each, (scores, concepts) in zip(rounds, results, strict=True):
            labels = concepts[:n_rows] * (in_positive & (scores[:n_rows] > 0))
            weights = np.zeros(n_rows)
            labels[fitted], weights[fitted] = each.labels, each.instance_weights
            wide.append(
                Round(labels, scores, concepts, np.sort(self.rows[each.candidates]), weights)
            )
        return wide
