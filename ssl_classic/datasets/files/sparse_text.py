"""Read the sparse text formats of SVM-light, LIBSVM and oll: ``label index:value ...``.

scikit-learn's reader takes neither oll's unsorted indices nor SVM-light's ``cost:``, and its errors
do not name the line.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ...arrays import Array, Sparse
from ...parameters import check_choice
from ...preprocessing.notation import matches
from .disk import FileError, FilePath, note, read_lines
from .tables import FileDataset, check_class_count

SPARSE_FORMATS = ("svmlight", "libsvm", "oll")
MAX_INDEX = 2**31 - 2
PAIR = r"[-+]?\d+:[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf)"


def read_sparse(
    path: FilePath,
    format: str | None = None,
    *,
    pool: FilePath | None = None,
    encoding: str | None = None,
) -> FileDataset:
    """Read rows of the form ``label index:value index:value ... # comment`` into a CSR array.

    Parameters
    ----------
    path : str or Path
    format : {"svmlight", "libsvm", "oll"}, optional
        In SVM-light the label 0 means unlabeled; in the others it is a class. Without a format, 0
        is unlabeled beside -1 and +1 and an error otherwise. A row with no label is unlabeled.
        Indices count from 1, or from 0 in oll and in files that use the index 0.
    pool : str or Path, optional
        A second file, whose rows follow and are unlabeled whatever it says.
    encoding : str, optional
    """
    check_choice("format", format, [None, *SPARSE_FORMATS])
    X, y, rows, spellings = _parse(path, encoding)
    if format is None and (y == 0).any():
        if set(spellings) != {-1, 0, 1}:
            cause = "the label 0 is a class with --format libsvm, unlabeled with --format svmlight."
            raise FileError(path, f"line {rows['line'][np.argmax(y == 0)]}", cause)
        note(path, "the label 0 is read as unlabeled. If it is a class, give --format libsvm.")
    check_class_count(path, None, len(spellings))
    if format in (None, "svmlight"):
        y = np.where(y == 0, np.nan, y)
        spellings.pop(0, None)
    if pool is not None:
        X_pool, _, pool_rows, pool_classes = _parse(pool, encoding)
        if len(pool_classes) > 1:
            note(pool, "this is the pool, so its labels are not used.")
        X, rows = sparse.vstack([X, X_pool], "csr"), pd.concat([rows, pool_rows], ignore_index=True)
        y = np.append(y, np.full(len(pool_rows), np.nan))
    if not X.nnz:
        raise FileError(path, None, "no row holds an index:value pair.")
    first = int(format != "oll" and X.indices.min() > 0)
    X = Sparse((X.data, X.indices - first, X.indptr))
    return FileDataset(X, y, name=Path(path).name, rows=rows, spellings=spellings)


def _parse(path: FilePath, encoding: str | None) -> tuple[Sparse, Array, pd.DataFrame, dict]:
    """Return X with a column for every possible index, y, the lines, and each label as typed."""
    lines = pc.utf8_rtrim(read_lines(path, encoding)[0], "\r\n")
    bodies = pc.utf8_trim_whitespace(pc.list_element(pc.split_pattern(lines, "#"), 0))
    numbers = np.flatnonzero(pc.not_equal(bodies, ""))
    words = pc.utf8_split_whitespace(bodies.take(numbers))
    tokens, row = words.flatten(), pc.list_parent_indices(words).to_numpy()

    def refuse(wrong: Array, cause: str) -> None:
        if len(wrong):
            place = f"line {numbers[row[wrong[0]]] + 1}"
            raise FileError(path, place, f"{tokens[wrong[0]].as_py()[:40]!r} {cause}")

    is_pair = matches(tokens, PAIR)
    pairs, others = np.flatnonzero(is_pair), np.flatnonzero(~is_pair)
    is_label = np.isin(others, words.offsets) & matches(tokens.take(others), "[^:]*")
    is_skipped = matches(tokens.take(others), "(qid|cost|sid):.*")
    refuse(others[~is_label & ~is_skipped], "is not index:value.")
    labels = others[is_label]
    typed, y = tokens.take(labels).to_pandas(), np.full(len(numbers), np.nan)
    y[row[labels]] = classes = pd.to_numeric(typed, errors="coerce").astype(float)
    refuse(labels[classes % 1 != 0], "is no label: not a whole number.")

    halves = pc.split_pattern(tokens.take(pairs), ":").flatten()
    index, value = np.array(halves.cast(pa.float64())).reshape(-1, 2).T
    is_valid = (index >= 0) & (index <= MAX_INDEX) & np.isfinite(value)
    refuse(pairs[~is_valid], f"needs an index from 0 to {MAX_INDEX} and a finite value.")
    places = row[pairs].astype(np.int32), index.astype(np.int32)
    refuse(pairs[pd.Index(row[pairs] << 31 | places[1]).duplicated()], "gives its index twice.")
    X = Sparse((value, places), (len(y), MAX_INDEX + 1))
    texts = lines.take(numbers).to_pandas()
    rows = pd.DataFrame({"file": Path(path).name, "line": numbers + 1, "row": texts})
    return X, y, rows, typed.groupby(classes).first().to_dict()
