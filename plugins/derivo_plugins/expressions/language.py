"""Compiles phenotypes."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from derivo import FitnessError, Grammar, Phenotypes, native, settings
from derivo.data import allocate
from derivo.native import Pointer
from derivo_plugins.expressions._kernels import ffi, lib
from derivo_plugins.expressions.lexicon import Lexicon, explain
from derivo_plugins.expressions.syntaxes import SHORT_CIRCUITS, SYNTAXES
from derivo_plugins.expressions.templates import Unsuitable
from derivo_plugins.expressions.translation import Translator
from derivo_plugins.expressions.vocabulary import Meaning, Vocabulary

_SAMPLES = 40
_BLANKS = " \t\r\n"
_NUMBER = Meaning("number")
_NODE_BYTES = ffi.sizeof("dv_node")
_OPS = {code: name[3:].lower() for code, name in ffi.typeof("dv_op").elements.items()}


def syntax_setting() -> Any:
    """The field by which a problem lets its user name the syntax."""
    return settings.choice(
        None, "Of the phenotypes. Default: the first that reads them.", SYNTAXES, same_fitness=True
    )


class Programs:
    """Compiled phenotypes: to a kernel, rows of `dv_node`."""

    __slots__ = ("inputs", "language", "pointer")

    def __init__(self, language: "Language", inputs: int | None = None) -> None:
        """No programs yet. A kernel that leaves fewer `inputs` than the language has may say so."""
        self.inputs = language.inputs if inputs is None else inputs
        self.language, self.pointer = language, allocate(_NODE_BYTES)

    def __len__(self) -> int:
        return self.pointer.count  # type: ignore[no-any-return]

    @property
    def sizes(self) -> NDArray[np.int64]:
        """The nodes in each program."""
        return np.diff(native.view(self, self.pointer.offsets, len(self) + 1, np.int64)) - 1

    def nodes(self, index: int) -> list[Pointer]:
        """One program's `dv_node`s after the header. They last as long as the programs do."""
        nodes, offsets = ffi.cast("dv_node *", self.pointer.values), self.pointer.offsets
        index = range(len(self))[index]
        return list(nodes[offsets[index] + 1 : offsets[index + 1]])

    def postfix(self, index: int) -> list[tuple[str, int, float]]:
        """One program's nodes, as operation, arity, and the node's number or index."""
        return [
            (_OPS[node.op], node.arity, node.number if node.op == lib.DV_NUMBER else node.index)
            for node in self.nodes(index)
        ]


class Language:
    """A problem's vocabulary in one syntax."""

    def __init__(self, vocabulary: Vocabulary, syntax: str = "python") -> None:
        self.vocabulary, self.syntax, self.inputs = vocabulary, syntax, vocabulary.inputs
        self.primitives = {
            (meaning.index, meaning.arity)
            for meaning in vocabulary.names.values()
            if meaning.op == "primitive"
        }
        self.translator: Translator | None = None
        """Spares one grammar's phenotypes the detour through text."""
        rules = SYNTAXES[syntax]
        numeric = "add" in vocabulary.operators
        self._meanings = {
            spelling: meaning
            for spelling, meaning in rules.operators.items()
            if meaning.op in vocabulary.operators and not (numeric and spelling in SHORT_CIRCUITS)
        }
        self._meanings = {**rules.marks, **self._meanings, **vocabulary.names}
        self._meanings.pop("", None)  # its key would be that of every unknown name
        if syntax == "lisp":  # it ignores case
            for recase in (str.upper, str.lower):
                self._meanings = {recase(k): v for k, v in self._meanings.items()} | self._meanings
        self._lexicon = Lexicon(self._meanings, rules, _BLANKS)
        self.pointer = self._lexicon.pointer
        self.pointer.lisp, self.pointer.has_commands = syntax == "lisp", vocabulary.commands

    @staticmethod
    @lru_cache(maxsize=32)
    def for_grammar(
        grammar: Grammar, vocabulary: Vocabulary, syntax: str | None = None
    ) -> "Language":
        """The first syntax that reads a sample of the grammar.

        It is chosen once for the grammar, since a text such as (- 1 -2) has a meaning in several.
        """
        sample = Phenotypes(grammar.sample(_SAMPLES, seed=0))
        language = Language.for_texts(sample, vocabulary, syntax)
        with suppress(Unsuitable):
            language.translator = Translator(grammar, language)
        return language

    @staticmethod
    def for_texts(
        sample: Phenotypes, vocabulary: Vocabulary, syntax: str | None = None
    ) -> "Language":
        """The first syntax that reads them all."""
        failures = []
        for name in [syntax] if syntax else SYNTAXES:
            language = Language(vocabulary, name)
            fault = language._compile(Programs(language), sample)
            if fault is None:
                return language
            failures.append(((fault.row, fault.start), language._error(fault, sample)))
        raise max(failures, key=lambda failure: failure[0])[1]

    def compile(self, phenotypes: Phenotypes) -> Programs:
        programs, origin = Programs(self), phenotypes.origin
        if origin and self.translator and self.translator.translate(programs.pointer, *origin):
            return programs
        if (fault := self._compile(programs, phenotypes)) is not None:
            raise self._error(fault, phenotypes)
        return programs

    def with_names(self, names: Mapping[str, Meaning]) -> "Language":
        vocabulary = attrs.evolve(self.vocabulary, names={**self.vocabulary.names, **names})
        return Language(vocabulary, self.syntax)

    def scan(self, text: str) -> Iterator[Meaning]:
        """The meaning of each token of a sound text."""
        rest = text.strip(_BLANKS).encode()
        while rest:
            end = lib.dv_scan(self.pointer, rest + bytes(lib.DV_PADDING))
            yield self._meanings.get(rest[:end].decode().lstrip(_BLANKS), _NUMBER)
            rest = rest[end:]

    def glued_operators(self) -> list[Meaning]:
        """Those that end another token too, as - ends Lua's --."""
        ends = {each[1:] for each in self._meanings if SYNTAXES[self.syntax].is_sign(each)}
        return [self._meanings[end] for end in ends if end in self._meanings]

    def _compile(self, programs: Programs, phenotypes: Phenotypes) -> Pointer | None:
        fault = ffi.new("dv_fault *")
        status = lib.dv_compile(programs.pointer, self.pointer, phenotypes.pointer, fault)
        if status == native.REFUSED:
            return fault
        native.check(status)
        return None

    def _error(self, fault: Pointer, phenotypes: Phenotypes) -> FitnessError:
        text = phenotypes[fault.row]
        before, reason = explain(fault, text, self.vocabulary.names)
        return FitnessError(
            f"The grammar makes a phenotype that the problem cannot read as {self.syntax}: "
            f"at character {len(before) + 1}, {reason}",
            text,
        )
