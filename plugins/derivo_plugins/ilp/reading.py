"""The files of background knowledge and of examples."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from derivo import DataError, GrammarError
from derivo.files import read_text
from derivo.grammar import place
from derivo_plugins.logic import (
    NOT,
    Functor,
    PrologClause,
    Term,
    Variable,
    arguments_of,
    read_prolog,
)

MAX_CHARACTERS = 50_000_000
_NO_LITERAL = "a variable stands where a literal should"
_POSITIVE = {Functor("pos", 1): True, Functor("neg", 1): False}


class Background(NamedTuple):
    facts: dict[Functor, list[list[Term]]]
    """The arguments of each predicate's facts."""
    rules: list[PrologClause]
    source: str


class LabelledGoal(NamedTuple):
    goal: Term
    positive: bool


def read_background(path: Path) -> Background:
    """Examples in the same file are no part of it."""
    facts, rules = defaultdict[Functor, list[list[Term]]](list), []
    for each in _definitions(path):
        if each.head[0] in _POSITIVE:
            continue
        for number, name in enumerate(() if each.body else each.names):
            if isinstance(name, str) and name[0] != "_" and each.head.count(Variable(number)) == 1:
                raise _variable_error(path, each.line, name)
        if any(isinstance(term[term[0] == NOT], Variable) for term in (each.head, *each.body)):
            raise DataError(f"{place(str(path), each.line)}: {_NO_LITERAL}.")
        if each.body or each.names:
            rules.append(each)
        else:
            facts[predicate_of(each.head)].append(arguments_of(each.head))
    if not facts and not rules:
        raise DataError(f"{path} has no facts. Write them as parent(ann, bob).")
    return Background(dict(facts), rules, str(path))


def read_examples(path: Path, among_facts: bool = False) -> list[LabelledGoal]:
    examples = []
    for head, body, line, names in _definitions(path):
        if head[0] not in _POSITIVE or body:
            if among_facts:
                continue
            raise DataError(
                f"{place(str(path), line)}: an example is pos(...) or neg(...), as in "
                "pos(parent(ann, bob))."
            )
        if names:
            raise _variable_error(path, line, names[0] if isinstance(names[0], str) else "_")
        examples.append(LabelledGoal(head[1:], _POSITIVE[predicate_of(head)]))
    if not examples:
        raise DataError(f"{path} has no examples. Write them as pos(...). and neg(...).")
    return examples


def predicate_of(literal: Term) -> Functor:
    """Raises ValueError for a variable."""
    if isinstance(literal[0], Variable):
        raise ValueError(_NO_LITERAL)
    return literal[0]


def indicator(predicate: Functor) -> str:
    return f"{predicate.name}/{predicate.arity}"


def _variable_error(path: Path, line: int, name: str) -> DataError:
    return DataError(
        f"{place(str(path), line)}: {name} is a variable. Start a name with a small letter, or "
        "put it in quotes."
    )


def _definitions(path: Path) -> list[PrologClause]:
    try:
        return list(read_prolog(read_text(path, MAX_CHARACTERS), str(path)))
    except GrammarError as error:
        raise DataError(str(error)) from None
