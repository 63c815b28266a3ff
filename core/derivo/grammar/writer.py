"""Writes rules as BNF, with quotes only where some dialect would read the text otherwise."""

import re
from collections.abc import Mapping

from derivo.grammar.rules import Nonterminal, Production, Range, Rule, joined

HEADER = "# derivo BNF"
"""As its first line, it has a grammar read as it stands."""
LINE = 100

_NEEDS_QUOTES = re.compile(r"""["'\\#|<]|::=|  |^None$|^GE_RANGE:""")
_UNREADABLE = re.compile(r"[<>|\"']|[^\S ]|^$|^(?=weight=|each=|GECodonValue|-?[\d.]+\.\.)")


def write_rules(rules: Mapping[str, Rule], indented: bool, eager: bool) -> str:
    """As BNF, with a header only where quotes or the flags need one."""
    names, lines = _readable(rules), []
    # A reduced grammar holds the same productions again and again.
    distinct = {id(each): each for rule in rules.values() for each in rule.productions}
    spelt = {key: _production(each, names) for key, each in distinct.items()}
    for rule in rules.values():
        head = f"<{names[rule.name]}> ::= "
        alternatives = [spelt[id(each)] for each in rule.productions]
        short = len(head) + sum(len(each) + 3 for each in alternatives) <= LINE
        lines.append(head + (" | " if short else "\n    | ").join(alternatives) + "\n")
    text = "".join(lines)
    if indented or eager or '"' in text or "'" in text:
        return f"{HEADER}{', indented' * indented}{', eager' * eager}\n{text}"
    return text


def _readable(rules: Mapping[str, Rule]) -> dict[str, str]:
    """A name for each rule: its own, unless the reader would take that for something else."""
    names, taken = {}, set(rules)
    for name in rules:
        written = _UNREADABLE.sub("_", name)
        while written != name and written in taken:
            written += "_"
        names[name] = written
        taken.add(written)
    return names


def _production(production: Production, names: Mapping[str, str]) -> str:
    symbols, parts = joined(production.symbols), []
    for number, symbol in enumerate(symbols):
        if isinstance(symbol, Nonterminal):
            parts.append(f"<{names[symbol.name]}>")
        elif isinstance(symbol, Range):
            parts.append(str(symbol))
        else:
            ends = symbol[0] * (number == 0) + symbol[-1] * (number == len(symbols) - 1)
            plain = " " not in ends and symbol.isprintable() and not _NEEDS_QUOTES.search(symbol)
            parts.append(symbol if plain else _quoted(symbol))
    text = f"<each={production.parameter}>" if production.parameter else "".join(parts) or '""'
    if production.weight == 1:
        return text
    weight = production.weight
    return f"{text} <weight={weight if isinstance(weight, int) else float(weight)}>"


def _quoted(text: str) -> str:
    quote = "'" if '"' in text and "'" not in text else '"'
    escaped = "".join(
        each if each.isprintable() and each != "\\" else each.encode("unicode_escape").decode()
        for each in text
    )
    return quote + escaped.replace(quote, r"\x22") + quote
