"""What a file says of each bag as a whole: covariates such as age, and its own folds."""

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz.data.bags import Bags, text_array
from milviz.data.split import CONCEPT
from milviz.io.roles import FOLD_NAME, name_key, origin_of
from milviz.io.values import SIDES, spelling_key


def covariates(bags: Bags) -> dict[str, Array]:
    """The site, and the columns with one value a bag. A sub-concept only restates the label."""
    found = _of_bags(bags, bags.columns) | _even_features(bags)
    if bags.sites is not None:
        named = (name for _, name, role in origin_of(bags).roles if role == "site")
        found[next(named, "site")] = bags.sites
    return {name: v for name, v in found.items() if name != CONCEPT and not _names_folds(name)}


def own_folds(bags: Bags) -> dict[str, Array]:
    """Column → each bag's fold, as text; empty for a bag that is never held out.

    Several columns that each mark other bags "test" are together one division into folds.
    """
    named = {name: values for name, values in bags.columns.items() if _names_folds(name)}
    found, is_test = {}, {}
    for name, values in _of_bags(bags, named).items():
        texts = as_texts(values)
        words = [spelling_key(text) for text in texts]
        if {*words} <= {*SIDES, ""}:
            is_test[name] = [SIDES.get(word, False) for word in words]
        elif len({*texts} - {""}) > 1:
            found[name] = texts
    for _, name, role in origin_of(bags).roles:  # the first of them is read as the split
        if role == "split" and _names_folds(name) and bags.is_test is not None:
            is_test = {name: bags.is_test.tolist()} | is_test
    marks = np.array(list(is_test.values()))
    if len(marks) > 1 and marks.sum(axis=0).max() == 1:
        folds = text_array(is_test)[marks.argmax(axis=0)]
        found[", ".join(is_test)] = np.where(marks.any(axis=0), folds, "")
    return found


def as_texts(values: Array) -> Array:
    """The same for 2 and 2.0, and empty for what is missing."""
    return text_array("" if pd.isna(v) else str(v).removesuffix(".0") for v in values.tolist())


def _names_folds(name: str) -> bool:
    return bool(FOLD_NAME.fullmatch(name_key(name)))


def _of_bags(bags: Bags, columns: dict[str, Array]) -> dict[str, Array]:
    """Those that have one value in each bag."""
    firsts, found = bags.offsets[:-1], {}
    for name, values in columns.items():
        codes = pd.factorize(values)[0]
        if (codes == np.repeat(codes[firsts], bags.sizes)).all():
            found[name] = values[firsts]
    return found


def _even_features(bags: Bags) -> dict[str, Array]:
    """A column such as age is read as a feature, though all of a bag's instances share it."""
    if bags.is_lazy or bags.is_sparse or bags.schema.names is None:
        return {}
    firsts = bags.offsets[:-1]
    low, high = (each.reduceat(bags.instances, firsts) for each in (np.fmin, np.fmax))
    is_even = ~(high > low).any(axis=0)
    if is_even.all():  # as in bags of one instance
        return {}
    found = {}
    for j in np.flatnonzero(is_even).tolist():
        values = low[:, j]
        if j in bags.schema.categories:
            codes = np.nan_to_num(values, nan=-1).astype(int)
            values = text_array([*bags.schema.categories[j], ""])[codes]
        found[bags.feature_names[j]] = values
    return found
