"""Whether the tokens around a hole leave alone whatever fills it."""

import math
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import pairwise
from typing import NamedTuple

from derivo_plugins.expressions.vocabulary import Meaning

_OPENING, _CLOSING = ("open", "open_square"), ("close", "close_square")
_OPERANDS = ("name", "number", "unknown")
_COMPARISONS = ("less", "less_equal", "greater", "greater_equal", "equal", "unequal")
_OTHER_BLOCKS = ("colon", "then", "do")
"""Marks of bodies that are not in braces."""

Tokens = Sequence[Meaning | int]
"""A template. A hole is given as the rule that fills it."""


class Hold(NamedTuple):
    """How tightly the loosest operators outside brackets bind to their left and to their right."""

    left: float
    right: float


_WHOLE = Hold(math.inf, math.inf)
_STATEMENT = Hold(-1, -1)


def holes_are_forms(templates: Mapping[int, Sequence[Tokens]]) -> bool:
    """For Lisp templates, by rule. Every form is whole, but the head of a list must be a name."""
    return not any(
        isinstance(token, int) and _kind(before) in ("open", "function")
        for each in templates.values()
        for tokens in each
        for before, token in pairwise(tokens)
    )


def holes_are_whole(
    templates: Mapping[int, Sequence[Tokens]], glued: Sequence[Meaning], commands: bool
) -> bool:
    """For infix templates, by rule: each hole is one operand or, among commands, whole statements.

    `glued` are the operators that may join a sign before them.
    """
    every = [tokens for each in templates.values() for tokens in each]
    if commands and any(_kind(token) in _OTHER_BLOCKS for tokens in every for token in tokens):
        return False
    holds = dict.fromkeys(templates, _WHOLE)
    while holds != (looser := {r: _hold(each, holds, glued) for r, each in templates.items()}):
        holds = looser
    closed = set(templates)
    while closed != (fewer := {r for r in closed if _all_closed(templates[r], closed)}):
        closed = fewer
    return all(
        (commands and _stands_apart(tokens, place, closed))
        or _fits(tokens, place, holds.get(token, _WHOLE))
        for tokens in every
        for place, token in enumerate(tokens)
        if isinstance(token, int)
    )


def _kind(token: Meaning | int) -> str:
    return "hole" if isinstance(token, int) else token.kind


def _closes(token: Meaning | int, closed: Set[int]) -> bool:
    """Whether it always ends a statement."""
    return token in closed if isinstance(token, int) else token.kind in ("semicolon", "close_brace")


def _all_closed(templates: Sequence[Tokens], closed: Set[int]) -> bool:
    return all(tokens and _closes(tokens[-1], closed) for tokens in templates)


def _stands_apart(tokens: Tokens, place: int, closed: Set[int]) -> bool:
    """Whether a statement starts at the hole, and another after it."""
    kinds = ["open_brace", *map(_kind, tokens), "close_brace"]
    in_brackets = sum((kind in _OPENING) - (kind in _CLOSING) for kind in kinds[: place + 1])
    starts = kinds[place] in ("open_brace", "comma") or _closes(tokens[place - 1], closed)
    ends = kinds[place + 2] in ("close_brace", "semicolon", "comma") or tokens[place] in closed
    return starts and ends and not in_brackets


def _hold(templates: Sequence[Tokens], holds: Mapping[int, Hold], glued: Sequence[Meaning]) -> Hold:
    exposed = [hold for tokens in templates for hold in _exposed(tokens, holds, glued)]
    return Hold(*map(min, zip(_WHOLE, *exposed, strict=True)))


def _exposed(tokens: Tokens, holds: Mapping[int, Hold], glued: Sequence[Meaning]) -> Iterator[Hold]:
    depth = 0
    if not tokens or _kind(tokens[0]) == "if" or any(map(_are_apart, tokens, tokens[1:])):
        yield _STATEMENT
    for place, token in enumerate(tokens):
        if isinstance(token, int):
            if not depth:
                yield holds.get(token, _WHOLE)
            continue
        depth += (token.kind in _OPENING) - (token.kind in _CLOSING)
        if depth or token.kind in (*_CLOSING, *_OPERANDS, "else", "colon"):
            continue
        if _is_prefix(tokens, place):
            yield _STATEMENT if token in glued else Hold(math.inf, token.prefix[1])
        elif token.binds[0]:
            # A second comparison after the first is a fault, which only the text would show.
            yield Hold(token.binds[0], token.binds[1] - (token.op in _COMPARISONS))
        else:
            yield _STATEMENT


def _are_apart(first: Meaning | int, second: Meaning | int) -> bool:
    """Whether they stand side by side with nothing to join them, as only two statements can."""
    kinds = _kind(first), _kind(second)
    starts = ("hole", *_OPERANDS, *(("open",) if kinds[0] not in _OPERANDS else ()))
    return kinds[0] in ("hole", *_CLOSING, *_OPERANDS) and kinds[1] in starts


def _is_prefix(tokens: Tokens, place: int) -> bool:
    token, before = tokens[place], tokens[place - 1]
    follows_operand = place and (isinstance(before, int) or before.kind in (*_CLOSING, *_OPERANDS))
    return isinstance(token, Meaning) and token.kind == "operator" and not follows_operand


def _fits(tokens: Tokens, place: int, hold: Hold) -> bool:
    near = tokens[max(place - 1, 0) : place + 2]
    if any(map(_are_apart, near, near[1:])):
        return False
    if place and isinstance(before := tokens[place - 1], Meaning):
        infix = before.binds[before.kind == "operator"]
        if (before.prefix[1] if _is_prefix(tokens, place - 1) else infix) >= hold.left:
            return False
    if place + 1 < len(tokens) and isinstance(after := tokens[place + 1], Meaning):
        return after.kind != "open" and after.binds[0] <= hold.right
    return True
