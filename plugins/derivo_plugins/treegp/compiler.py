"""From sets of functions and terminals to a grammar: a nonterminal for each type in each branch."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from derivo import Grammar, SettingError
from derivo.grammar import Nonterminal, Production, Rule, analysis, joined
from derivo_plugins.treegp import spelling
from derivo_plugins.treegp.spelling import Template
from derivo_plugins.treegp.types import Signature, Type, instances

SOURCE = "the function set's grammar"


class SetMember(NamedTuple):
    """A function or a terminal."""

    name: str
    template: Template
    signature: Signature


class FunctionSet(NamedTuple):
    functions: Sequence[SetMember]
    terminals: Sequence[SetMember]
    adfs: Sequence[Signature]
    hierarchical: bool
    types: Sequence[Type]
    result: Type
    syntax: str

    def grammar(self) -> Grammar:
        calls: list[SetMember] = []
        definitions, branches = [], []
        for number, signature in enumerate(self.adfs):
            name = f"adf{number}"
            arguments = [
                SetMember(f"arg{place}", (f"arg{place}",), (each,))
                for place, each in enumerate(signature[:-1])
            ]
            offered = [*self.functions, *(calls if self.hierarchical else ()), *arguments]
            branches.append(_Branch(f"{name}-", offered, self.types, signature[-1]))
            definitions.append((name, [each.name for each in arguments]))
            template = spelling.function(name, len(arguments), self.syntax)
            calls.append(SetMember(name, template, signature))
        main = [*self.functions, *calls, *self.terminals]
        branches.append(_Branch("", main, self.types, self.result))
        for unused in (each for each in main if not any(each in b.used for b in branches)):
            raise SettingError(
                f"no program can use {unused.name!r}. Check its types: its result must be wanted, "
                "and something must give each of its arguments."
            )
        rules = [rule for branch in branches for rule in branch.rules]
        if definitions:
            roots = [branch.rules[0].name for branch in branches]
            whole = _production(spelling.program(definitions, self.syntax), roots)
            rules.insert(0, Rule("the-program", [whole]))
        return Grammar(rules, SOURCE)


class _Branch:
    """Only those instances are kept that a finished tree can hold."""

    def __init__(
        self, prefix: str, primitives: Sequence[SetMember], types: Sequence[Type], result: Type
    ) -> None:
        root = f"{prefix}{result}"
        offers: defaultdict[str, list[tuple[SetMember, Production]]] = defaultdict(list)
        for primitive in primitives:
            for signature in instances(primitive.signature, types):
                *arguments, name = (f"{prefix}{each}" for each in signature)
                offers[name].append((primitive, _production(primitive.template, arguments)))
        ending = analysis.min_heights(_rules(offers))
        if root not in ending:
            raise SettingError(
                f"nothing in {prefix.rstrip('-') or 'the main branch'} can give a {result}. "
                "Add a terminal of that type, or a function that makes it from other types."
            )
        for pairs in offers.values():
            pairs[:] = [
                p for p in pairs if all(each.name in ending for each in p[1].nonterminals())
            ]
        rules = _rules(offers)
        reached = [root, *sorted(analysis.reachable(rules, root) - {root})]
        self.rules = [rules[name] for name in reached]
        self.used = {primitive for name in reached for primitive, _ in offers[name]}


def _rules(offers: dict[str, list[tuple[SetMember, Production]]]) -> dict[str, Rule]:
    return {name: Rule(name, [each for _, each in pairs]) for name, pairs in offers.items()}


def _production(template: Template, arguments: Sequence[str]) -> Production:
    return Production(
        joined(Nonterminal(arguments[part]) if isinstance(part, int) else part for part in template)
    )
