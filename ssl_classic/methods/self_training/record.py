"""The round-by-round record of a self-training fit.

A history is a list with each round's pseudo-labels: a class code for each row, or 0 and 1 for each
cell of a multi-label target, and -1 where there is none.
"""

from typing import TYPE_CHECKING

import numpy as np

from ...arrays import Array, Table
from ...labels import UNLABELED, class_counts, encode_against, encode_cells

if TYPE_CHECKING:
    import pandas as pd


def summarize(before: Array, after: Array, n_classes: int, changed: float) -> dict[str, float]:
    """Return one line of the record. Class counts are keyed by code until the table is made."""
    differs = before != after
    counts = class_counts(after, n_classes) if after.ndim == 1 else (after == 1).sum(axis=0)
    return {
        "added": int(np.count_nonzero(differs & (after != UNLABELED))),
        "dropped": int(np.count_nonzero(differs & (before != UNLABELED))),
        "total": int(np.count_nonzero(after != UNLABELED)),
        **{f"class_{code}": count for code, count in enumerate(counts.tolist())},
        "changed": changed,
    }


def label_rounds(history: list[Array]) -> Array:
    """Return the round since which each pseudo-label of the last round has stood, or -1."""
    rounds = np.full(history[0].shape, -1)
    for number in range(1, len(history)):
        rounds[history[number] != history[number - 1]] = number
    rounds[history[-1] == UNLABELED] = -1
    return rounds


def round_table(
    rows: list[dict[str, float]], history: list[Array], classes: Array, y_true: Table
) -> "pd.DataFrame":
    """Return the lines as a data frame, graded where ``y_true`` knows the answer."""
    import pandas as pd

    names = {f"class_{code}": f"class_{name}" for code, name in enumerate(_plain(classes))}
    table = pd.DataFrame(rows).rename(columns=names).rename_axis("round")
    if y_true is None:
        return table
    if len(history) != len(rows):
        raise ValueError("A streamed pool leaves no pseudo-labels behind to compare with y_true.")
    truth = encode_against(classes, y_true) if history[0].ndim == 1 else encode_cells(y_true)
    if truth.shape != history[0].shape:
        raise ValueError(
            f"y_true must cover the training rows, shape {history[0].shape}, got {truth.shape}."
        )
    graded = [(pseudo != UNLABELED) & (truth != UNLABELED) for pseudo in history]
    right = [known & (pseudo == truth) for known, pseudo in zip(graded, history, strict=True)]
    table["correct"] = [mask.sum() for mask in right]
    table["added_correct"] = [
        np.sum(mask & ~earlier) for mask, earlier in zip(right, [right[0], *right], strict=False)
    ]
    table["precision"] = table["correct"] / [mask.sum() for mask in graded]
    return table


def _plain(classes: Array) -> list[object]:
    """Whole numbers become floats when NaN marks the unlabeled rows; name them as they were."""
    return [int(name) if isinstance(name, float) else name for name in classes.tolist()]
