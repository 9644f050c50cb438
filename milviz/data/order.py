"""Bags by their content alone: which are copies, and an order that no file's order affects."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import gammaln

from milviz._utils.arrays import Array, Matrix, column_ranges, column_variances, row_blocks
from milviz._utils.folds import bag_folds
from milviz.data.bags import Bags, offsets_of, text_array
from milviz.data.large import in_parts, shortlist, shortlist_rows, shortlist_size

_CHANCE = 0.01


class Arranged(NamedTuple):
    """``positions`` and ``rows`` say where each of its bags and instances stood before."""

    bags: Bags
    positions: Array
    rows: Array

    def restored(self, values: Array) -> Array:
        """One value for each bag, back in the user's order."""
        return values[np.argsort(self.positions)]


def arranged(
    bags: Bags, labels: Array | None = None, size: int | None = None, also: Array | None = None
) -> Arranged:
    """The bags and their instances in a fixed order, with copies grouped.

    Whatever draws from a seed works on these, so that shuffling a file changes no result.
    ``labels`` only break ties between copies. With ``size``, each bag is its shortlist and its rows
    among ``also``.
    """
    listed = shortlist_rows(bags, size)
    listed = listed if also is None else np.union1d(listed, also)
    bags = bags.keeping(listed) if bags.is_lazy or len(listed) < bags.n_instances else bags
    keys, hashes = _sort_keys(bags.instances), row_hashes(bags.instances)
    digests = _digests(bags, hashes)
    means = np.add.reduceat(keys, bags.offsets[:-1]) / bags.sizes
    ties = np.zeros(len(bags)) if labels is None else np.unique(labels, return_inverse=True)[1]
    positions = np.lexsort((ties, digests, means.round(6)))
    rows = np.lexsort((hashes, keys.round(6), np.argsort(positions)[bags.bag_of_instance]))
    ordered = _grouped(bags, _originals(bags, hashes)).rearranged(positions, rows)
    if ordered.groups is not None:  # numbered afresh, since a name may be a place in a list
        ordered = replace(ordered, groups=text_array(pd.factorize(ordered.groups)[0]))
    return Arranged(ordered, positions, listed[rows])


def folds_of(bags: Bags, labels: Array, n_folds: int, seed: int) -> list[tuple[Array, Array]]:
    """`bag_folds` that keep copies together too, and are the same in any order of the bags."""
    ordered, at, _ = arranged(bags, labels, shortlist_size(bags))
    folds = bag_folds(labels[at], ordered.groups, n_folds, seed)
    return [(at[fitted], at[held]) for fitted, held in folds]


def with_copies_grouped(bags: Bags) -> Bags:
    """The same bags, where those with the same instances are in one group."""
    return _grouped(bags, _originals(*_hashed(bags, shortlist_size(bags))))


def has_copy_in(bags: Bags, others: Bags) -> Array:
    """For each of the bags."""
    ours, theirs = (_hashed(each, shortlist_size(bags, others)) for each in (bags, others))
    is_shared = np.isin(_digests(*ours), _digests(*theirs))
    return is_shared & ~_recurs_by_chance(*ours) if is_shared.any() else is_shared


def _hashed(bags: Bags, size: int | None) -> tuple[Bags, Array]:
    """The shortlists without their features, which may not fit in memory, and their row hashes."""
    listed = (shortlist(part, size) for part in in_parts(bags))
    parts = [(each.sizes, row_hashes(each.instances)) for each in listed]
    sizes, hashes = map(np.concatenate, zip(*parts, strict=True))
    rows, offsets = np.empty((len(hashes), 0)), offsets_of(sizes)
    return Bags(instances=rows, offsets=offsets, ids=bags.ids, schema=bags.schema), hashes


def row_hashes(rows: Matrix) -> Array:
    """The same for dense and sparse rows, since a zero adds nothing."""
    by_column = pd.util.hash_array(np.arange(1, rows.shape[1] + 1)) | np.uint64(1)

    def hashed(values: Array) -> Array:
        plain = np.where(np.isnan(values), np.nan, values + np.float64(0))  # one NaN, one zero
        return pd.util.hash_array(plain.ravel()).reshape(values.shape)

    if sparse.issparse(rows):
        cells = sparse.csr_array((hashed(rows.data), rows.indices, rows.indptr), rows.shape)
        return cells @ by_column
    return np.concatenate([hashed(rows[block]) @ by_column for block in row_blocks(*rows.shape)])


def _digests(bags: Bags, hashes: Array) -> Array:
    """A number for each bag, which its copies share in any order of their rows."""
    return np.add.reduceat(pd.util.hash_array(~hashes), bags.offsets[:-1])


@np.errstate(all="ignore")
def _sort_keys(rows: Matrix) -> Array:
    """Each row's sum of standard scores. Unlike a hash, it is the same in any units or columns."""
    if np.isnan(rows.sum()):
        rows = rows.copy()
        np.nan_to_num(rows.data if sparse.issparse(rows) else rows, copy=False)
    factors = np.where(column_ranges(rows) > 0, column_variances(rows) ** -0.5, 0)
    factors = np.nan_to_num(factors, posinf=0)
    blocks = [slice(None)] if sparse.issparse(rows) else row_blocks(*rows.shape)
    sums = np.nan_to_num(np.concatenate([rows[block] @ factors for block in blocks]))
    return np.nan_to_num(sums - sums.mean())


def _originals(bags: Bags, hashes: Array) -> Array:
    """For each bag, the position of the first of its copies, which may be its own."""
    _, firsts, of_bag = np.unique(_digests(bags, hashes), return_index=True, return_inverse=True)
    if len(firsts) == len(bags):
        return firsts[of_bag]
    return np.where(_recurs_by_chance(bags, hashes), np.arange(len(bags)), firsts[of_bag])


@np.errstate(divide="ignore")
def _recurs_by_chance(bags: Bags, hashes: Array) -> Array:
    """Small bags of a few categories can be equal without being copies.

    It goes by the chance of drawing a bag's instances from those of the bags that differ from it.
    """
    firsts = np.unique(_digests(bags, hashes), return_index=True)[1]
    kinds, is_counted = pd.factorize(hashes)[0], np.isin(bags.bag_of_instance, firsts)
    alike = pd.Series(kinds).groupby([bags.bag_of_instance, kinds])
    elsewhere = np.bincount(kinds, is_counted)[kinds] - alike.transform("size").to_numpy()
    logs = np.log(elsewhere / is_counted.sum() / (1 + alike.cumcount().to_numpy()))
    chances = np.add.reduceat(logs, bags.offsets[:-1]) + gammaln(bags.sizes + 1)
    return chances + np.log(len(bags)) > np.log(_CHANCE)


def _grouped(bags: Bags, originals: Array) -> Bags:
    """A copy in another group joins the two groups, which take the name that sorts first."""
    if (originals == np.arange(len(bags))).all():
        return bags
    own = "bag " + bags.ids if bags.groups is None else bags.groups
    names, codes = np.unique(own, return_inverse=True)
    links = sparse.coo_array((np.ones(len(bags)), (codes, codes[originals])), [len(names)] * 2)
    parts = connected_components(links, directed=False)[1]
    return replace(bags, groups=names[np.unique(parts, return_index=True)[1]][parts[codes]])
