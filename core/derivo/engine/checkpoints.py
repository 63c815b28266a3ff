"""A run's state as the bytes of an .npz file, which holds no pickle."""

import io
import json
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from derivo.data import Derivations, Individual, Population, Rows
from derivo.engine.part import Part, SavedPart
from derivo.grammar import Grammar, Nonterminal, Production, Range, Rule

_RECORDS = {
    kind.__name__: kind for kind in (Population, Individual, Rule, Production, Nonterminal, Range)
}


def pack(state: Mapping[str, Any], grammar: Grammar) -> bytes:
    """Raises TypeError if the state holds more than arrays, JSON values, tuples, rows, populations,
    grammars and parts. `grammar` is the setup's, which is not saved.
    """
    arrays: list[Any] = []
    # What must stay one object: a grammar, and trees that are their own genomes.
    numbers: dict[int, tuple[int, object]] = {id(grammar): (0, grammar)}

    def tagged(value: Any, place: str) -> Any:
        if value is None or type(value) in (str, int, float, bool):
            return value
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            arrays.append(value)
            return {"array" if isinstance(value, np.ndarray) else "scalar": len(arrays) - 1}
        if type(value) is dict:
            items = ((key, part, _place(place, key)) for key, part in value.items())
            return {"dict": [[tagged(key, at), tagged(part, at)] for key, part, at in items]}
        if type(value) in (list, tuple):
            return {type(value).__name__: [tagged(part, place) for part in value]}
        if isinstance(value, Part):
            return {"part": tagged(list(value.saved()), "")}
        if type(value) in _RECORDS.values():
            fields = {f.alias: getattr(value, f.name) for f in attrs.fields(type(value)) if f.init}
            return {"record": [type(value).__name__, tagged(fields, place)]}
        if id(value) in numbers:
            return {"again": numbers[id(value)][0]}
        if isinstance(value, Rows):
            owner = value.grammar if type(value) is Derivations else None
            node = {"rows": tagged([value.values, value.offsets, owner], place)}
        elif type(value) is Grammar:
            node = {"grammar": tagged(list(value.rules.values()), place)}
        else:
            raise TypeError(f"{place} holds an object of the type {type(value).__name__}")
        numbers[id(value)] = len(numbers), value
        return node

    tree, file = json.dumps(tagged(dict(state), "")).encode(), io.BytesIO()
    np.savez(file, *arrays, tree=np.frombuffer(tree, np.uint8))
    return file.getvalue()


def _place(outer: str, key: object) -> str:
    return f"{outer}[{key!r}]" if outer else str(key)


def unpack(content: bytes, grammar: Grammar) -> dict[str, Any]:
    objects: list[Any] = [grammar]
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:

        def untagged(node: dict[str, Any]) -> Any:
            ((tag, held),) = node.items()
            match tag:
                case "array" | "scalar":
                    return arrays[f"arr_{held}"] if tag == "array" else arrays[f"arr_{held}"][()]
                case "part":
                    return SavedPart(*held)
                case "record":
                    return _RECORDS[held[0]](**held[1])
                case "again":
                    return objects[held]
                case "rows" | "grammar":
                    objects.append(_rows(*held) if tag == "rows" else grammar.like(held))
                    return objects[-1]
            return {"dict": dict, "list": list, "tuple": tuple}[tag](held)

        return dict(json.loads(arrays["tree"].tobytes(), object_hook=untagged))


def _rows(values: Any, offsets: Any, grammar: Grammar | None) -> Rows:
    rows = Rows(values, offsets, values.itemsize)
    return rows if grammar is None else Derivations(grammar, rows)
