"""Chooses a grammar's notation, and reads it."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from derivo import files
from derivo.errors import GrammarError, PluginError, SettingError, suggest
from derivo.grammar import dictionaries
from derivo.grammar.ambiguities import refuse_ambiguities
from derivo.grammar.bnf import Bnf
from derivo.grammar.foreign import REFUSED_SUFFIXES
from derivo.grammar.misreadings import misreading
from derivo.grammar.notation import Notation, Source
from derivo.grammar.parameters import NO_PARAMETERS, Parameters, filled
from derivo.grammar.rules import Rule
from derivo.grammar.writer import HEADER, write_rules

MAX_CHARACTERS = 20_000_000

_HEADER = re.compile(rf"{HEADER}(, indented)?(, eager)? *$", re.MULTILINE)
_OWN, _OWN_SUFFIXES = Bnf(), ("", ".bnf", ".pybnf")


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
    notation, given = _notation_named(dialect), Source(text, source, separator, indented)
    eager = notation.eager
    if header := _HEADER.match(text):
        indented, eager = indented or bool(header[1]), eager or bool(header[2])
        rules = _OWN.read(Source(text, source, None, indented))
    else:
        rules = _read_unnamed(given) if dialect is None else notation.read(given)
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
    if name is None:
        return _OWN
    from derivo.entries import registry  # derivo's own notation needs no plugin

    notation: Notation = registry().find("notation", str(name).lower()).load()()
    return notation


def _dialect_for(suffix: str, source: str) -> str | None:
    from derivo.entries import registry

    names = []
    for name, entries in registry().entries("notation").items():
        with suppress(PluginError):  # it blocks only its own name
            names += [name] * any(suffix in each.load().suffixes for each in entries)
    if len(names) > 1:
        raise SettingError(f"{' and '.join(names)} all read {source}. Name the dialect.")
    if not names and suffix in REFUSED_SUFFIXES:
        raise GrammarError(f"{source}: {REFUSED_SUFFIXES[suffix]}")
    return names[0] if names else None


def _read_unnamed(source: Source) -> list[Rule]:
    """BNF that nobody has vouched for, and that may have been meant as something else."""
    written = _OWN.scan(source)
    refuse_ambiguities(source.text, written, source.name)
    doubt = misreading(written, source)
    if doubt and not _was_saved(source):
        raise GrammarError(doubt)
    return _OWN.rules(written, source)


def _was_saved(source: Source) -> bool:
    """derivo 0.1 wrote no header on a learnt grammar, or in a results folder."""
    import hashlib

    if (
        Path(source.name).stem
        == hashlib.sha256(source.text.encode(errors="replace")).hexdigest()[:16]
    ):
        return True
    with suppress(GrammarError, KeyError):
        rules = {rule.name: rule for rule in _OWN.read(source)} if "<weight=" in source.text else {}
        return write_rules(rules, False, False) == source.text
    return False


def is_doubted(text: str) -> bool:
    """Whether what `write_rules` wrote may need a header to be read back. A long text gets one
    unchecked, which also spares every reader the check.
    """
    if len(text) > 20_000 or _HEADER.match(text):
        return True
    source = Source(text, "")
    return misreading(_OWN.scan(source), source) is not None


def as_saved(text: str) -> str:
    """What `to_text` gave in any release, marked to be read as it stands."""
    return f"{HEADER}\n{text}" if text.startswith("<") else text
