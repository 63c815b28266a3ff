"""Terms in three forms: flat for the grammar, as words for C, and as values for Python's goals."""

import math
import re
from collections.abc import Iterator, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeAlias

import attrs
import numpy as np

from derivo_plugins.logic._kernels import lib


@attrs.frozen
class Variable:
    """A variable that has no value yet."""

    number: int


@attrs.frozen
class Compound:
    """A term such as s(end), which is `Compound("s", ("end",))`."""

    name: str
    arguments: Sequence[Any]


class Functor(NamedTuple):
    name: str
    arity: int = 0
    numeral: bool = False


Term: TypeAlias = tuple[Functor | Variable, ...]
"""Its parts in prefix order."""

PAIR, EMPTY = Functor("[|]", 2), Functor("[]")
_PLAIN = re.compile(r"[^\W\dA-Z_]\w*(?:-[^\W\d]\w*)*")
_ESCAPING = str.maketrans({"\\": "\\\\", "'": "\\'", "\n": "\\n"})


def numeral(number: float) -> Functor:
    """Numbers unify by their text, so each has just one."""
    if isinstance(number, Integral):
        return Functor(str(int(number)), numeral=True)
    if not math.isfinite(number):
        raise ValueError(f"{number} is not a finite number")
    return Functor(np.format_float_positional(float(number) + 0.0, trim="0"), numeral=True)


def listed(elements: Sequence[Term], tail: Term = (EMPTY,)) -> Term:
    return (*(part for element in elements for part in (PAIR, *element)), *tail)


def _end(term: Term, start: int) -> int:
    pending = 1
    while pending:
        pending += getattr(term[start], "arity", 0) - 1
        start += 1
    return start


def arguments_of(term: Term) -> list[Term]:
    if len(term) == getattr(term[0], "arity", 0) + 1:  # each is a single part
        return list(zip(term[1:]))
    arguments, start = [], 1
    while start < len(term):
        arguments.append(term[start : (start := _end(term, start))])
    return arguments


def quoted(name: str) -> str:
    return f"'{name.translate(_ESCAPING)}'"


def may_unify(first: Term, second: Term) -> bool:
    """Whether they would, if no variable stood in two places."""
    here = there = 0
    while here < len(first):
        if isinstance(first[here], Variable) or isinstance(second[there], Variable):
            here, there = _end(first, here), _end(second, there)
        elif first[here] != second[there]:
            return False
        else:
            here, there = here + 1, there + 1
    return True


def without_last_argument(term: Term) -> Term:
    return term[: -len(arguments_of(term)[-1])]


def to_text(term: Term) -> str:
    """As in Prolog, with _ for every variable. Terms that differ otherwise differ in text."""
    done: list[str] = []
    for part in reversed(term):
        if isinstance(part, Variable):
            done.append("_")
        elif part == PAIR:
            head, tail = done.pop(), done.pop()
            rest = "]" if tail == "[]" else "," + tail[1:] if tail[0] == "[" else f"|{tail}]"
            done.append(f"[{head}{rest}")
        else:
            plain = part.numeral or part == EMPTY or _PLAIN.fullmatch(part.name)
            name = part.name if plain else quoted(part.name)
            arguments = ",".join(done.pop() for _ in range(part.arity))
            done.append(f"{name}({arguments})" if arguments else name)
    return done[0]


def to_bytes(term: Term) -> bytes:
    """The words that kernels.h describes."""
    words = bytearray()
    for part in term:
        if isinstance(part, Variable):
            words += (part.number << lib.DV_ARITY_SHIFT).to_bytes(4, "little")
            continue
        name = part.name.encode()
        if part.arity > lib.DV_MAX_ARITY or len(name) > lib.DV_MAX_NAME or 0 in name:
            raise ValueError(
                f"a term may have up to {lib.DV_MAX_ARITY:,} arguments, and a name of up to "
                f"{lib.DV_MAX_NAME:,} bytes, none of them zero"
            )
        kind = lib.DV_NUMERAL if part.numeral else lib.DV_ATOM
        first = kind | part.arity << lib.DV_ARITY_SHIFT | len(name) << lib.DV_NAME_SHIFT
        words += first.to_bytes(4, "little") + name + bytes(-len(name) % 4)
    return bytes(words)


def from_bytes(words: bytes) -> Term:
    def parts(at: int = 0) -> Iterator[Functor | Variable]:
        while at < len(words):
            first, at = int.from_bytes(words[at : at + 4], "little"), at + 4
            if first & 3 == lib.DV_VARIABLE:
                yield Variable(first >> lib.DV_ARITY_SHIFT)
                continue
            length, arity = first >> lib.DV_NAME_SHIFT, first >> lib.DV_ARITY_SHIFT
            name = words[at : at + length].decode()
            yield Functor(name, arity & lib.DV_MAX_ARITY, first & 3 == lib.DV_NUMERAL)
            at += length + -length % 4

    return tuple(parts())


def to_value(term: Term) -> Any:
    """Made of strings, numbers, lists, `Compound` and `Variable`."""
    done: list[Any] = []
    for part in reversed(term):
        if isinstance(part, Variable):
            done.append(part)
        elif part == PAIR and isinstance(done[-2], list):
            head = done.pop()
            done[-1].insert(0, head)
        elif part.arity:
            done.append(Compound(part.name, tuple(done.pop() for _ in range(part.arity))))
        elif part.numeral:
            done.append(float(part.name) if "." in part.name else int(part.name))
        else:
            done.append([] if part == EMPTY else part.name)
    return done[0]


def from_value(value: Any) -> Term:
    parts: list[Functor | Variable] = []
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if len(parts) > lib.DV_MAX_WORDS:
            raise ValueError(f"a term may have up to {lib.DV_MAX_WORDS:,} parts")
        if isinstance(value, Functor | Variable):
            parts.append(value)
        elif isinstance(value, str):
            parts.append(Functor(str(value)))
        elif isinstance(value, Real):
            parts.append(numeral(value))  # type: ignore[arg-type]
        elif isinstance(value, Compound):
            waiting += [*reversed(value.arguments), Functor(value.name, len(value.arguments))]
        elif isinstance(value, list | tuple | np.ndarray):
            waiting += [EMPTY, *(each for element in value[::-1] for each in (element, PAIR))]
        else:
            raise ValueError(f"{value!r} is not a string, a number, a list or a Compound")
    return tuple(parts)
