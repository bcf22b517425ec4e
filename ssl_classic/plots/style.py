"""One look for every picture: safe for colour-blind eyes, and legible on a projector."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes

#: The palette of Okabe and Ito (2008), with its faint yellow last.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
#: Shape repeats what colour says. Nine shapes and eight colours give 72 distinct pairs.
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">")
#: For unlabeled rows and baselines.
GREY = "#767676"

SETTINGS: dict[Any, Any] = {
    "font.size": 13,
    "axes.titlesize": 15,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.linewidth": 2.5,
    "lines.markersize": 8,
}


@contextmanager
def styled() -> Iterator[None]:
    """Draw with ``SETTINGS``, and leave the user's own settings as they were."""
    # rc_context would restore every setting, and so undo the interactive mode that Jupyter turns
    # on at the first figure. No later figure would be shown.
    before = {name: matplotlib.rcParams[name] for name in SETTINGS}
    matplotlib.rcParams.update(SETTINGS)
    try:
        yield
    finally:
        matplotlib.rcParams.update(before)


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (7, 5)) -> Axes:
    """Return ``ax``, or the Axes of a new pyplot figure of this size in inches."""
    if ax is not None:
        ax.spines[["top", "right"]].set_visible(False)
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=size, layout="constrained")[1]


def look(i: int) -> dict[str, Any]:
    """Return the colour and marker of the i-th class or method."""
    return {"color": COLORS[i % len(COLORS)], "marker": MARKERS[i % len(MARKERS)]}


def literal(name: Any) -> str:
    """Return a user's name for something so that Matplotlib does not read it as a formula."""
    return str(name).replace("$", r"\$")
