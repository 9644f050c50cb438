"""Where the training bags lie: to tell how far off a new bag is, and to refuse other units."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from milviz._utils.arrays import Array, Matrix, mean_squared_distance, row_blocks, subsample
from milviz._utils.errors import InputError, listing
from milviz._utils.words import counted
from milviz.data.bags import Bags, BagsLike, as_bags, check_finite
from milviz.data.features import FeatureSpace
from milviz.data.large import shortlist
from milviz.models.support import USUAL, nearest, units_of

_REFERENCE_ROWS, _MEASURED_ROWS, _LEAST_MEASURED_BAGS = 256, 10_000, 100
_NEAR, _FAR = 3.0, 5.0  # in spreads; between speakers, the typical bag lies at about 1
_BAG_FACTOR, _COLUMN_FACTOR = 6.0, 50.0
_LEAST_BAGS = 5  # to judge them as a set
_LEAST_VALUES = 50  # to judge one bag too small, since a few values can lie near 0 by chance
_REMEDY = "Give them the units and the preprocessing of the training bags."


class OtherUnits(InputError):
    """Bags whose scores would mean nothing."""


@dataclass(frozen=True, eq=False)
class Extent:
    """A bag's distance is the median, over its instances, of that to the nearest reference row.

    Attributes
    ----------
    space : the model's, but with no value cut back.
    size : of the shortlists that stand for large bags, or None.
    reference : a sample of the scaled training instances.
    reach : the distance that 99% of the training bags keep within.
    spread : the typical distance between two training instances, or the reach if that is more.
    magnitudes : (numeric columns,) the mean of log |x| over the values other than 0, or NaN.
    bag_bar, column_bars : the farthest that a training bag lies from those means.
    is_signed : whether any training value is below 0.
    """

    space: FeatureSpace
    size: int | None
    reference: Matrix
    reach: float
    spread: float
    magnitudes: Array
    bag_bar: float
    column_bars: Array
    is_signed: bool

    @classmethod
    def fit(cls, train: Bags, space: FeatureSpace, size: int | None) -> "Extent":
        """``train`` is in memory."""
        space = replace(space, limit=None)
        rows = subsample(np.arange(train.n_instances), _REFERENCE_ROWS, seed=0)
        reference = space.transform_rows(train.instances[rows])
        most = max(_LEAST_MEASURED_BAGS, int(_MEASURED_ROWS / train.sizes.mean()))
        units, sample = units_of(train), subsample(np.arange(len(train)), most, seed=0)
        units = units if np.ptp(units) else np.arange(len(train))
        owners, some = units[train.bag_of_instance[rows]], train[sample]
        distances = _distances(some, space, reference, units[sample], owners)
        spread = np.sqrt(mean_squared_distance(reference))
        reach = np.quantile(np.nan_to_num(distances, posinf=0), USUAL, method="higher") or spread
        logs = _log_sizes(train, space)
        with np.errstate(invalid="ignore"):
            magnitudes = logs[0].sum(axis=0) / logs[1].sum(axis=0)
        of_bags, of_columns = _departures(*logs, magnitudes)
        bars = np.where(logs[1].sum(axis=0) > train.n_instances / 2, 0, np.inf)
        bars += 0 if of_columns is None else np.nan_to_num(np.abs(of_columns)).max(axis=0)
        sizes = float(reach), float(max(spread, reach)), magnitudes, float(np.abs(of_bags).max())
        return cls(space, size, reference, *sizes, bars, bool((train.instances < 0).sum()))

    def distances(self, bags: BagsLike) -> Array:
        """Of each bag, in units of the reach. Raises `OtherUnits`."""
        bags = shortlist(as_bags(bags).conformed_to(self.space.schema), self.size)
        check_finite(bags, allow_missing=self.space.fill is not None)
        apart = np.zeros(len(bags)), np.ones(self.reference.shape[0])
        distances = _distances(bags, self.space, self.reference, *apart)
        text = self.space.schema.text_model
        if not text or len(text.components) < bags.n_features:  # text alone has no units
            self._check(bags, distances / self.spread)
        return np.round(distances / self.reach, 6)

    def _check(self, bags: Bags, spreads: Array) -> None:
        of_bags, of_columns = _departures(*_log_sizes(bags, self.space), self.magnitudes)
        # Values about 0 also grow under an ordinary shift, but then they stay near.
        of_bags[(of_bags > 0) & (spreads < _NEAR) & self.is_signed] = 0
        is_odd = np.abs(of_bags) > max(np.log(_BAG_FACTOR), self.bag_bar)
        if is_odd.sum() < max(_LEAST_BAGS, len(bags) / 2):  # a few bags may be odd by nature
            has_many = bags.sizes * len(self.magnitudes) >= _LEAST_VALUES
            is_odd &= np.abs(of_bags) > 2 * self.bag_bar
            is_odd &= np.where(of_bags < 0, has_many, spreads > _NEAR)
        if is_odd.any():
            raise OtherUnits(
                f"The values in {is_odd.sum():,} of {counted(len(bags), 'bag')} are "
                f"{_times(np.median(of_bags[is_odd]))} in training, as in other units: "
                f"{listing(bags.ids[is_odd], 3)}. {_REMEDY}"
            )
        if len(bags) < _LEAST_BAGS:
            return
        if of_columns is not None:
            typical = np.median(np.nan_to_num(of_columns), axis=0)
            is_odd = np.abs(typical) > np.maximum(np.log(_COLUMN_FACTOR), self.column_bars)
            if is_odd.any():
                names = [bags.feature_names[j] for j in self.space.numeric[is_odd]]
                raise OtherUnits(
                    f"The values of {listing(names, 3)} are {_times(typical[is_odd][0])} in "
                    f"training, as in other units. {_REMEDY}"
                )
        if (far := np.median(spreads)) > _FAR:
            raise OtherUnits(
                f"These bags lie {far:,.0f} times as far from the training instances as those lie "
                f"from each other, as in other units or with another zero. {_REMEDY}"
            )


def _distances(
    bags: Bags, space: FeatureSpace, reference: Matrix, units: Array, reference_units: Array
) -> Array:
    """A bag is measured against the reference rows of other units only."""
    owners, found = units[bags.bag_of_instance], np.empty(bags.n_instances)
    for block in row_blocks(bags.n_instances, 0 if bags.is_sparse else bags.n_features):
        rows = space.transform_rows(bags.instances[block])
        found[block] = nearest(rows, reference, owners[block], reference_units)
    ranked = found[np.lexsort((found, bags.bag_of_instance))]
    return ranked[bags.offsets[:-1] + (bags.sizes - 1) // 2]


def _log_sizes(bags: Bags, space: FeatureSpace) -> tuple[Matrix, Matrix]:
    """(bags, numeric columns) the sum of log |x| over the values other than 0, and their count.

    A change of units adds the same to each log, however the values are distributed.
    """
    summing = sparse.csr_array(
        (np.ones(bags.n_instances), np.arange(bags.n_instances), bags.offsets)
    )
    summing, sums, counts = summing.tocsc(), 0, 0
    for block in row_blocks(bags.n_instances, 0 if bags.is_sparse else bags.n_features):
        rows = abs(bags.instances[block][:, space.numeric])
        values = rows.data if bags.is_sparse else rows
        counts += summing[:, block] @ (rows > 0)
        values[...] = np.log(np.where(values > 0, values, 1))
        sums += summing[:, block] @ rows
    return sums, counts


@np.errstate(invalid="ignore", divide="ignore")
def _departures(sums: Matrix, counts: Matrix, magnitudes: Array) -> tuple[Array, Array | None]:
    """The log of how much larger than in training each bag is, and each column of a dense bag."""
    is_known = 1.0 * ~np.isnan(magnitudes)
    excess = sums @ is_known - counts @ np.nan_to_num(magnitudes)
    of_columns = None if sparse.issparse(sums) else sums / counts - magnitudes
    return np.nan_to_num(excess / (counts @ is_known), posinf=0, neginf=0), of_columns


def _times(log_factor: float) -> str:
    factor = float(f"{np.exp(abs(log_factor)):.2g}")
    return f"about {factor:,.0f} times {'larger' if log_factor > 0 else 'smaller'} than"
