"""Chooses a grammar's notation, and reads it."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from derivo import files
from derivo.defaults import DEFAULTS
from derivo.entries import registry
from derivo.errors import GrammarError, PluginError, SettingError, suggest
from derivo.grammar import dictionaries
from derivo.grammar.bnf import Bnf
from derivo.grammar.notation import Notation, Source
from derivo.grammar.parameters import NO_PARAMETERS, Parameters, filled
from derivo.grammar.rules import Rule
from derivo.grammar.writer import HEADER

MAX_CHARACTERS = 20_000_000

_HEADER = re.compile(rf"{HEADER}(, indented)?(, eager)? *$", re.MULTILINE)
_OWN_SUFFIXES = ("", ".bnf", ".pybnf")


class Reading(NamedTuple):
    """The arguments of `Grammar`, not yet checked for undefined or endless rules."""

    rules: list[Rule]
    source: str
    indented: bool
    eager: bool


def text_of(path: Path) -> str:
    """A grammar file's text, without a byte-order mark."""
    return files.read_text(path, MAX_CHARACTERS, GrammarError)


def read_file(
    path: str | os.PathLike[str],
    dialect: str | None = None,
    separator: str | None = None,
    parameters: Parameters = NO_PARAMETERS,
    indented: bool | None = None,
    start: str | None = None,
) -> Reading:
    path = Path(path)
    text, suffix = text_of(path), path.suffix.lower()
    if dialect is None and suffix not in _OWN_SUFFIXES and not _HEADER.match(text):
        dialect = _dialect_for(suffix, str(path))
    if indented is None:
        indented = suffix == ".pybnf" and _notation_named(dialect).marks
    return read_text(text, dialect, separator, parameters, indented, start, str(path))


def read_text(
    text: str,
    dialect: str | None = None,
    separator: str | None = None,
    parameters: Parameters = NO_PARAMETERS,
    indented: bool = False,
    start: str | None = None,
    source: str = "grammar",
) -> Reading:
    if not isinstance(separator, str | None):
        raise SettingError(f"separator is {separator!r}, but must be text.")
    if len(text) > MAX_CHARACTERS:
        raise GrammarError(f"{source} is longer than the limit of {MAX_CHARACTERS:,} characters.")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    header = _HEADER.match(text)
    notation = Bnf() if header and dialect is None else _notation_named(dialect)
    eager = notation.eager
    if header:
        indented, eager = indented or bool(header[1]), eager or bool(header[2])
        notation, separator = Bnf(), None
    rules = notation.read(Source(text, source, separator, indented))
    return Reading(_starting(filled(rules, parameters, source), start), source, indented, eager)


def read_dictionary(
    dictionary: Mapping[str, Iterable[Any]],
    parameters: Parameters = NO_PARAMETERS,
    indented: bool = False,
    start: str | None = None,
) -> Reading:
    source = "the dictionary"
    rules = filled(dictionaries.rules_of(dictionary, source), parameters, source)
    return Reading(_starting(rules, start), source, indented, False)


def _starting(rules: list[Rule], start: object) -> list[Rule]:
    if start is None:
        return rules
    name, names = str(start).removeprefix("<").removesuffix(">"), [rule.name for rule in rules]
    if name not in names:
        raise SettingError(f"There is no rule <{name}> to start from. {suggest(name, names)}")
    return sorted(rules, key=lambda rule: rule.name != name)


def _notation_named(name: object) -> Notation:
    name = DEFAULTS["notation"] if name is None else str(name).lower()
    notation: Notation = registry().find("notation", name).load()()
    return notation


def _dialect_for(suffix: str, source: str) -> str | None:
    names = []
    for name, entries in registry().entries("notation").items():
        with suppress(PluginError):  # it blocks only its own name
            names += [name] * any(suffix in each.load().suffixes for each in entries)
    if len(names) > 1:
        raise SettingError(f"{' and '.join(names)} all read {source}. Name the dialect.")
    return names[0] if names else None


def is_doubted(text: str) -> bool:
    """Whether what `write_rules` wrote may need a header to be read back. A long text gets one
    unchecked, which also spares every reader the check.
    """
    if len(text) > 20_000 or _HEADER.match(text):
        return True
    try:
        _notation_named(None).read(Source(text, ""))
    except GrammarError:
        return True
    return False


def as_saved(text: str) -> str:
    """What `to_text` gave in any release, marked to be read as it stands."""
    return f"{HEADER}\n{text}" if text.startswith("<") else text
