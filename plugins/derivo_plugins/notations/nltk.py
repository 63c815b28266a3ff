"""Reads what `nltk.CFG.fromstring` and `nltk.PCFG.fromstring` read."""

from typing import cast

from lark import Token

from derivo.grammar import Nonterminal, Production, Rule, Source, Symbol
from derivo_plugins.notations.separating import separated
from derivo_plugins.notations.syntax import Node, fault, parsed

SYNTAX = r"""
start: (rule? _NEWLINE | "%start" NAME _NEWLINE)*
rule: NAME "->" alternative ("|" alternative)*
alternative: (NAME | WORD | PROBABILITY)*

NAME: /[\w\/](?:[\w\/^<]|-(?!>)|(?<!-)>)*/
WORD: /"[^"\n]*"|'[^'\n]*'/
PROBABILITY: /\[ *(?:[0-9]{1,400}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE]-[0-9]{1,3})? *\]/
_NEWLINE: "\n"
%ignore /[^\S\n]+|#.*|\\[^\S\n]*\n/
"""
_ADVICE = {
    "": "Write a rule on one line, as in S -> NP 'runs' [0.75] | 'rains' [0.25].",
    "[": "Brackets hold a probability, such as [0.5]. Grammars with features are not read.",
}


def read(source: Source) -> list[Rule]:
    sides: dict[str, list[tuple[list[Symbol], float | None, int]]] = {}
    start = None
    for line in parsed(source, SYNTAX, "NLTK's notation", _ADVICE).children:
        if isinstance(line, Token):
            start = line
            continue
        head, *alternatives = line.children
        name = cast(Token, head)
        sides.setdefault(name.value, []).extend(
            (*_alternative(cast(Node, each), source), name.line or 0) for each in alternatives
        )
    if start is not None and start not in sides:
        raise fault(source, start.line, f"the start {start} has no rule.")
    rules = [
        Rule(name, _productions(name, each, source), each[0][2]) for name, each in sides.items()
    ]
    rules.sort(key=lambda rule: rule.name != start)
    return rules and separated(rules, " " if source.separator is None else source.separator)


def _alternative(node: Node, source: Source) -> tuple[list[Symbol], float | None]:
    symbols: list[Symbol] = []
    probability = None
    for token in cast(list[Token], node.children):
        if token.type == "NAME":
            symbols.append(Nonterminal(token.value, token.line or 0))
        elif token.type == "WORD":
            symbols += filter(None, [token[1:-1]])
        elif probability is not None:
            raise fault(source, token.line, "a production has two probabilities. Add a |.")
        elif (probability := float(token[1:-1])) > 1:
            raise fault(source, token.line, f"the probability {token[:30]} is above 1.")
    return symbols, probability


def _productions(
    name: str, sides: list[tuple[list[Symbol], float | None, int]], source: Source
) -> list[Production]:
    """One of probability 0 is left out."""
    missing = [line for _, probability, line in sides if probability is None]
    if 0 < len(missing) < len(sides):
        raise fault(source, missing[0], f"give every production of {name} a probability, or none.")
    if kept := [Production(symbols, share or 1) for symbols, share, _ in sides if share != 0]:
        return kept
    raise fault(source, sides[0][2], f"every production of {name} has the probability 0.")
