"""Draws a timetable, and how far apart students' exams lie."""

import io
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from derivo.files import write_atomically
from derivo_plugins.timetabling.instance import PROXIMITY, UNLIMITED
from derivo_plugins.timetabling.timetable import UNPLACED, Timetable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BLUE, _ORANGE, _RED, _GREY = "#a5c7e6", "#e08a2e", "#c8312b", "#9aa3ab"
_CENTRED = {"ha": "center", "va": "center", "fontsize": 5, "parse_math": False}
_OUTLINED: Any = {"edgecolors": "white", "linewidths": 0.4}
_LABELS_PER_INCH = 3
_LABELLED_SHARE = 0.04  # of the fullest slot


def draw(timetable: Timetable, figure: "Figure") -> None:
    blocks, spread = figure.subplots(2, 1, height_ratios=(3, 1))
    (_draw_rooms if timetable.instance.rooms else _draw_slots)(timetable, blocks)
    _draw_spread(timetable, spread)
    for axes in (blocks, spread):
        axes.spines[["top", "right"]].set_visible(False)
    spread.locator_params(integer=True)
    _label(timetable, blocks)


def save(timetable: Timetable, path: Path) -> None:
    from matplotlib.figure import Figure

    instance, content = timetable.instance, io.BytesIO()
    size = np.clip((instance.slots / _LABELS_PER_INCH, len(instance.rooms) * 0.9), (12, 8), 40)
    figure = Figure(figsize=tuple(size), dpi=150, layout="constrained")
    draw(timetable, figure)
    with warnings.catch_warnings():  # a name in a script that the font lacks shows as boxes
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(content, format=path.suffix[1:])
    write_atomically(path, content.getvalue())


def _faulty(timetable: Timetable) -> set[int]:
    return {*timetable.clashes.ravel().tolist(), *timetable.misplaced.tolist()}


def _label(timetable: Timetable, axes: Any) -> None:
    instance, verdict = timetable.instance, "" if timetable.valid else ". Not a solution"
    title = f"{instance.name}: cost {timetable.cost:.3f} per student{verdict}"
    axes.set_title(title, parse_math=False)
    axes.set_xlim(-0.6, instance.slots - 0.4)
    if instance.calendar is None:
        axes.set_xlabel("Slot")
        axes.locator_params("x", integer=True)
        return
    _, firsts, counts = np.unique(instance.calendar.days, return_index=True, return_counts=True)
    sittings = instance.calendar.sittings
    upright = 90 * (len(firsts) > 1.8 * axes.figure.get_figwidth())
    form = "%a %d %b" if upright else "%a\n%d %b"
    dates = [f"{sittings[slot].start:{form}}" for slot in firsts]
    axes.set_xticks(firsts + (counts - 1) / 2, dates, fontsize=8, rotation=upright)
    if instance.slots <= _LABELS_PER_INCH * axes.figure.get_figwidth():
        starts = axes.secondary_xaxis("top")
        starts.set_xticks(range(instance.slots), [f"{s.start:%H:%M}" for s in sittings], fontsize=6)
        starts.tick_params(length=0)
    for first in firsts[1:]:
        axes.axvline(first - 0.5, color=_GREY, linewidth=0.6)


def _draw_rooms(timetable: Timetable, axes: Any) -> None:
    """A cell for each slot and room, which its exams fill by their share of the seats."""
    from matplotlib.collections import PolyCollection

    instance, faulty = timetable.instance, _faulty(timetable)
    shape = instance.slots, len(instance.rooms)
    tops = np.zeros(shape)
    inches = axes.figure.get_size_inches() / shape
    outlines, colours = [], []
    for exam, room, students in timetable.seating.tolist():
        slot, height = timetable.slots[exam], 0.9 * students / max(instance.rooms[room].seats, 1)
        left, right, low = slot - 0.46, slot + 0.46, room - 0.45 + tops[slot, room]
        outlines.append([(left, low), (right, low), (right, low + height), (left, low + height)])
        tops[slot, room] += height
        wrong = (
            exam in faulty or slot in instance.rooms[room].closed or tops[slot, room] > 0.9 + 1e-9
        )
        colours.append(_RED if wrong else _BLUE)
        if inches[0] * _LABELS_PER_INCH >= 0.99 and height * inches[1] > 0.1:
            axes.text(slot, low + height / 2, instance.names[exam][:8], **_CENTRED)
    axes.add_collection(PolyCollection(outlines, facecolors=colours, **_OUTLINED))
    axes.scatter(*np.nonzero(instance.room_seats < 0), marker="x", color=_GREY)
    names = [f"{room.name[:24]} ({room.seats})" for room in instance.rooms]
    axes.set_yticks(range(len(names)), names, fontsize=8, parse_math=False)
    axes.set(ylabel="Room (seats)", ylim=(len(names) - 0.5, -0.5))


def _draw_slots(timetable: Timetable, axes: Any) -> None:
    """Each exam is a block as high as its students, stacked in its slot."""
    from matplotlib.collections import PolyCollection

    instance, loads = timetable.instance, timetable.loads
    faulty = _faulty(timetable)
    tops = np.zeros(instance.slots)
    roomy = instance.slots <= _LABELS_PER_INCH * axes.figure.get_figwidth()
    outlines, colours = [], []
    for exam in np.argsort(-instance.sizes, kind="stable"):
        if (slot := timetable.slots[exam]) == UNPLACED:
            continue
        size, left, right, low = instance.sizes[exam], slot - 0.46, slot + 0.46, tops[slot]
        outlines.append([(left, low), (right, low), (right, low + size), (left, low + size)])
        colours.append(_RED if exam in faulty else _BLUE)
        if roomy and size >= _LABELLED_SHARE * loads.max() > 0:
            axes.text(slot, low + size / 2, instance.names[exam][:8], **_CENTRED)
        tops[slot] = low + size
    axes.add_collection(PolyCollection(outlines, facecolors=colours, **_OUTLINED))
    if (instance.seats < UNLIMITED).all():
        edges = np.arange(instance.slots + 1) - 0.5
        axes.stairs(instance.seats, edges, baseline=None, color=_ORANGE, label="Seats")
        axes.legend(frameon=False, loc="lower right", bbox_to_anchor=(1, 1))
    axes.autoscale_view()
    axes.set(ylabel="Students", ylim=(0, None))


def _draw_spread(timetable: Timetable, axes: Any) -> None:
    instance = timetable.instance
    counts = timetable.spread[: instance.slots]
    gaps = np.arange(len(counts))
    reach = instance.weights.spread_slots if instance.calendar else len(PROXIMITY) - 1
    axes.bar(gaps, counts, color=np.select([gaps < 1, gaps <= reach], [_RED, _ORANGE], _GREY))
    axes.set(
        xlabel="Slots between two exams of a student (orange gaps can be penalised)",
        ylabel="Pairs",
        xlim=(-0.6, len(counts) - 0.4),
    )
