"""The features, or the words, that set one set of instances apart from another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from milviz._utils.arrays import Array, Matrix, stack_rows, subsample, to_dense
from milviz._utils.errors import InputError
from milviz.data import tokens
from milviz.data.schema import Schema
from milviz.data.split import Split

_MOST_COMPARED = 20_000
MOST_LISTED = 10


@dataclass(frozen=True, eq=False)
class Contrast:
    """Features by falling size of their effect. Those that do not differ are left out.

    Attributes
    ----------
    names : a column's name, ``column = value`` for a category, or a word.
    effects : in [−1, 1], above 0 where set a is higher: the correlation between the feature and
        being in a, with both sets weighted equally. At ±1 the feature alone tells them apart.
    means_a, means_b : in the file's units, or the share of instances where ``is_share``.
    """

    names: tuple[str, ...]
    effects: Array
    means_a: Array
    means_b: Array
    is_share: Array
    n_a: int
    n_b: int
    by_words: bool = False

    def trait(self, at: int) -> str:
        """What set a has, by one of the `names`: ``high mass``, or ``not “goal”``."""
        is_more, name = self.effects[at] > 0, self.names[at]
        if self.is_share[at]:
            return ("" if is_more else "not ") + (f"“{name}”" if self.by_words else name)
        return f"{'high' if is_more else 'low'} {name}"


def contrast(
    rows_a: Matrix, rows_b: Matrix, schema: Schema, most: int | None = MOST_LISTED
) -> Contrast:
    """Compare rows in the file's units. Missing values are skipped, column by column."""
    sizes = rows_a.shape[0], rows_b.shape[0]
    features = schema.feature_names
    numeric = np.setdiff1d(np.arange(schema.n_features), list(schema.categories))
    names = [features[column] for column in numeric]
    for column, values in schema.categories.items():
        names += [f"{features[column]} = {value}" for value in values]
    moments = [
        np.hstack([_moments(rows)[:, numeric], *_category_moments(rows, schema)])
        for rows in (rows_a, rows_b)
    ]
    return _ranked(names, moments, np.arange(len(names)) >= len(numeric), sizes, False, most)


def row_contrast(
    split: Split, rows_a: Array, rows_b: Array, most: int | None = MOST_LISTED
) -> Contrast:
    """Between two sets of a split's rows: by their words where they have texts."""
    if not (len(rows_a) and len(rows_b)):
        raise InputError("A contrast needs at least one instance in each of its two sets.")
    n_train = split.train.n_instances
    sampled = [subsample(rows, _MOST_COMPARED, seed=0) for rows in (rows_a, rows_b)]
    parts = [(rows[rows < n_train], rows[rows >= n_train] - n_train) for rows in sampled]
    if split.train.texts is not None and split.test.texts is not None:
        inside, outside = ([*split.train.texts[a], *split.test.texts[b]] for a, b in parts)
        return word_contrast(inside, outside, most)
    ours, theirs = (
        stack_rows([split.train.instances[a], split.test.instances[b]]) for a, b in parts
    )
    return contrast(ours, theirs, split.test.schema, most)


def word_contrast(
    texts_a: Sequence[str], texts_b: Sequence[str], most: int | None = MOST_LISTED
) -> Contrast:
    """Compare the share of texts that hold each word."""
    from sklearn.feature_extraction.text import CountVectorizer

    sizes = len(texts_a), len(texts_b)
    vectorizer = CountVectorizer(analyzer=tokens.words, binary=True)
    try:
        present = vectorizer.fit_transform([*texts_a, *texts_b])
        words = list(vectorizer.get_feature_names_out())
    except ValueError:  # no text holds a word
        present, words = sparse.csr_array((sum(sizes), 0)), []
    moments = [
        _share_moments(np.asarray(part.sum(axis=0)).ravel() / part.shape[0])
        for part in (present[: sizes[0]], present[sizes[0] :])
    ]
    return _ranked(words, moments, np.ones(len(words), dtype=bool), sizes, True, most)


def _moments(rows: Matrix) -> Array:
    """(2, columns): the mean and variance of the known values; NaN where a column has none."""
    with np.errstate(invalid="ignore"):
        scaler = StandardScaler(with_mean=False).fit(rows.astype(float))
    return np.where(scaler.n_samples_seen_ > 0, [scaler.mean_, scaler.var_], np.nan)


def _category_moments(rows: Matrix, schema: Schema) -> list[Array]:
    moments = []
    for column, values in schema.categories.items():
        codes = to_dense(rows[:, [column]]).ravel()
        codes = codes[~np.isnan(codes)].astype(int)
        counts = np.bincount(codes, minlength=len(values))
        moments.append(_share_moments(counts / (len(codes) or np.nan)))
    return moments


def _share_moments(shares: Array) -> Array:
    return np.array([shares, shares * (1 - shares)])


def _ranked(
    names: list[str],
    moments: list[Array],
    is_share: Array,
    sizes: tuple[int, int],
    by_words: bool,
    most: int | None,
) -> Contrast:
    (means_a, variances_a), (means_b, variances_b) = moments
    gaps = means_a - means_b
    # Rounding alone separates the means of a constant column. NaN fails this test too.
    differs = np.flatnonzero(np.abs(gaps) > 1e-11 * np.maximum(np.abs(means_a), np.abs(means_b)))
    effects = gaps[differs] / np.sqrt((2 * (variances_a + variances_b) + gaps**2)[differs])
    order = np.argsort(-np.abs(effects), kind="stable")[:most]
    kept = differs[order]
    chosen = tuple(str(names[i]) for i in kept)
    return Contrast(
        chosen, effects[order], means_a[kept], means_b[kept], is_share[kept], *sizes, by_words
    )
