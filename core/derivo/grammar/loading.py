"""The forms in which a setting may give a grammar."""

import os
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from derivo.errors import SettingError, suggest
from derivo.grammar.grammar import Grammar
from derivo.grammar.parameters import Parameters
from derivo.grammar.reader import Reading, read_dictionary, read_file, read_text

_SOURCES = ("file", "text", "name")  # --set grammar.dialect=D moves the path to `name`
_OPTIONS = ("dialect", "separator", "parameters", "indented", "start")


def load_grammar(given: object, parameters: Callable[[], Parameters] = dict) -> Grammar:
    """A grammar from itself, its text, file or dictionary, or `file` or `text` with options.

    `parameters` asks the problem for those that are still missing.
    """
    grammar = given if isinstance(given, Grammar) else Grammar(*read_grammar(given))
    warn_of_unreachable(grammar)
    return grammar.bind(parameters()) if grammar.unbound else grammar


def warn_of_unreachable(grammar: Grammar) -> None:
    """One line to the logger `derivo`, which by default is standard error."""
    if len(grammar.declared) > len(grammar.rules) and grammar.genome is None:
        left_out = [rule.name for rule in grammar.declared if rule.name not in grammar.rules]
        names = ", ".join(f"<{name}>" for name in left_out[:5]) + ", ..." * (len(left_out) > 5)
        _warn_once(
            f"Warning: {grammar.source}: the start <{grammar.start}> cannot reach {names}. "
            "Give the grammar a `start` to begin elsewhere."
        )


@lru_cache(maxsize=100)  # an experiment loads its grammar for every setup
def _warn_once(message: str) -> None:
    import logging

    logging.getLogger("derivo").warning(message)


def read_grammar(given: object) -> Reading:
    """As `load_grammar`, but the rules are only read, and may be undefined or endless."""
    if isinstance(given, Mapping) and str(next(iter(given), "")).startswith("<"):
        return read_dictionary(given)
    options: dict[str, Any] = dict(given) if isinstance(given, Mapping) else {"name": given}
    sources = {key: options.pop(key) for key in _SOURCES if key in options}
    options = {key: value for key, value in options.items() if value is not None}
    _check(options)
    if len(sources) != 1:
        raise SettingError(
            "grammar needs either a file or a text, as in {file = 'mine.bnf', dialect = 'grape'}. "
            "On the command line, give --grammar."
        )
    ((key, source),) = sources.items()
    if isinstance(source, Grammar) and not options:
        return Reading(list(source.declared), source.source, source.indented, source.eager)
    if isinstance(source, str) and (key == "text" or (key == "name" and is_text(source))):
        return read_text(source, **options)
    if isinstance(source, str | os.PathLike):
        return read_file(source, **options)
    kinds = (
        "a text or a file, to be read with options"
        if options
        else "a Grammar, its text or its file"
    )
    raise SettingError(f"grammar is {source!r}, but must be {kinds}.")


def is_text(given: str) -> bool:
    """Whether a setting gives the rules themselves, and not the name of their file."""
    return "::=" in given or "->" in given or "\n" in given or given.rstrip().endswith(";")


def _check(options: Mapping[str, Any]) -> None:
    for key in options:
        if key not in _OPTIONS:
            known = ("file", "text", *_OPTIONS)
            raise SettingError(f"grammar has no setting '{key}'. {suggest(str(key), known)}")
    if not isinstance(options.get("parameters", {}), Mapping):
        raise SettingError("grammar.parameters must map names to counts or lists.")
    if options.get("indented", False) not in (True, False):
        raise SettingError(
            f"grammar.indented is {options['indented']!r}, but must be true or false."
        )
