"""Turn a column of labels, as people type them, into classes."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Array
from .files import FileError, FilePath, note
from .sheet import as_texts, tidy

#: Classes whose names other programs write for a missing value.
LOOK_MISSING = {"na", "n/a", "#n/a", "nan", "none", "null", "<na>", "-", "?"}
LOOK_MISSING |= {"unlabeled", "unlabelled", "unknown", "missing", "tbd"}
#: A column with more distinct fractions than this holds measurements.
MAX_FRACTIONS = 20


class Classes(NamedTuple):
    """y with NaN in the unlabeled rows, and for each class its most common cell in the file."""

    y: Array
    spellings: dict[Any, Any]


def read_classes(
    path: FilePath, cells: pd.Series, unlabeled: Collection[str] = (), case_sensitive: bool = False
) -> Classes:
    """Read labels. An empty cell is unlabeled, and so is "?" unless other marks are given.

    Classes are numbers if all are whole numbers, and text otherwise.
    """

    def key_of(text: str) -> str:
        if re.fullmatch(r"[-+]?\d{1,15}([.,]0*)?", text) and not re.match(r"0\d|.*000$", text):
            return str(int(re.split("[.,]", text)[0]))
        return text if case_sensitive else text.casefold()

    texts = as_texts(cells).reset_index(drop=True)
    keys = texts.map({text: key_of(text) for text in texts.unique()})
    marks = [unlabeled] if isinstance(unlabeled, str) else list(unlabeled)
    if not marks and (keys == "?").any():
        note(path, f"{(keys == '?').sum()} rows whose label is '?' are read as unlabeled.")
    labeled = ~keys.isin(["", *(key_of(tidy(mark)) for mark in marks or ["?"])])
    keys, texts = keys[labeled], texts[labeled]
    if sum(bool(re.fullmatch(r"-?\d*[.,]\d+", key)) for key in keys.unique()) > MAX_FRACTIONS:
        raise FileError(path, f"column {cells.name!r}", "this holds measurements, not classes.")

    are_numbers = all(re.fullmatch(r"0|-?[1-9]\d{0,14}", key) for key in keys.unique())
    y = np.full(len(cells), np.nan, dtype=float if are_numbers else object)
    spellings, found = {}, set(keys)
    for key, typed in texts.groupby(keys):
        counts = typed.value_counts()
        name = counts.index[0]
        if len(counts) > 1:
            note(path, f"{' and '.join(map(repr, counts.index))} are read as one class.")
        # scikit-learn's mark is -1, and SVM-light's is 0 between -1 and +1.
        is_mark = len(found) > 2 and "-1" in found and key in ("-1", "0")
        is_mark = is_mark and len(typed) > len(keys) / 2
        if is_mark or name.casefold() in LOOK_MISSING:
            note(
                path,
                f"{name!r} is read as a class ({len(typed)} rows). "
                f"If it marks unlabeled rows, give --unlabeled={name}",
            )
        label = float(key) if are_numbers else name
        y[typed.index] = label
        cell = cells.iloc[(typed == name).idxmax()]
        spellings[label] = cell.strip() if isinstance(cell, str) else cell
    return Classes(y, spellings)
