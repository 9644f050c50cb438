"""Sentences as features: TF-IDF, reduced by a truncated SVD."""

import re
from dataclasses import dataclass

import numpy as np

from milviz._utils.arrays import Array, Matrix
from milviz._utils.errors import InputError
from milviz.data.tokens import words

MAX_WORDS = 20_000
MAX_DIMENSIONS = 64


@dataclass(frozen=True, eq=False)
class TextModel:
    """A fitted map from text to unit vectors, held as plain arrays so that it can be saved.

    ``knows_scripts`` is False in a model saved when text was cut by the rules of English alone. New
    text is cut in the same way, since the model's words fit no other.
    """

    words: tuple[str, ...]
    idf: Array  # (words,)
    components: Array  # (dimensions, words)
    knows_scripts: bool = True

    @classmethod
    def fit(cls, texts: Array) -> "TextModel":
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.utils.extmath import randomized_svd

        vectorizer = TfidfVectorizer(analyzer=words, max_features=MAX_WORDS)
        try:
            tfidf = vectorizer.fit_transform(sorted(texts))  # the SVD draws by position
        except ValueError:
            raise InputError("The text column holds no words.") from None
        _, _, components = randomized_svd(tfidf, min(MAX_DIMENSIONS, *tfidf.shape), random_state=0)
        return cls(tuple(vectorizer.get_feature_names_out()), vectorizer.idf_, components)

    @property
    def feature_names(self) -> tuple[str, ...]:
        """Each dimension, named by its two weightiest words."""
        tops = np.argsort(-np.abs(self.components), axis=1)[:, :2]
        return tuple(
            f"text {i + 1} ({', '.join(self.words[j] for j in top)})" for i, top in enumerate(tops)
        )

    def tfidf(self, texts: Array) -> Matrix:
        from sklearn.feature_extraction.text import CountVectorizer
        from sklearn.preprocessing import normalize

        cut = words if self.knows_scripts else lambda text: re.findall(r"\w+", text.lower())
        counts = CountVectorizer(analyzer=cut, vocabulary=self.words).transform(texts)
        return normalize(counts.multiply(self.idf).tocsr())

    def transform(self, texts: Array) -> Array:
        from sklearn.preprocessing import normalize

        return normalize(self.tfidf(texts) @ self.components.T)
