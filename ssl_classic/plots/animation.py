"""Replay an iterative fit."""

import base64
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from ..arrays import Table
from ..parameters import check_integer, check_real
from .methods import plot_margin, plot_method, plot_pseudo_labels
from .style import styled


class Replay(FuncAnimation):
    """A Matplotlib animation that shows itself in Jupyter, as a GIF that needs no script."""

    def __repr__(self) -> str:
        return "<The steps of the fit>"

    def _repr_html_(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            self.save(path := Path(folder, "fit.gif"), writer="pillow")
            gif = base64.b64encode(path.read_bytes()).decode()
        return f'<img alt="The steps of the fit" src="data:image/gif;base64,{gif}">'


def animate(
    model: Any,
    X: Table,
    y: Table,
    path: str | Path | None = None,
    *,
    max_frames: int = 20,
    fps: float = 2,
) -> Replay:
    """Fit a copy of an iterative model, and draw its own picture after each step.

    The result plays as the last line of a notebook cell. With a ``path`` it is also saved as a GIF.
    Of a fit with more than ``max_frames`` steps, the early ones, where most happens, are favoured.
    """
    check_integer("max_frames", max_frames, 2)
    check_real("fps", fps, ends="()")
    if not hasattr(model, "replay"):
        raise ValueError(f"{type(model).__name__} takes no steps to replay. Use plot_method.")
    frames = model.replay(X, y)
    count = min(max_frames, len(frames))
    steps = np.arange(count) + ((len(frames) - count) * np.linspace(0, 1, count) ** 2).astype(int)
    figure = Figure((7.5, 5.5), dpi=80)
    FigureCanvasAgg(figure)
    ax = figure.add_axes((0.05, 0.22, 0.82, 0.7))  # fixed, so that the picture does not jump

    @styled
    def draw(i: int) -> list[Any]:
        ax.clear()
        frame = frames[steps[i]]
        if hasattr(frame, "labeling_"):
            plot_margin(frame, X, y, ax, since=frames[steps[max(i - 1, 0)]].labeling_)
        elif hasattr(frame, "pseudo_labels_"):
            plot_pseudo_labels(frame, X, y, ax, n_rounds=len(frames))
        else:
            plot_method(frame, X, y, ax)
        ax.set_title(f"step {steps[i] + 1} of {len(frames)}", loc="right", fontsize=13)
        return []

    replay = Replay(figure, draw, count, init_func=list, interval=1000 / fps)
    if path is not None:
        replay.save(path, writer="pillow")
    return replay
