"""The names that a user's columns and functions have in formulas."""

import keyword
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from derivo import SettingError
from derivo_plugins import expressions
from derivo_plugins.expressions import Primitive

_RESERVED = frozenset({*keyword.kwlist, *expressions.REAL_NAMES, "np", "__debug__"})


def identifiers(names: Iterable[str], taken: Collection[str] = ()) -> list[str]:
    """How columns are spelt in formulas: by their names, where Python allows it."""
    names, spelt = list(names), {}
    used = {*_RESERVED, *taken}
    # Names that need no change choose first.
    for name in sorted(names, key=lambda name: _identifier(name) != name):
        spelling = _identifier(name)
        while spelling in used:
            spelling += "_"
        used.add(spelling)
        spelt[name] = spelling
    return [spelt[name] for name in names]


def _identifier(name: str) -> str:
    name = unicodedata.normalize("NFKC", name)
    if name.isidentifier():
        return name
    words = "".join(each if f"_{each}".isidentifier() else " " for each in name).split()
    joined = "_".join(words) or "column"
    return joined if joined.isidentifier() else f"_{joined}"


def checked_primitives(functions: Mapping[str, Any] | None) -> tuple[Primitive, ...]:
    """A user's functions by name. Each may be given as "module:function"."""
    if not isinstance(functions, Mapping | None):
        raise SettingError("primitives must map names to functions, as in {'relu': 'mine:relu'}.")
    for name in functions or ():
        if _identifier(name) != name or name in _RESERVED or name in ("x", "c"):
            raise SettingError(f"A primitive cannot be called '{name}'. Give it a new, plain name.")
    return tuple(Primitive.of(name, _loaded(each)) for name, each in (functions or {}).items())


def _loaded(function: Any) -> Any:
    if not isinstance(function, str):
        return function
    from derivo_plugins.programs import loaded

    if ":" not in function:
        raise SettingError(f"Name the primitive '{function}' as module:function.")
    return loaded(function, None)
