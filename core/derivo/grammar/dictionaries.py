"""Reads rules from a dictionary, as The Fuzzing Book and many scripts write them."""

import re
from collections.abc import Container, Iterable, Mapping
from typing import Any

from derivo.errors import GrammarError
from derivo.grammar import numbers
from derivo.grammar.dialects import NAME, SPACED_NAME
from derivo.grammar.rules import Nonterminal, Production, Rule, Symbol, joined

_KEY = re.compile(f"<{SPACED_NAME}>")
_PIECE = re.compile(f"({_KEY.pattern})")
_UNSPACED = re.compile(f"<{NAME}>")
_EACH = re.compile(r"<each=(\w{1,100})>")


def rules_of(dictionary: Mapping[str, Iterable[Any]], source: str) -> list[Rule]:
    """The start is `<start>`, or else the first key."""
    if not isinstance(dictionary, Mapping):
        raise GrammarError(f"{source} must be a dictionary, such as {{'<s>': ['a<s>', 'b']}}.")
    rules = []
    for key, alternatives in dictionary.items():
        if not isinstance(key, str) or not _KEY.fullmatch(key):
            raise GrammarError(f"{source}: the key {key!r} must be a name in brackets, as <s> is.")
        try:
            rules.append(Rule(key[1:-1], _productions(alternatives, dictionary)))
        except GrammarError as error:
            raise GrammarError(f"{source}: in {key}, {error}.") from None
    return sorted(rules, key=lambda rule: rule.name != "start")


def _productions(alternatives: object, keys: Container[str]) -> list[Production]:
    if not isinstance(alternatives, list | tuple | range) or not alternatives:
        raise GrammarError("the productions must be a list of one or more, such as ['a', 'b']")
    return [_production(each, keys) for each in alternatives]


def _production(written: object, keys: Container[str]) -> Production:
    if isinstance(written, list | tuple) and all(isinstance(each, str) for each in written):
        return Production(joined(Nonterminal(s[1:-1]) if s in keys else s for s in written))
    if not isinstance(written, str | int | float):
        raise GrammarError(
            f"{repr(written)[:60]} must be a text, a number or a list of texts. "
            "Write a weight into the text, as in 'a<weight=2>'"
        )
    pieces = _PIECE.split(str(written))
    weights = [each for each in pieces[1::2] if each.startswith("<weight=") and each not in keys]
    if len(weights) > 1:
        raise GrammarError("a production has two weights")
    weight = numbers.read_weight(weights[0][len("<weight=") : -1]) if weights else 1
    pieces = [each for each in pieces if each and each not in weights]
    if len(pieces) == 1 and pieces[0] not in keys and (each := _EACH.fullmatch(pieces[0])):
        return Production((), weight, parameter=each[1])
    return Production(joined(_symbol(piece, keys) for piece in pieces), weight)


def _symbol(piece: str, keys: Container[str]) -> Symbol:
    if piece in keys:
        return Nonterminal(piece[1:-1])
    if _UNSPACED.fullmatch(piece):
        return numbers.read_range(piece[1:-1]) or Nonterminal(piece[1:-1])
    return piece
