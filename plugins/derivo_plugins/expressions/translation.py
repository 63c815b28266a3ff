"""Compiles derivations without writing their text, where that is sure to give the same programs.
Only the grouping of a sequence of commands may differ.

The parser compiles each of the grammar's templates once. What it makes of them is laid out as the
steps of a pushdown machine, which reads a derivation and emits the nodes.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from derivo import Derivations, FitnessError, Grammar, Phenotypes, native
from derivo.native import Indices, Pointer
from derivo_plugins.expressions._kernels import ffi, lib
from derivo_plugins.expressions.precedence import Tokens, holes_are_forms, holes_are_whole
from derivo_plugins.expressions.syntaxes import SYNTAXES, Syntax
from derivo_plugins.expressions.templates import (
    HOLE,
    MAX_TOKENS,
    ROOT,
    Choice,
    Hole,
    Template,
    Unsuitable,
    templates_of,
)
from derivo_plugins.expressions.vocabulary import Meaning

if TYPE_CHECKING:
    from derivo_plugins.expressions.language import Language

_HOLE = Meaning(op="argument")
_IN_NUMBERS = "0123456789.-"
_READS, _ALL, _STEP = 2**32 - 1, 2**64 - 1, int(ffi.sizeof("dv_step"))


class _Emit(NamedTuple):
    node: Pointer
    in_range: bool = False


Script = Sequence[Choice | Hole | _Emit]
"""What the machine does for one template."""


class Translator:
    def __init__(self, grammar: Grammar, language: "Language") -> None:
        """Raises `Unsuitable` unless every derivation is sure to give its text's program."""
        self.grammar = grammar
        scripts, longest = _scripts(grammar, language)
        machine = _Machine(scripts, grammar)
        self._steps = ffi.new("dv_step[]", machine.steps)
        # Past these limits the text might pass its own, and then it must be the one to say so.
        limits = (
            lib.DV_MAX_NESTING // (longest + 1) - 2,
            native.MAX_TEXT // (grammar.tables.pointer.max_text_length + 1) - 1,
        )
        fields = (grammar.tables.pointer, self._steps, machine.start, limits, longest)
        self.pointer = ffi.new("dv_translator *", fields)

    def translate(self, programs: Pointer, derivations: Derivations, indices: Indices) -> bool:
        """False if these derivations have to be read as text after all."""
        if derivations.grammar is not self.grammar:
            return False
        chosen = native.int64s(indices)
        status = lib.dv_translate(programs, self.pointer, derivations.pointer, chosen, len(chosen))
        if status and status != native.REFUSED:
            native.check(status)
        return not status


def _is_plain_name(name: str, meaning: Meaning, syntax: Syntax) -> bool:
    """The proofs know only the syntax's own operators and signs. A name such as -a could arise
    where a template meets what fills its hole."""
    is_operand = meaning.kind in ("name", "unknown", "handle", "output")
    acts = meaning.binds[0] or meaning.prefix[1] or meaning.op == _HOLE.op
    return is_operand and not (acts or syntax.is_sign(name) or HOLE in name)


def _scripts(grammar: Grammar, language: "Language") -> tuple[dict[int, list[Script]], int]:
    """The scripts of each rule, and the most tokens in a template."""
    syntax, names = SYNTAXES[language.syntax], language.vocabulary.names
    templates, language = templates_of(grammar), language.with_names({HOLE: _HOLE})
    written = set(_IN_NUMBERS).union(*(each.text for rule in templates.values() for each in rule))
    spellable = (name for name in names if written.issuperset(name) or HOLE in name)
    if not all(_is_plain_name(name, names[name], syntax) for name in spellable):
        raise Unsuitable
    try:
        programs = {
            rule: language.compile(Phenotypes(template.text for template in each))
            for rule, each in templates.items()
        }
    except FitnessError:
        raise Unsuitable from None
    commands = language.vocabulary.commands  # among which a line's indentation has a meaning
    tokens = {r: [_tokens(each, language) for each in rule] for r, rule in templates.items()}
    if not (
        holes_are_forms(tokens)
        if language.syntax == "lisp"
        else holes_are_whole(tokens, language.glued_operators(), commands)
    ) or any(commands and "\n" in each.text for rule in templates.values() for each in rule):
        raise Unsuitable
    scripts: dict[int, list[Script]] = {
        rule: [list(_script(one, programs[rule].nodes(at), grammar)) for at, one in enumerate(each)]
        for rule, each in templates.items()
    }
    return scripts, max(len(each) for rule in tokens.values() for each in rule)


def _tokens(template: Template, language: "Language") -> Tokens:
    meanings = list(islice(language.scan(template.text), MAX_TOKENS + 1))
    if len(meanings) > MAX_TOKENS:
        raise Unsuitable
    holes = (part.rule for part in template.parts if isinstance(part, Hole))
    return [next(holes) if each is _HOLE else each for each in meanings]


def _script(
    template: Template, nodes: Sequence[Pointer], grammar: Grammar
) -> Iterator[Choice | Hole | _Emit]:
    """Before each hole, and before the end, it makes the choices and then emits the nodes."""
    if nodes[-1].size != len(nodes):  # it defines functions, whose names change what others mean
        raise Unsuitable
    remaining = iter(nodes)
    for part in template.parts:
        if isinstance(part, Choice):
            yield part
            continue
        while (node := next(remaining)).op != lib.DV_ARGUMENT:
            yield _Emit(_copy(node))
        yield part if part.rule < len(grammar.rules) else _Emit((lib.DV_NUMBER,), in_range=True)
    yield from (_Emit(_copy(node)) for node in remaining)


def _copy(node: Pointer) -> Pointer:
    """One that outlives its program."""
    return ffi.new("dv_node *", node)[0]


class _Machine:
    """The `dv_step`s that follow the scripts. A parser never emits a node on account of a later
    operand, so scripts that have made the same choices have also done the same."""

    def __init__(self, scripts: Mapping[int, Sequence[Script]], grammar: Grammar) -> None:
        self._tables = grammar.tables
        self.steps: list[dict[str, Any]] = [{}]  # the state 0 is the end
        self._entries = {rule: self._reading(rule) for rule in scripts if rule != ROOT}
        for rule, state in self._entries.items():
            self._fill(state, scripts[rule])
        self.start = self._state(scripts[ROOT])

    def _reading(self, rule: int) -> int:
        """A new state with a step for each of the rule's productions."""
        first = len(self.steps) - self._tables.firsts[rule]
        self.steps += [{}] * self._tables.counts[rule]
        return _READS << 32 | first * _STEP & _READS

    def _fill(self, state: int, scripts: Sequence[Script]) -> None:
        for choice, group in groupby(scripts, lambda script: script[0]):
            assert isinstance(choice, Choice)
            step = self._step([script[1:] for script in group])
            self.steps[((state + choice.number * _STEP) & _READS) // _STEP] = step

    def _state(self, scripts: Sequence[Script]) -> int:
        action = scripts[0][0]
        if isinstance(action, Hole) and len(scripts[0]) == 1:
            return self._entries[action.rule]
        if isinstance(action, Choice):
            self._fill(state := self._reading(action.rule), scripts)
            return state
        step = self._step(scripts)
        self.steps.append(step)
        return (len(self.steps) - 1) * _STEP

    def _step(self, scripts: Sequence[Script]) -> dict[str, Any]:
        step: dict[str, Any] = {}
        if scripts[0] and isinstance(action := scripts[0][0], _Emit):
            step = {"node": action.node, "emits": 1, "in_range": action.in_range}
            scripts = [script[1:] for script in scripts]
        if not scripts[0]:
            return step | {"waits": -1, "resumes": _ALL}
        if isinstance(action := scripts[0][0], Hole) and len(scripts[0]) > 1:
            later = self._state([script[1:] for script in scripts])
            return step | {"next": self._entries[action.rule], "later": later, "waits": 1}
        return step | {"next": self._state(scripts), "stays": _ALL}
