"""The figures that name each method where it is drawn: box plots, and critical differences."""

from collections.abc import Iterable, Mapping

import numpy as np
from matplotlib.figure import Figure

from derivo.experiments import Ranking
from derivo.experiments.statistics import Measure, Summary
from derivo_plugins.report.figures import LARGEST, PENS, SIZE, fit_scale, new_axes, wrapped


def boxes(setups: Mapping[str, Summary]) -> Figure:
    """Tukey's: quartiles, and whiskers to the furthest runs within 1.5 boxes' lengths."""
    lost = {name: np.count_nonzero(np.isinf(each.standings)) for name, each in setups.items()}
    names = (f"{name} (without {n} not finite)" if n else name for name, n in lost.items())
    labels, wide, tall = wrapped(names, 26)
    height = max(SIZE[1], 0.6 + (tall + 0.06) * len(setups))
    axes = new_axes(figure := Figure((SIZE[0], height)), max(0.75, wide + 0.2))
    shown = [each.standings * each.direction for each in setups.values()]
    shown = [each[np.isfinite(each)].clip(-LARGEST, LARGEST) for each in shown]
    fit_scale(axes, "x", shown)
    for place, (values, (colour, _)) in enumerate(zip(shown, PENS, strict=False)):
        if len(values):
            low, middle, high = np.quantile(values, (0.25, 0.5, 0.75))
            near = abs(values - values.clip(low, high)) <= 1.5 * (high - low)
            ends = values[near].min(initial=low), values[near].max(initial=high)
            x = [ends[0], low, np.nan, high, ends[1], np.nan, low, high, high, low, low]
            y = np.array([0, 0, 0, 0, 0, 0, -1, -1, 1, 1, -1]) * 0.28 + place
            axes.plot(x, y, color=colour, linewidth=1)
            axes.plot([middle] * 2, y[7:9], color=colour, linewidth=2.6, solid_capstyle="butt")
            if not near.all():
                far = np.unique(values[~near])
                axes.plot(
                    far, [place] * len(far), "o", color=colour, markersize=3, fillstyle="none"
                )
    axes.set_yticks(range(len(labels)), labels, parse_math=False, color="#1d2329")
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.yaxis.grid(False)
    measure = next(iter(setups.values())).measure
    axes.set_xlabel("Best fitness" if measure is Measure.FITNESS else measure.capitalize())
    return figure


def critical_differences(ranking: Ranking) -> Figure:
    """Methods on an axis of mean rank, with bars across those not told apart."""
    order = sorted(ranking.ranks, key=ranking.ranks.__getitem__)
    labels, wide, tall = wrapped((f"{name} ({ranking.ranks[name]:.2f})" for name in order), 30)
    cliques, count, half = ranking.cliques(), len(order), (len(order) + 1) // 2
    first, step = 0.25 + 0.09 * len(cliques) + tall / 2, tall + 0.07
    depth, length, margin = first + step * (half - 0.5), 3.6, wide + 0.4
    right = max(length + margin, length * ranking.critical_difference / (count - 1) + 0.1)
    figure = Figure((margin + right, depth + 0.65))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-margin, right), ylim=(depth, -0.65))
    axes.set_axis_off()  # its units are inches, downward from the axis of ranks

    def line(ranks: Iterable[float], y: Iterable[float], width: float = 0.8) -> None:
        axes.plot([at(rank) for rank in ranks], list(y), color="#1d2329", linewidth=width)

    def at(rank: float) -> float:
        return (rank - 1) / (count - 1) * length

    line((1, count), (0, 0))
    for rank in range(1, count + 1, -(-count // 15)):
        line((rank, rank), (0, -0.06))
        axes.text(at(rank), -0.09, str(rank), ha="center", va="bottom")
    reach = 1 + ranking.critical_difference
    line((1, 1, 1, reach, reach, reach), (-0.34, -0.42, -0.38, -0.38, -0.42, -0.34))
    axes.text(at(reach) / 2, -0.45, f"CD = {ranking.critical_difference:.2f}", ha="center")
    for place, (name, label) in enumerate(zip(order, labels, strict=True)):
        is_left, x = place < half, at(ranking.ranks[name])
        y = first + step * (place if is_left else count - 1 - place)
        end, gap, side = (-0.1, -0.05, "right") if is_left else (length + 0.1, 0.05, "left")
        axes.plot((x, x, end), (0, y, y), color="#59636e", linewidth=0.8)
        axes.text(end + gap, y, label, ha=side, va="center", parse_math=False)
    for place, clique in enumerate(cliques):
        ends = ranking.ranks[clique[0]] - 0.02, ranking.ranks[clique[-1]] + 0.02
        line(ends, [0.13 + 0.09 * place] * 2, 2.8)
    return figure
