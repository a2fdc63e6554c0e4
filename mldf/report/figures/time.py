"""Accuracy against time."""

from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from mldf.measures import MEASURES
from mldf.report import wording
from mldf.report.figures.style import GREY, WIDTH, label, method_styles
from mldf.study.scoreboard import error

Point = tuple[float, float]  # seconds, score


def draw_accuracy_against_time(
    points: dict[str, dict[str, Point]], methods: Sequence[str]
) -> Figure:
    """`points` is by measure, then by method."""
    figure = Figure(figsize=(WIDTH, 4.9), layout="constrained")
    marker: dict[str, Any] = {
        "linestyle": "",
        "markersize": 6.5,
        "markeredgecolor": "white",
        "markeredgewidth": 0.4,
    }
    styles = {method: style | marker for method, style in method_styles(methods).items()}
    times = [seconds for panel in points.values() for seconds, _ in panel.values()]
    for place, (axes, measure) in enumerate(zip(figure.subplots(2, 3).flat, MEASURES, strict=True)):
        panel = points.get(measure, {})
        for method, point in panel.items():
            axes.plot(*point, **styles[method], zorder=3)
        if front := unbeaten(measure, panel.values()):
            axes.step(*zip(*front, strict=True), "--", where="post", color=GREY, linewidth=0.7)
        axes.set(
            title=wording.arrowed(measure), xscale="log", xlim=(min(times) / 2, max(times) * 2)
        )
        axes.set_xlabel("Seconds to fit and predict" if place >= 3 else "")
        axes.xaxis.set_major_locator(
            LogLocator(subs=(1,) if max(times) > 30 * min(times) else (1, 3))
        )
        axes.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.margins(y=0.1)
        axes.grid()
    shown = [method for method in methods if any(method in panel for panel in points.values())]
    names = [label(method) for method in shown]
    figure.legend(
        [Line2D([], [], **styles[method]) for method in shown],
        names,
        loc="outside lower center",
        ncols=min(7, 100 // (max(map(len, names)) + 6)),
        handletextpad=0.2,
        columnspacing=1.2,
    )
    return figure


def unbeaten(measure: str, points: Iterable[Point]) -> list[Point]:
    """The points that no faster one beats, from fast to slow."""
    front: list[Point] = []
    for seconds, score in sorted(points, key=lambda point: (point[0], error(measure, point[1]))):
        if not front or error(measure, score) < error(measure, front[-1][1]):
            front.append((seconds, score))
    return front
