"""LOGENPRO (Wong and Leung 2000; Nohejl 2011, section 1.5)."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar

import attrs

from derivo import Context, Derivations, Grammar, Rows, SettingError
from derivo.errors import suggest
from derivo.grammar import text_of
from derivo.native import Rng
from derivo_plugins.logic import reader
from derivo_plugins.logic.binding import LOGIC
from derivo_plugins.logic.grammar import LogicGrammar, logic_grammar_of

_OPTIONS = ("goals", "start", "separator")


@attrs.frozen
class Logenpro:
    """Genetic programming under a logic grammar, or any other (Wong and Leung 2000)."""

    def preset(self) -> dict[str, Any]:
        return {
            "representation": "logic-tree",
            "initialiser": {"name": "logic-grow", "ramped": True},
            "operators": ["logic-crossover", {"name": "logic-mutation", "probability": 0.5}],
            "selection": "tournament",
            "replacement": "generational",
        }

    def grammar_for(self, given: Any, load: Callable[[Any], Grammar]) -> LogicGrammar:
        return LogicGrammar.from_grammar(load(_read_if_logic(given)))


def _read_if_logic(given: Any) -> Any:
    """Takes the forms that `load_grammar` does, and leaves BNF to it."""
    options = dict(given) if isinstance(given, Mapping) else {"name": given}
    sources = [(key, options.pop(key)) for key in ("file", "text", "name") if key in options]
    if len(sources) != 1 or not isinstance(sources[0][1], str | os.PathLike):
        return given
    ((key, text),), source = sources, "grammar"
    written = key == "name" and isinstance(text, str) and ("->" in text or "::=" in text)
    if key != "text" and not written:
        source, text = str(text), text_of(Path(text))
    if not reader.is_logic(text):
        return given
    for option in options.keys() - _OPTIONS:
        raise SettingError(
            f"A logic grammar has no setting '{option}'. {suggest(option, _OPTIONS)}"
        )
    return LogicGrammar.from_text(text, source=source, **options)


@attrs.frozen
class LogicTree:
    """The genome is the derivation tree: the clauses used, and the results of their goals."""

    genome: ClassVar[str] = LOGIC

    def check(self, context: Context) -> None:
        logic_grammar_of(context)

    def decode(self, genomes: Rows, context: Context) -> Derivations:
        return context.derivations(genomes)

    def encode(self, derivations: Derivations, context: Context, rng: Rng) -> Rows:
        return derivations
