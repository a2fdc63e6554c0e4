"""Feature reuse on and off: a radar chart per dataset."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from mldf.measures import MEASURES
from mldf.report import wording
from mldf.report.figures.style import GREY, INK, PALE, WIDTH, label, method_styles
from mldf.study.scoreboard import Scoreboard
from mldf.study.verdicts import GUARDED, NO_REUSE, PUBLISHED, SUBJECTS

_NAMES = {NO_REUSE: "no reuse", PUBLISHED: "mean rule (mldf-mean)", GUARDED: "guarded rule (mldf)"}
_SMALLEST_SPAN = 0.002  # so that rounding-sized gains are not blown up
_HUB = 0.2  # the innermost ring's radius
_ANGLES = np.radians(120 - 60 * np.arange(len(MEASURES) + 1))  # clockwise, and back to the start
_SPOKES = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])
_LEGEND_INCHES = 0.35
_STYLES: dict[str, dict[str, Any]] = {
    NO_REUSE: {"color": INK, "linestyle": (0, (3, 2)), "linewidth": 1, "zorder": 4},
    **{
        s: method_styles([])[s] | {"linewidth": 1.3, "markersize": 3.5, "zorder": 3}
        for s in SUBJECTS
    },
}


def draw_radars(board: Scoreboard, datasets: Sequence[str], width: float = WIDTH) -> Figure:
    n_columns = 1 if width < WIDTH else 2 if len(datasets) == 4 else min(len(datasets), 3)
    n_rows = math.ceil(len(datasets) / n_columns)
    height = n_rows * (2.15 if n_columns == 3 else 2.9) + _LEGEND_INCHES
    figure = Figure(figsize=(width, height))
    grid = figure.add_gridspec(
        n_rows,
        n_columns,
        left=0,
        right=1,
        top=1,
        bottom=_LEGEND_INCHES / height,
        wspace=0,
        hspace=0,
    )
    for place, dataset in enumerate(datasets):
        _radar(figure.add_subplot(grid[place]), dataset, gains(board, dataset))
    shown = [rule for rule in _NAMES if any(board.has(dataset, rule) for dataset in datasets)]
    handles = [Line2D([], [], **_STYLES[rule]) for rule in shown]
    figure.legend(
        handles,
        [_NAMES[rule] for rule in shown],
        loc="lower center",
        ncols=3 if width == WIDTH else 2,
    )
    return figure


def gains(board: Scoreboard, dataset: str) -> dict[str, list[float]]:
    """Each rule's gain over no reuse on each measure, or NaN where a score is undefined."""
    return {
        subject: [
            pair.gain if (pair := board.pair(dataset, measure, subject, NO_REUSE)) else math.nan
            for measure in MEASURES
        ]
        for subject in SUBJECTS
        if board.has(dataset, subject)
    }


def _radar(axes: Axes, dataset: str, by_rule: dict[str, list[float]]) -> None:
    values = [-_SMALLEST_SPAN / 2, _SMALLEST_SPAN / 2, *np.ravel(list(by_rule.values()))]
    rings = np.asarray(
        MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(np.nanmin(values), np.nanmax(values))
    )

    def outline(gain: Sequence[float]) -> np.ndarray:
        return _SPOKES * np.interp([*gain, gain[0]], rings[[0, -1]], [_HUB, 1])

    for ring in rings:
        axes.plot(*outline([ring] * len(MEASURES)), color=PALE, linewidth=0.6, zorder=1)
    for measure, (x, y) in zip(MEASURES, _SPOKES.T, strict=False):
        axes.plot([_HUB * x, x], [_HUB * y, y], color=PALE, linewidth=0.6, zorder=1)
        level = abs(y) < 0.1
        name = wording.title(measure)
        axes.text(
            x * (1.07 if level else 1.35),
            y * 1.14,
            name.replace("-", "-\n") if level and "-" in name else name,
            ha=("left" if x > 0 else "right") if level else "center",
            va="center" if level else "bottom" if y > 0 else "top",
            size=6.5,
        )
    for rule, gain in {NO_REUSE: [0.0] * len(MEASURES), **by_rule}.items():
        axes.plot(*outline(gain), **_STYLES[rule])
    axes.text(0, 1.46, label(dataset), ha="center", weight="bold", size=8.5)
    scale = f"rings {rings[1] - rings[0]:.1g} apart"
    axes.text(0, 1.27, scale, ha="center", size=6.5, color=GREY)
    axes.set(xlim=(-1.65, 1.75), ylim=(-1.3, 1.75), aspect="equal")
    axes.set_axis_off()
