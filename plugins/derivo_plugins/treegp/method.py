"""The method, and the forms in which its settings list functions and terminals."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from derivo import Grammar, SettingError, settings
from derivo_plugins.reduction import Reduction
from derivo_plugins.treegp import spelling
from derivo_plugins.treegp.compiler import FunctionSet, SetMember
from derivo_plugins.treegp.types import Signature, Type, read_signature

MAX_ARITY = 100
MAX_INLINED = 2000  # productions
_WITH_ARITY = re.compile(r"(.+)/(\d{1,4})")

Listing = tuple[tuple[str, str | int | None], ...]
"""Each name, with its signature or its arity if one is given."""


def _listing(value: Any) -> Listing:
    if isinstance(value, Mapping):
        value = [
            (name, each)
            for name, given in value.items()
            for each in (given if isinstance(given, list | tuple) else [given])
        ]
    if isinstance(value, list | tuple):
        pairs = [each if isinstance(each, list | tuple) else (each, None) for each in value]
        if all(len(pair) == 2 and type(pair[0]) in (str, int, float) for pair in pairs) and all(
            str(name).strip() and type(kind) in (str, int, type(None)) for name, kind in pairs
        ):
            return tuple((_text(name), kind) for name, kind in pairs)
    raise ValueError("a list of names, or a mapping from names to their types.")


def _text(name: str | float) -> str:
    return np.format_float_positional(name, trim="0") if isinstance(name, float) else str(name)


def _adfs(value: Any) -> tuple[str | int, ...]:
    if not isinstance(value, list | tuple) or any(type(each) not in (str, int) for each in value):
        raise ValueError("a list with an arity or a signature for each function.")
    return tuple(value)


@attrs.frozen(kw_only=True)
class TreeGp:
    """Trees of functions and terminals, with types and ADFs if wanted (Koza 1992, Montana 1994).

    Without functions and terminals, it makes them from the grammar, by inlining every nonterminal
    that it can.
    """

    functions: Listing = settings.field(
        (), "Names, name/arity or templates; or a mapping of them to signatures.", _listing
    )
    terminals: Listing = settings.field(
        (), "Texts, and ranges such as -1.00..1.00; or a mapping of them to types.", _listing
    )
    returns: str | None = settings.field(None, "The program's type, if there are several.", str)
    types: tuple[str, ...] = settings.names((), "Further types for generic functions to take.")
    adfs: tuple[str | int, ...] = settings.field(
        (), "The arity or the signature of each automatically defined function.", _adfs
    )
    hierarchical: bool = settings.flag(False, "An ADF may call those before it.")
    syntax: str | None = settings.choice(
        None, "Of the programs. Default: python, or lua with ADFs.", spelling.SYNTAXES
    )

    def __attrs_post_init__(self) -> None:
        if self.terminals:
            self.grammar  # noqa: B018 - its errors belong to the settings
        elif self.functions or self.returns or self.types or self.adfs or self.syntax:
            raise SettingError("terminals is missing. List them, as in ['x', '-1.00..1.00'].")

    def preset(self) -> dict[str, Any]:
        return {
            "representation": "cfg-gp",
            "initialiser": "ramped-half-and-half",
            "operators": ["gp-like-crossover", {"name": "subtree-mutation", "probability": 0.5}],
            "selection": "tournament",
            "replacement": "generational",
        }

    def grammar_for(self, given: Any, load: Callable[[Any], Grammar]) -> Grammar:
        if not self.terminals:
            inliner = Reduction(weights=True, partial=True, max_productions=MAX_INLINED)
            return inliner.transform(load(given))
        if given is not None:
            raise SettingError("tree-gp takes functions and terminals, or a grammar, but not both.")
        return load(self.grammar)

    @cached_property
    def grammar(self) -> Grammar:
        """The grammar of the functions and terminals, which any other method can use too."""
        syntax = self.syntax or ("lua" if self.adfs else "python")
        written = [kind for _, kind in self.functions + self.terminals] + [*self.adfs]
        named = [*written, *self.types, self.returns]
        every = (each for text in named if isinstance(text, str) for each in read_signature(text))
        types = [each for each in dict.fromkeys(every) if not each.is_generic] or [Type("expr")]
        if self.returns is None and len(types) > 1:
            raise SettingError(f"returns is missing. Choose from: {', '.join(map(str, types))}.")
        result = types[0] if self.returns is None else _one_type(self.returns, "returns")
        adfs = [_signature(f"adf{at}", each, result) for at, each in enumerate(self.adfs)]
        if any(each.is_generic for signature in [*adfs, (result,)] for each in signature):
            raise SettingError("returns and the types of an ADF cannot be generic.")
        functions = list(self._functions(result, syntax))
        terminals = [
            SetMember(
                text,
                spelling.terminal(text, syntax),
                (result if kind is None else _one_type(str(kind), f"the type of {text!r}"),),
            )
            for text, kind in self.terminals
        ]
        hierarchical = self.hierarchical
        return FunctionSet(
            functions, terminals, adfs, hierarchical, types, result, syntax
        ).grammar()

    def _functions(self, result: Type, syntax: str) -> Iterator[SetMember]:
        for name, kind in self.functions:
            if kind is None and (found := _WITH_ARITY.fullmatch(name)) and "{" not in name:
                name, kind = found[1], int(found[2])
            if kind is None and (kind := spelling.known_arity(name)) is None:
                raise SettingError(f"the arity of {name!r} is unknown. Give it, as in '{name}/2'.")
            signature = _signature(name, kind, result)
            yield SetMember(name, spelling.function(name, len(signature) - 1, syntax), signature)


def _signature(name: str, kind: str | int, result: Type) -> Signature:
    """An arity stands for that many arguments of the program's own type."""
    signature = read_signature(kind) if isinstance(kind, str) else None
    if not 0 <= (len(signature) - 1 if signature else int(kind)) <= MAX_ARITY:
        raise SettingError(f"{name!r} must have from 0 to {MAX_ARITY} arguments.")
    return signature or (result,) * (int(kind) + 1)


def _one_type(text: str, what: str) -> Type:
    *arguments, result = read_signature(text)
    if arguments:
        raise SettingError(f"{what} is {text!r}, but must be one type.")
    return result
