"""Turn texts into tf-idf of their words and character n-grams, or into its singular vectors."""

import re
import unicodedata
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils import Tags
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import check_is_fitted

from ..arrays import Matrix, Sparse, Table, row_blocks
from ..parameters import check_integer

#: Letters and digits, with the accents and vowel signs that \w leaves out; or one pictograph.
WORD = re.compile(r"[\w\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u109f\u1780-\u17d3]+"
                  r"|[\u2600-\u27bf\U0001f300-\U0001faff]")  # fmt: skip
#: In Thai, Lao, Burmese, Khmer, Chinese and Japanese, a run of letters is a phrase and no word.
UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3\u3040-\u9fff]")
#: In Chinese, Japanese and Korean a character is a syllable or a word, so n-grams are shorter.
SYLLABIC = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]")
#: The vocabulary and the singular vectors come from this many distinct texts at most.
SAMPLE_TEXTS = 20_000


class TextVectorizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Tf-idf of words and of the character n-grams within them. It reads no label.

    A term that occurs c times in a text, and in m of the n distinct texts, gets the weight
    (1 + log c) (1 + log((1 + n) / (1 + m))). Words and n-grams each make up half of a row's unit
    length. The n-grams, of 3 to 5 characters, link "refund" to "refunded" and to "refnd", and
    serve scripts without spaces; in Chinese, Japanese and Korean they have 1 to 3 characters.

    Parameters
    ----------
    n_components : int, optional
        Return this many leading singular vectors as a dense array, or as many as there are.
        By default the tf-idf itself is returned, as a sparse array.
    max_features : int, default=50_000
        Keep the terms that occur in the most texts.

    Attributes
    ----------
    terms_ : ndarray of str
        The words and then the n-grams. An n-gram is in brackets, with a space for a word's edge.
    idf_ : ndarray
    axes_ : ndarray of shape (terms, components) or None

    Examples
    --------
    >>> Z = TextVectorizer().fit_transform(["a refund", "Refunded?", "new card"])
    >>> (Z @ Z.T).toarray()[0] > 0
    array([ True,  True, False])
    """

    def __init__(self, n_components: int | None = None, *, max_features: int = 50_000) -> None:
        self.n_components = n_components
        self.max_features = max_features

    def fit(self, X: Table, y: Table = None) -> Self:
        """Learn the terms from a list or a column of texts. ``y`` is ignored."""
        check_integer("max_features", self.max_features)
        texts = sorted(set(as_texts(X)))  # so that the order of the rows has no effect
        texts = texts[:: -(-len(texts) // SAMPLE_TEXTS)]
        terms = CountVectorizer(analyzer=_terms_of_word, dtype=np.float32)
        counts, words = _count_words(texts)
        counts = counts @ terms.fit_transform(words)
        n_texts = np.bincount(counts.indices, minlength=counts.shape[1])
        names = terms.get_feature_names_out()
        kept = np.argsort(-n_texts, kind="stable")[: self.max_features]
        is_ngram = np.array([name.startswith("[") for name in names[kept]])
        kept = kept[np.lexsort((kept, is_ngram))]
        self.terms_, self._n_words = names[kept], int(np.sum(~is_ngram))
        self.idf_ = (1 + np.log((1 + len(texts)) / (1 + n_texts[kept]))).astype(np.float32)
        self.axes_, self._n_features_out = None, len(kept)
        if self.n_components is not None:
            check_integer("n_components", self.n_components)
            Z = self._weigh(counts[:, kept])
            _, s, axes = randomized_svd(Z, self.n_components, n_iter=3, random_state=0)
            self.axes_ = np.ascontiguousarray(axes[s >= 1e-4 * s[0]].T)
            self._n_features_out = self.axes_.shape[1]
        return self

    def transform(self, X: Table) -> Matrix:
        """Return a row of single-precision numbers for each text; zeros for an empty one."""
        check_is_fitted(self)
        texts, parts = as_texts(X), list[Any]()
        terms = CountVectorizer(analyzer=_terms_of_word, vocabulary=self.terms_, dtype=np.float32)
        for rows in row_blocks(len(texts), 1, SAMPLE_TEXTS):
            counts, words = _count_words(texts[rows])
            Z = self._weigh(counts @ terms.transform(words))
            parts.append(Z if self.axes_ is None else Z @ self.axes_)
        return sparse.vstack(parts, "csr") if self.axes_ is None else np.vstack(parts)

    def _weigh(self, counts: Sparse) -> Sparse:
        Z = sparse.csr_array(counts)
        Z.data = (1 + np.log(Z.data)) * self.idf_[Z.indices]
        halves = 2 * np.repeat(np.arange(Z.shape[0]), np.diff(Z.indptr))
        halves += Z.indices >= self._n_words
        Z.data /= np.sqrt(np.bincount(halves, Z.data**2))[halves]
        return sparse.csr_array(normalize(Z, copy=False))

    def __sklearn_tags__(self) -> Tags:
        return text_tags(super().__sklearn_tags__())


def as_texts(X: Table) -> list[str]:
    """Return a list, a series or a table of one column as texts. A missing value is empty."""
    if isinstance(X, str | bytes):
        raise ValueError("X must be a list of texts, not a single text.")
    values = np.asarray(X, dtype=object)
    if values.shape[1:] not in [(), (1,)] or not values.ndim or not values.size:
        raise ValueError(f"X must be a list or one column of texts, got the shape {values.shape}.")
    values = np.where(pd.isna(values), "", values).ravel()
    return [text.decode() if isinstance(text, bytes) else str(text) for text in values]


def text_tags(tags: Any) -> Tags:
    """Declare to scikit-learn that the input is one column of texts."""
    tags.input_tags.string = tags.input_tags.one_d_array = tags.input_tags.allow_nan = True
    tags.input_tags.two_d_array = False
    return tags


def _count_words(texts: list[str]) -> tuple[Sparse, list[str]]:
    """Return the counts of the words, and the words: each is then cut into n-grams only once."""
    counter = CountVectorizer(analyzer=_words_of_text, dtype=np.float32)
    counts = counter.fit_transform([*texts, "a"])  # it refuses texts that have no word at all
    return sparse.csr_array(counts)[:-1], list(counter.get_feature_names_out())


def _words_of_text(text: str) -> list[str]:
    return WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def _terms_of_word(word: str) -> list[str]:
    sizes, edged = ((1, 2, 3), word) if SYLLABIC.search(word) else ((3, 4, 5), f" {word} ")
    ngrams = [f"[{edged[i : i + n]}]" for n in sizes for i in range(len(edged) - n + 1)]
    return ngrams if UNSPACED.search(word) else [word, *ngrams]
