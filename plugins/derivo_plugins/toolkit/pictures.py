"""Draws a tree that is given as its labels, each parent before its children."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

LETTER, ROW, PADDING = 7.8, 44, 12  # pixels, for a 13 px monospace font
LONGEST_LABEL = 40


class Label(NamedTuple):
    parent: int
    """Its place among the labels, or -1 above the root."""
    text: str
    terminal: bool


def as_text(labels: Sequence[Label]) -> str:
    last_children = {label.parent: number for number, label in enumerate(labels)}
    margins, lines = [""], [label.text for label in labels[:1]]
    for number, label in enumerate(labels[1:], 1):
        margin, last = margins[label.parent], last_children[label.parent] == number
        lines.append(f"{margin}{'└─ ' if last else '├─ '}{label.text}")
        margins.append(margin + ("   " if last else "│  "))
    return "\n".join(lines)


def as_svg(labels: Sequence[Label]) -> str:
    texts = [_shortened(label.text) for label in labels]
    places, width = _lay_out(labels, texts)
    height = max((y for _, y in places), default=0) + ROW / 2
    edges, words = [], []
    for label, text, (x, y) in zip(labels, texts, places, strict=True):
        if label.parent >= 0:
            above_x, above_y = places[label.parent]
            edges.append(f"M{above_x:.1f} {above_y + 6}L{x:.1f} {y - 14}")
        style = ' fill="#0b6e4f" font-weight="bold"' if label.terminal else ""
        words.append(f'<text x="{x:.1f}" y="{y}"{style}>{escape(text)}</text>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
        f'viewBox="0 0 {width:.0f} {height:.0f}" font-family="monospace" font-size="13" '
        'text-anchor="middle" xml:space="preserve" style="max-width: none">'
        '<rect width="100%" height="100%" fill="white"/>'
        f'<path d="{"".join(edges)}" stroke="#999" fill="none"/>{"".join(words)}</svg>'
    )


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…"


def _lay_out(labels: Sequence[Label], texts: list[str]) -> tuple[list[tuple[float, int]], float]:
    """Gives each subtree a column of its own. Returns the labels' places, and the whole width."""
    widths = [len(text) * LETTER + PADDING for text in texts]
    below = [0.0] * (len(labels) + 1)  # the last entry stands above the root
    for number in reversed(range(len(labels))):
        widths[number] = max(widths[number], below[number])
        below[labels[number].parent] += widths[number]
    places: list[tuple[float, int]] = []
    free = {-1: 0.0}
    for number, label in enumerate(labels):
        middle = free[label.parent] + widths[number] / 2
        free[label.parent] += widths[number]
        free[number] = middle - below[number] / 2
        places.append((middle, places[label.parent][1] + ROW if number else ROW // 2))
    return places, below[-1]
