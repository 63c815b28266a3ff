"""The constants that a grammar offers: those given, and random ones like the examples' values."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from derivo_plugins.synthesis.examples import Examples, scalars_in, type_of

DRAWN_TYPES = ("bool", "int", "float", "char", "str")
MOST_SPELT_ITEMS = 8
_MOST_FROM_EXAMPLES = 200
_SMALL = {0: 5, 1: 6, 2: 6, 3: 2, -1: 1.5, 10: 1.5, 100: 0.5} | dict.fromkeys(range(4, 10), 0.5)
_ROUND = {0.0: 2, 1.0: 2, 2.0: 2, 0.5: 1, 10.0: 0.5, 100.0: 0.5}

Weights = dict[str, float]
"""Of texts."""


def tables_among(constants: Sequence[Any]) -> dict[str, Any]:
    """A long list is not spelt out each time, but gets a name."""
    lists = (each for each in constants if isinstance(each, list) and len(each) > MOST_SPELT_ITEMS)
    return {f"table{number}": table for number, table in enumerate(lists)}


def constants_by_type(
    examples: Examples, given: Sequence[Any], drawn: Collection[str]
) -> dict[str, Weights]:
    """A `char` is a string of one character. Given constants outweigh the random ones."""
    names = {id(table): name for name, table in tables_among(given).items()}
    spelt: dict[str, Weights] = defaultdict(dict)
    for value in given:
        kind = "char" if isinstance(value, str) and len(value) == 1 else type_of(value)
        for each in ("ints", "floats", "strs") if value == [] else [kind]:
            spelt[each][names.get(id(value)) or _spelt(value)] = 1
    pools = {kind: [(weights, 2.0)] for kind, weights in spelt.items()}
    for kind in drawn:
        pools.setdefault(kind, []).extend(_random(kind, examples))
    mixed = {kind: _mixed(each) for kind, each in pools.items()}
    return {kind: weights for kind, weights in mixed.items() if weights}


def _random(kind: str, examples: Examples) -> list[tuple[Weights, float]]:
    inputs = [value for row in examples.rows for value in row.inputs]
    outputs = [value for row in examples.rows for value in row.outputs]
    if kind == "bool":
        return [({"True": 1, "False": 1}, 1)]
    if kind in ("int", "float"):
        usual, number = (_SMALL, int) if kind == "int" else (_ROUND, float)
        seen = _commonest(value for value in inputs + outputs if type(value) is number)
        return [({_spelt(value): weight for value, weight in usual.items()}, 1), (seen, 0.4)]
    read, written = ([v for v in scalars_in(side) if type(v) is str] for side in (inputs, outputs))
    if kind == "str":  # such as the labels of classes
        repeated = Counter(written) - Counter(set(written))
        return [(_commonest(text for text in repeated.elements() if len(text) < 40), 0.5)]
    before, after = Counter("".join(read)), Counter("".join(written))
    changed = (set(before) ^ set(after)) if before and after else set()
    return [
        (_commonest((before + after).elements()), 0.5),
        (_commonest(c for c in (before + after).elements() if c in changed), 0.5),
    ]


def _commonest(values: Iterable[Any]) -> Weights:
    counts = Counter(values).most_common(_MOST_FROM_EXAMPLES)
    return {_spelt(value): count for value, count in counts}


def _mixed(pools: Iterable[tuple[Weights, float]]) -> Weights:
    mixed: Weights = defaultdict(float)
    for weights, share in pools:
        total = sum(weights.values())
        for text, weight in weights.items():
            mixed[text] += share * weight / total
    return mixed


def _spelt(value: Any) -> str:
    text = repr(value)
    return f"({text})" if text.startswith("-") else text
