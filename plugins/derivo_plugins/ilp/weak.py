"""The grammar that knows only the predicates, and which of their arguments go together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from derivo import LimitError
from derivo_plugins.ilp.reading import Background, LabelledGoal, predicate_of
from derivo_plugins.logic import NOT, Functor, Term, Variable, arguments_of, to_text

MAX_CONSTANTS = 30
MAX_PAIRS = 20_000
"""Of arguments within predicates, as the grammar grows with the squares of their arities."""
_Position: TypeAlias = tuple[Functor, int]

_FRAME = """
body(_) --> [].
body(Known) --> literal(Known, More), body(More).
any(X, Known, Known) --> old(X, Known).
any(X, Known, More) --> new(X, Known, More).
literal(V, V) --> old(v(T, X), V), old(v(T, Y), V), ([X = Y] | [X \\= Y]).
"""


class Types:
    """Arguments have one type if they share a constant, or a variable in a rule."""

    def __init__(self, background: Background, examples: Sequence[LabelledGoal]) -> None:
        self._leaders: dict[object, object] = {}
        facts = [(each, row) for each, rows in background.facts.items() for row in rows]
        facts += [(predicate_of(each.goal), arguments_of(each.goal)) for each in examples]
        values = defaultdict[_Position, dict[Term, None]](dict)
        for predicate, arguments in facts:
            for place, argument in enumerate(arguments):
                values[predicate, place][argument] = None
        for position, constants in values.items():
            for constant in constants:
                self._join(constant, position)
        for number, rule in enumerate(background.rules):
            for literal in (rule.head, *rule.body):
                self._join_arguments(literal[literal[0] == NOT :], number)
        self.constants = defaultdict[object, dict[Term, None]](dict)
        for position, constants in values.items():
            self.constants[self._leader(position)] |= constants
        self._numbers: dict[object, int] = {}

    def _join_arguments(self, literal: Term, rule: int) -> None:
        predicate = predicate_of(literal)
        is_comparison = not predicate.name[:1].isalnum()
        for place, argument in enumerate(arguments_of(literal)):
            own = (rule, argument) if isinstance(argument[0], Variable) else argument
            self._join(own, (rule, literal) if is_comparison else (predicate, place))

    def _leader(self, member: object) -> object:
        while (above := self._leaders.setdefault(member, member)) != member:
            self._leaders[member] = member = self._leaders[above]
        return member

    def _join(self, one: object, other: object) -> None:
        self._leaders[self._leader(one)] = self._leader(other)

    def of(self, predicate: Functor) -> list[int]:
        leaders = (self._leader((predicate, place)) for place in range(predicate.arity))
        return [self._numbers.setdefault(each, len(self._numbers)) for each in leaders]

    def values(self) -> dict[int, list[Term]]:
        """Of the types that have been asked for."""
        return {number: list(self.constants[each]) for each, number in self._numbers.items()}


def weak_grammar(
    background: Background, examples: Sequence[LabelledGoal], variables: int, recursive: bool
) -> str:
    """Bodies of any literals that share a variable with those before them.

    A nonterminal's last arguments list the variables so far, each as v(Type, Variable).
    """
    targets = list(dict.fromkeys(predicate_of(each.goal) for each in examples))
    defined = [predicate_of(rule.head) for rule in background.rules]
    if sum(each.arity**2 for each in {*background.facts, *defined, *targets}) > MAX_PAIRS:
        raise LimitError(
            f"The squares of the predicates' arities in {background.source} add up to more than "
            f"the limit of {MAX_PAIRS:,}. Give a grammar of your own, or fewer predicates."
        )
    types, lines = Types(background, examples), []
    for target in targets:
        known = ", ".join(_typed(types, target))
        lines.append(f":- learn({_call(target)}, body([{known}])).")
    lines.append(_FRAME.strip())
    for count in range(max(target.arity for target in targets) + variables + 1):
        names = [f"V{place}" for place in range(count)]
        lines.append(f"old(X, [{'_, ' * count}X|_]) --> [].")
        if any(0 <= count - target.arity < variables for target in targets):
            lines.append(f"new(X, [{', '.join(names)}], [{', '.join([*names, 'X'])}]) --> [].")
    for predicate in dict.fromkeys([*background.facts, *defined, *targets * recursive]):
        lines += _literals(predicate, _typed(types, predicate), predicate not in targets)
    in_heads = {kind for target in targets for kind in types.of(target)}
    for kind, values in types.values().items():
        if values and all(predicate_of(each).numeral for each in values):
            lines.append(f"literal(V, V) --> old(v({kind}, X), V), old(v({kind}, Y), V), [X < Y].")
        if kind not in in_heads and len(values) <= MAX_CONSTANTS:
            lines += [f"new(v({kind}, {to_text(each)}), V, V) --> []." for each in values]
    return "\n".join(lines) + "\n"


def _call(predicate: Functor) -> str:
    name = to_text((Functor(predicate.name),))
    arguments = ", ".join(f"X{place}" for place in range(predicate.arity))
    return f"{name}({arguments})" if arguments else name


def _typed(types: Types, predicate: Functor) -> list[str]:
    return [f"v({kind}, X{place})" for place, kind in enumerate(types.of(predicate))]


def _literals(predicate: Functor, arguments: list[str], negatable: bool) -> Iterator[str]:
    """A rule for each place that can hold the first old variable, and one for the negation."""
    for first in range(len(arguments)):
        picks, step = [], 0
        for place, argument in enumerate(arguments):
            if place == first:
                picks.append(f"old({argument}, V0)")
            else:
                picks.append(
                    f"{'any' if place > first else 'new'}({argument}, V{step}, V{step + 1})"
                )
                step += 1
        yield f"literal(V0, V{step}) --> {', '.join(picks)}, [{_call(predicate)}]."
    if negatable and arguments:
        picks = [f"old({argument}, V)" for argument in arguments]
        yield f"literal(V, V) --> {', '.join(picks)}, [\\+ {_call(predicate)}]."
