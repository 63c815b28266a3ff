"""What a notebook shows of an individual and of a run."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from itertools import islice
from typing import TYPE_CHECKING

from derivo.data.derivations import Derivations
from derivo.data.rows import Rows

if TYPE_CHECKING:
    from derivo.data.population import Individual

SHOWN_NODES, SHOWN_CHARACTERS, OPEN_DEPTH = 1000, 5000, 4
_WIDTH, _HEIGHT = 420, 110


def table_html(facts: Mapping[str, object]) -> str:
    """Without the facts that are None."""
    cells = (
        f'<tr><th style="text-align:left">{name}</th><td>{escape(_shown(value))}</td></tr>'
        for name, value in facts.items()
        if value is not None
    )
    return f"<table>{''.join(cells)}</table>"


def _shown(value: object) -> str:
    return (
        f"{value:.6g}"
        if isinstance(value, float)
        else f"{value:,}"
        if isinstance(value, int)
        else str(value)
    )


def individual_html(individual: "Individual") -> str:
    several = individual.objectives if len(individual.objectives) > 1 else None
    facts = {
        "Fitness": individual.fitness,
        "Objectives": several,
        "Test fitness": individual.test_fitness,
    }
    tree = _tree(individual) if individual.grammar.genome is None else ""
    return table_html(facts) + text_html(individual.phenotype) + tree


def text_html(text: str) -> str:
    shown = text[:SHOWN_CHARACTERS] + " ..." * (len(text) > SHOWN_CHARACTERS)
    return f'<pre style="white-space:pre-wrap">{escape(shown)}</pre>'


def _tree(individual: "Individual") -> str:
    """Each node shows its production, and folds its children away."""
    grammar, parts, depth = individual.grammar, [], -1
    nodes = Derivations(grammar, Rows.of([individual.derivation])).nodes(0)
    for node in islice(nodes, SHOWN_NODES):
        is_inner = False
        if isinstance(node.rule, str):
            symbols = grammar.rules[node.rule].productions[node.choice].symbols
            is_inner = not all(isinstance(each, str) for each in symbols)
            label = f"<{node.rule}> ::= " + "".join(
                f"<{each.name}>" if hasattr(each, "name") else str(each) for each in symbols
            )
        else:
            label = node.rule.text(node.choice)
        parts += ["</details>"] * (depth + 1 - node.depth)
        code, is_open = f"<code>{escape(label)}</code>", " open" * (node.depth < OPEN_DEPTH)
        parts.append(
            f'<details style="margin-left:1.2em"{is_open}><summary>{code}</summary>'
            if is_inner
            else f'<div style="margin-left:2.3em">{code}</div>'
        )
        depth = node.depth - (not is_inner)
    return (
        "".join(parts) + "</details>" * (depth + 1) + "<p>...</p>" * (next(nodes, None) is not None)
    )


def curve_html(name: str, values: Sequence[float]) -> str:
    """The finite values by generation."""
    step = max(1, len(values) // _WIDTH)
    points = [(at, value) for at, value in enumerate(values) if math.isfinite(value)]
    if len(points) < 2:
        return ""
    low, high = min(v for _, v in points), max(v for _, v in points)
    span = high / 2 - low / 2 or 1
    line = " ".join(
        f"{70 + _WIDTH * at / (len(values) - 1):.1f},{10 + _HEIGHT * (high / 2 - v / 2) / span:.1f}"
        for at, v in points[::step]
    )
    return (
        f'<svg width="{_WIDTH + 80}" height="{_HEIGHT + 35}" font-size="11" fill="currentColor">'
        f'<path d="M66 10V{_HEIGHT + 14}H{_WIDTH + 70}" fill="none" stroke="gray"/>'
        f'<polyline points="{line}" fill="none" stroke="#1f77b4" stroke-width="2"/>'
        f'<text y="14">{high:.4g}</text><text y="{_HEIGHT + 14}">{low:.4g}</text>'
        f'<text x="70" y="{_HEIGHT + 30}">{name} in {len(values):,} generations</text></svg>'
    )
