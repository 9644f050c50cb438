"""Naming a cluster of sentences by its words."""

import numpy as np
import regex
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from milviz._utils.arrays import Array
from milviz.data import tokens

N_WORDS = 3
_EARLIER_WORD = r"[^\W\d_]{3,}+(?!['’]t\b)"
_NEGATED = regex.compile(r"(?i)\b\w+n['’]t\b")  # it would leave the “don” of “don't”
# Shorter words mostly serve grammar, as do those in hiragana alone. A syllable's sign counts more.
_TELLING = regex.compile(r"(?!\p{Hiragana}+$)([\p{L}\p{M}]{3,}|[\p{Han}\p{Hangul}\p{Katakana}]\w)")


def names_by_words(
    texts: Array, rows: Array, own_names: Array, knows_scripts: bool = True
) -> dict[str, str]:
    """For each cluster, the words that are common in it and rare among all the ``texts``.

    ``own_names`` has the cluster of each of ``rows``. A cluster keeps its own name if no word
    recurs in it, or if another has the same words. ``knows_scripts`` is as in `TextModel`: a saved
    run keeps its user's names under the words that it found then.
    """
    names = {name: name for name in np.unique(own_names).tolist()}
    counter = CountVectorizer(binary=True, analyzer=_telling_words)
    if not knows_scripts:
        counter = CountVectorizer(binary=True, stop_words="english", token_pattern=_EARLIER_WORD)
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


def _telling_words(text: str) -> list[str]:
    words = tokens.words(_NEGATED.sub("", text))
    return [word for word in words if word not in ENGLISH_STOP_WORDS and _TELLING.fullmatch(word)]
