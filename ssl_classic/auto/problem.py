"""The rows that AutoSSL's candidates learn from and are judged on, bounded however large X is."""

import numpy as np

from ..arrays import Array, row_blocks
from ..class_shares.estimate import shares_from_features
from ..graph import KNNGraph
from ..labels import UNLABELED, stratified_folds, stratified_order
from ..preprocessing.scaling import AutoScaler, column_extremes
from .inputs import Inputs
from .views import Spaces, learn_views, varying_in_order

#: A kernel learns from this many rows, of which at most ``ANCHOR_ROWS`` are labeled.
SAMPLE_ROWS, ANCHOR_ROWS = 2000, 1000
#: Scales and principal components come from this many rows.
VIEW_ROWS = 20_000
#: The pool has at most this many unlabeled rows, this many for each dimension of the data, and
#: this many pairs of a row and an anchor.
POOL_ROWS, POOL_ROWS_PER_DIMENSION, POOL_PAIRS = 300_000, 25_000, 2**26
#: More labels than this are many: a fifth of them is held out once, in place of several folds.
JUDGED_ROWS = 5000


class Problem:
    """The training rows, their views, and these sets of row positions.

    Attributes
    ----------
    rows : dict
        "all"; "labeled"; "anchors", the labeled rows that the kernels use, with every class among
        them; "sample", the anchors and then some unlabeled rows; "pool", the labeled rows and then
        many; and "judged", the labeled rows on which every candidate gets held-out scores. All but
        the first are in a random order that does not depend on the order of X.
    """

    def __init__(
        self, inputs: Inputs, codes: Array, classes: Array, scaler: AutoScaler | None, seed: int
    ) -> None:
        self.inputs, self.codes, self.classes, self.n_classes = inputs, codes, classes, len(classes)
        shuffled = shuffle(inputs, seed)
        labeled = stratified_order(shuffled[codes[shuffled] != UNLABELED], codes, 2)
        l = min(len(labeled), max(ANCHOR_ROWS, 2 * self.n_classes))
        unlabeled = shuffled[codes[shuffled] == UNLABELED]
        sample = np.concatenate([labeled[:l], unlabeled, labeled[l:]])[: max(SAMPLE_ROWS, 2 * l)]
        judged = labeled[np.bincount(codes[labeled])[codes[labeled]] > 1]
        self.has_many_labels = len(labeled) > max(JUDGED_ROWS, 2 * l)
        if self.has_many_labels:
            judged = labeled[l:][: min(JUDGED_ROWS, len(labeled) // 5)]

        width = sum(part.astype(bool).sum() for part in inputs.parts.values()) // len(codes) + 1
        first = Spaces({}, inputs.take(shuffled[: np.clip(2**23 // width, SAMPLE_ROWS, VIEW_ROWS)]))
        learn_views(first, scaler)
        self.views, self.main_view = first.views, list(first.views)[-1]
        d = self.views[self.main_view].n_components
        u = min(POOL_ROWS, POOL_ROWS_PER_DIMENSION * d, POOL_PAIRS // (l + 1))
        self.truth = codes[judged]
        self.rows = {
            "all": np.arange(len(codes)),
            "labeled": labeled,
            "anchors": labeled[:l],
            "sample": sample,
            "pool": np.append(labeled, unlabeled[: max(u, len(sample))]),
            "judged": judged,
        }
        self._spaces: dict[str, Spaces] = {}
        self._pool_is_sample = np.array_equal(self.rows["pool"], sample)
        self._graphs: dict[tuple[str, str, str], KNNGraph] = {}
        self._shares: dict[str, Array] = {}

    def spaces(self, which: str) -> Spaces:
        """Return a set of rows in every space."""
        which = "sample" if which == "pool" and self._pool_is_sample else which
        if which not in self._spaces:
            inputs = self.inputs if which == "all" else self.inputs.take(self.rows[which])
            self._spaces[which] = Spaces(self.views, inputs)
        return self._spaces[which]

    def graph(self, which: str, view: str, space: str) -> KNNGraph:
        """Return the neighbour graph of the "sample" or the "pool"."""
        if (which, view, space) not in self._graphs:
            graph = KNNGraph(20 if which == "sample" else 10, metric="euclidean")
            self._graphs[which, view, space] = graph.fit(self.spaces(which)(view, space))
        return self._graphs[which, view, space]

    def shares(self, view: str) -> Array:
        """Return the class shares that the sample shows in a view."""
        if view not in self._shares:
            Z = self.spaces("sample")(view, self.views[view].graph_space)
            self._shares[view] = shares_from_features(Z, self.codes_in("sample"))
        return self._shares[view]

    def places(self, rows: Array, which: str) -> Array:
        """Return where each of ``rows`` stands in a set of rows; -1 if it is not there."""
        place = np.full(len(self.codes), -1)
        place[self.rows[which]] = np.arange(len(self.rows[which]))
        return place[rows]

    def codes_in(self, which: str) -> Array:
        """Return the codes of a set of rows. In the sample only anchors have one."""
        codes = self.codes[self.rows[which]]
        if which == "sample":
            codes[len(self.rows["anchors"]) :] = UNLABELED
        return codes

    def folds(self, n_folds: int) -> list[Array]:
        """Cut the judged rows into stratified folds, as places among them."""
        m = len(self.truth)
        return stratified_folds(np.arange(m), self.truth, min(n_folds, m))


def shuffle(inputs: Inputs, seed: int) -> Array:
    """Return a random order of the rows that depends on their values and not on their positions."""
    key = np.zeros(inputs.shape[0])
    for X in [part for name, part in inputs.parts.items() if name != "embeddings"]:
        (low, high), order, weights = column_extremes(X), varying_in_order(X), np.zeros(X.shape[1])
        weights[order] = np.cos(np.arange(len(order))) / np.where(high > low, high - low, 1)[order]
        key += np.concatenate([X[rows] @ weights for rows in row_blocks(len(key), 1, 8192)])
    return np.argsort(key, kind="stable")[np.random.default_rng(seed).permutation(len(key))]
