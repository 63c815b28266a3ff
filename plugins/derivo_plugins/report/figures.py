"""The plots with a line for each setup."""

import itertools
import re
import textwrap
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import methodcaller
from typing import Any, Literal

import attrs
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, NullLocator
from matplotlib.transforms import Affine2D

from derivo_plugins.report.curves import Curve, Curves

# Okabe and Ito's colours, which stay apart under colour blindness, without their pale yellow.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
_DASHES = ("solid", "dashed", "dotted")
_MARKERS = dict(zip(_DASHES, "os^", strict=True))
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
PENS: list[tuple[str, Any]] = [
    (colour, dashes) for dashes, colour in itertools.product(_DASHES, _COLOURS)
]
MAX_BANDS = len(_COLOURS)
LARGEST = 1e100  # Matplotlib's margins overflow near the largest floats
PAIRED_OBJECTIVES = 4
SIZE = (4.4, 3.0)
STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#888888",
    "grid.color": "#e8e8e8",
    "xtick.color": "#555555",
    "ytick.color": "#555555",
    "xtick.bottom": False,
    "ytick.left": False,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "axes.titley": 1,  # or Matplotlib measures every label to make room for a title
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "derivo",
}


@attrs.frozen
class Panel:
    name: str
    title: str
    curve: Callable[[Curves], Curve]
    y_label: str
    x_label: str = "Generation"
    faint: Callable[[Curves], Curve] | None = None
    """A second curve, drawn behind the first."""
    marks: Literal["line", "steps", "dots"] = "line"
    logarithmic: str = ""
    """The axes that may be: x, y or both."""


def _mean(column: str, title: str, label: str) -> Panel:
    return Panel(column.replace("_", "-"), title, methodcaller("mean", column), label)


def _median(column: str, title: str, label: str, logarithmic: str = "") -> Panel:
    curve = methodcaller("median", column)
    return Panel(column.replace("_", "-"), title, curve, label, logarithmic=logarithmic)


_BEST, _CV = "Best fitness so far", "coefficient of variation"
SUCCESS = Panel("success", "Cumulative success", Curves.success, "Runs solved (%)")
SUCCESSES = (
    SUCCESS,
    Panel(
        "success-by-evaluations",
        "Success by evaluations",
        Curves.success_by_evaluations,
        "Runs solved (%)",
        "Evaluations",
    ),
)
TEST = Panel(
    "test-fitness",
    "Test and training fitness",
    Curves.test_by_generation,
    "Test (thick), training (thin)",
    faint=Curves.best_by_generation,
    logarithmic="y",
)
FITNESS = (
    Panel(
        "best-fitness",
        "Best fitness by generation",
        Curves.best_by_generation,
        _BEST,
        logarithmic="y",
    ),
    Panel(
        "best-fitness-by-evaluations",
        "Best fitness by evaluations",
        Curves.best_by_evaluations,
        _BEST,
        "Evaluations",
        logarithmic="y",
    ),
    Panel(
        "final-fitness",
        "Where the runs ended",
        Curves.final,
        "Runs this good (%)",
        "Best fitness",
        marks="steps",
        logarithmic="x",
    ),
    _median("mean_fitness", "Mean fitness of the population", "Mean fitness", "y"),
    _median("cv_fitness", "Spread of fitness in the population", f"Fitness: {_CV}"),
)
INVALID = _mean("invalid", "Invalid individuals", "Invalid individuals")
TREES = (
    _mean("mean_height", "Height", "Mean height"),
    _mean("mean_bushiness", "Bushiness", "Mean bushiness"),
    _mean("mean_choice_nodes", "Choice nodes", "Mean choice nodes"),
    _mean("cv_height", "Spread of height", f"Height: {_CV}"),
    _mean("cv_bushiness", "Spread of bushiness", f"Bushiness: {_CV}"),
    _mean("var_choice_nodes", "Spread of choice nodes", "Variance of choice nodes"),
)


def metric_panel(place: int, column: str) -> Panel:
    name = f"metric-{place}-{file_name(column)}"
    label = textwrap.fill(column, 38, max_lines=2, placeholder="...")
    return Panel(name, column, methodcaller("median", column), label)


def file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", text)[:60]


def front_panels(objectives: int) -> Iterator[Panel]:
    for pair in itertools.combinations(range(min(objectives, PAIRED_OBJECTIVES)), 2):
        x, y = (f"Objective {each + 1}" for each in pair)
        suffix = f"-{pair[0] + 1}-{pair[1] + 1}" if objectives > 2 else ""
        middle, every, attained = (
            methodcaller(name, pair) for name in ("middle_front", "all_fronts", "attainment")
        )
        yield Panel(f"fronts{suffix}", "Fronts", middle, y, x, every, "dots", "xy")
        yield Panel(f"attainment{suffix}", "Attainment", attained, y, x, None, "steps", "xy")


class Plotter:
    """Draws one problem's panels by turns on one figure, whose axes and legend are slow to make."""

    def __init__(self, setups: Mapping[str, Curves]) -> None:
        """They come by their labels in the legend."""
        self._setups, self._figure = setups, Figure(SIZE)
        self._axes = new_axes(self._figure, 0.75)
        _add_legend(self._figure, list(setups))

    def plot(self, panel: Panel) -> Figure:
        """The figure shows it until the next call."""
        axes = self._axes
        for artist in (*axes.lines, *axes.collections):
            artist.remove()
        axes.relim()
        axes.set(xlabel=panel.x_label, ylabel=panel.y_label, xlim=(1, 2), ylim=(1, 2))
        curves = [panel.curve(each) for each in self._setups.values()]
        faint = [panel.faint(each) for each in self._setups.values() if panel.faint]
        for name in "xy":
            lines = [getattr(each, name) for each in (*curves, *faint) if name in panel.logarithmic]
            fit_scale(axes, name, lines)
        counts = panel.marks == "line"
        axes.set_xmargin(0 if counts else 0.05)
        if counts:
            _fit_counts(axes, [each.x[-1] for each in curves])
        for curve, pen in zip(faint, PENS, strict=False):
            _draw(
                axes, curve, pen, panel, linewidth=0.7, markersize=2, alpha=0.8 if counts else 0.3
            )
        for curve, pen in zip(curves, PENS, strict=False):
            if curve.band and len(curves) <= MAX_BANDS:
                x, low, high = map(_bounded, (curve.x, *curve.band))
                step: Any = None if counts else "post"
                axes.fill_between(x, low, high, step=step, color=pen[0], alpha=0.14, linewidth=0)
            _draw(axes, curve, pen, panel, linewidth=1.6, markersize=4)
        axes.autoscale()  # only now, or every band would work the limits out again
        if panel.y_label.endswith("(%)"):
            axes.set_ylim(0, min(102, axes.get_ylim()[1]))
        return self._figure


def _fit_counts(axes: Axes, ends: Sequence[float]) -> None:
    """Logarithmic if a setup would be squashed, as a population's 50 generations are by (1+4)'s."""
    if max(ends) > 20 * max(min(ends), 10):
        axes.set_xscale("symlog", linthresh=1, linscale=0.3)
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def new_axes(figure: Figure, left: float) -> Axes:
    """Margins, in inches, and labels have fixed places: neighbours line up, and none is sought."""
    width, height = figure.get_size_inches()
    figure.subplots_adjust(left / width, 0.45 / height, 1 - 0.2 / width, 1 - 0.16 / height)
    axes = figure.add_subplot(axisbelow=True)
    axes.grid()
    axes.xaxis.set_label_coords(0.5, -0.25 / (height - 0.61))
    axes.yaxis.set_label_coords(-0.53 / (width - left - 0.2), 0.5)
    axes.yaxis.label.set_parse_math(False)
    return axes


def _draw(axes: Axes, curve: Curve, pen: tuple[str, str], panel: Panel, **weight: Any) -> None:
    axes.plot(
        _bounded(curve.x),
        _bounded(curve.y),
        color=pen[0],
        linestyle="none" if panel.marks == "dots" else pen[1],
        drawstyle="steps-post" if panel.marks == "steps" else "default",
        marker=_MARKERS[pen[1]] if panel.marks == "dots" or len(curve.x) == 1 else "",
        markeredgewidth=0,
        **weight,
    )


def _bounded(values: Any) -> Any:
    return np.where(np.isfinite(values), np.clip(values, -LARGEST, LARGEST), np.nan)


def fit_scale(axes: Axes, name: str, lines: Sequence[Any]) -> None:
    """Logarithmic where the values span a wide range; wider still if they reach zero."""
    set_scale, axis = getattr(axes, f"set_{name}scale"), getattr(axes, f"{name}axis")
    values = _bounded(np.concatenate([[], *lines]))
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    span = sizes.max() / max(sizes.min(), 1 / LARGEST) if sizes.size else 1
    if span > 50 and np.nanmin(values) > 0:
        set_scale("log")
    elif span > 1000:
        threshold = 10 ** np.floor(np.log10(sizes.max() / min(span, 1e12)))
        set_scale("symlog", linthresh=threshold, linscale=np.log10(min(span, 1e12)) / 6)
    else:
        set_scale("linear")
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    if axis.get_scale() != "linear":
        axis.get_major_locator().set_params(numticks=6)
        axis.set_major_formatter(_power_of_ten)
    axis.set_minor_locator(NullLocator())  # they take longer to draw than all the rest


def _power_of_ten(value: float, place: int) -> str:
    """In plain text, as Matplotlib is slow to set mathematics."""
    if not value or 1e-2 <= abs(value) < 1e4:
        return f"{value:g}".replace("-", "\N{MINUS SIGN}")
    digit, exponent = f"{value:.0e}".split("e")
    factor = digit.removesuffix("1") if abs(int(digit)) == 1 else f"{digit}\N{MIDDLE DOT}"
    return factor.replace("-", "\N{MINUS SIGN}") + f"10{str(int(exponent)).translate(_RAISED)}"


def wrapped(names: Iterable[str], width: int) -> tuple[list[str], float, float]:
    """Labels of several lines, and about the inches that the widest and the tallest take."""

    def inches(character: str) -> float:
        is_double = unicodedata.east_asian_width(character) in "WF"
        return 0.125 if is_double or character in "MWmw" else 0.09 if character.isupper() else 0.07

    labels = [textwrap.wrap(name, width, max_lines=8, placeholder="...") or [""] for name in names]
    widest = max(sum(map(inches, line)) for lines in labels for line in lines)
    return list(map("\n".join, labels)), widest, 0.15 * max(map(len, labels))


def _add_legend(figure: Figure, names: list[str]) -> None:
    """It hangs below the plot, where the page can cut it off. Matplotlib's own would be laid out
    anew for each panel, which takes half as long as drawing the panel.
    """
    labels, wide, _ = wrapped(names, 52)
    columns = max(1, int((SIZE[0] - 0.3) // (wide + 0.55)))
    place = Affine2D().scale(1 / SIZE[0], 1 / SIZE[1]) + figure.transFigure  # in inches
    y = lowest = -0.05
    for index, (label, (colour, dashes)) in enumerate(zip(labels, PENS, strict=False)):
        x, y = 0.3 + index % columns * (wide + 0.55), y if index % columns else lowest
        pen = Line2D((x, x + 0.3), [y - 0.06] * 2, color=colour, linestyle=dashes, transform=place)
        figure.add_artist(pen)
        figure.text(x + 0.38, y, label, va="top", transform=place, parse_math=False)
        lowest = min(lowest, y - 0.19 - 0.15 * label.count("\n"))
