"""Naming a cluster of sentences by its words."""

import numpy as np

from milviz._utils.arrays import Array

N_WORDS = 3
_WORD = r"[^\W\d_]{3,}+(?!['’]t\b)"  # not the “don” of “don't”


def names_by_words(texts: Array, rows: Array, own_names: Array) -> dict[str, str]:
    """For each cluster, the words that are common in it and rare among all the ``texts``.

    ``own_names`` has the cluster of each of ``rows``. A cluster keeps its own name if no word
    recurs in it, or if another has the same words.
    """
    from sklearn.feature_extraction.text import CountVectorizer

    names = {name: name for name in np.unique(own_names).tolist()}
    counter = CountVectorizer(binary=True, stop_words="english", token_pattern=_WORD)
    try:
        has_word = counter.fit_transform(texts)
    except ValueError:  # no words at all
        return names
    words, overall = counter.get_feature_names_out(), np.ravel(has_word.mean(axis=0))
    for name in names:
        members = rows[own_names == name]
        counts = np.ravel(has_word[members].sum(axis=0))
        shares = counts / len(members)
        scores = (counts > 1) * shares * np.log(np.maximum(shares / overall, 1))
        best = [j for j in np.argsort(-scores, kind="stable")[:N_WORDS] if scores[j] > 0]
        if best and (by_words := ", ".join(words[best])) not in names.values():
            names[name] = by_words
    return names
