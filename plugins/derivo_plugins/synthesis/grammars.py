"""Makes a typed grammar of Python from the types of some examples, and some constants.

A scope is the types of the local variables that an expression can see, which loops and
comprehensions bring in. Each type has a nonterminal in each scope, so every name is defined.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import product

from derivo import Grammar
from derivo.grammar import Nonterminal, Production, Rule, Symbol
from derivo_plugins.synthesis.constants import Weights
from derivo_plugins.synthesis.examples import Examples
from derivo_plugins.synthesis.operations import COMPREHENSIONS, OPERATIONS

Scope = tuple[str, ...]
Options = Iterator[tuple[str, float]]
"""Templates and their weights. {int} is an integer in the same scope, {int+str} one that sees a
further string."""

SOURCE = "the grammar of the examples' types"
MAX_LOCALS = 2
_ITEMS = {"ints": "int", "floats": "float", "strs": "str", "bools": "bool", "str": "char"}
_NAMES = {"int": "nm", "float": "xy", "str": "st", "char": "cd", "bool": "pq"}
_LIST_NAMES = ("items", "others")
_FOREIGN = 0.15
"""The weight, for each 1, of what needs a type that the examples do not have."""


def typed_grammar(examples: Examples, constants: Mapping[str, Weights]) -> Grammar:
    return _Scheme(examples, constants).grammar()


def _local(kind: str, place: int) -> str:
    return _NAMES.get(kind, _LIST_NAMES)[place]


class _Scheme:
    def __init__(self, examples: Examples, constants: Mapping[str, Weights]) -> None:
        self._inputs, self._outputs, self._constants = examples.inputs, examples.outputs, constants
        shown = {*examples.inputs, *examples.outputs}
        shown |= {kind for kind, texts in constants.items() if kind in _ITEMS and "[]" not in texts}
        for _ in range(2):
            shown |= {_ITEMS[kind] for kind in shown if kind in _ITEMS}
        self._shares = dict.fromkeys(("ints", "str", "char"), _FOREIGN)
        if "float" in shown:
            self._shares["floats"] = _FOREIGN
        if "str" in shown:
            self._shares |= {"strs": 0.5, "ints": 0.5}
        self._shares |= dict.fromkeys((*shown, "int", "bool"), 1.0)

    def grammar(self) -> Grammar:
        rules = {"program": self._productions("program", ())}
        waiting = list(rules["program"])
        while waiting:
            for name in (each.name for each in waiting.pop().nonterminals()):
                if name not in rules:
                    kind, *scope = name.split("+")
                    rules[name] = self._productions(kind, tuple(scope))
                    waiting += rules[name]
        return Grammar(_finite(rules), SOURCE)

    def _productions(self, kind: str, scope: Scope) -> list[Production]:
        if kind.endswith("-constant"):
            texts = self._constants[kind.removesuffix("-constant")]
            return [Production([text], weight) for text, weight in texts.items()]
        productions = []
        for template, weight in self._options(kind, scope):
            parts = re.split(r"\{(.+?)\}", template)
            needed = {name for part in parts[1::2] for name in part.split("+")}
            share = min((self._share(name) for name in needed - {kind, *scope}), default=1)
            symbols: list[Symbol] = [
                Nonterminal(_within(scope, part)) if at % 2 else part
                for at, part in enumerate(parts)
                if part
            ]
            productions += [Production(symbols, weight * share)] if share else []
        return productions

    def _share(self, kind: str) -> float:
        if kind.endswith("-constant"):
            return kind.removesuffix("-constant") in self._constants
        return self._shares.get(kind, 0) if kind in (*_ITEMS, *_NAMES) else 1

    def _options(self, kind: str, scope: Scope) -> Options:
        if kind == "program":
            yield from self._programs()
        elif kind == "filter":
            yield from (("", 2), (" if {bool}", 1))
        else:
            yield from self._leaves(kind, scope)
            has_variable = kind in (*self._inputs, *scope) or (kind == "str" and "char" in scope)
            for form, weight in (*OPERATIONS[kind].items(), *self._comprehensions(kind, scope)):
                is_way_in = f"{{{kind}}}" not in form and "for " not in form
                yield form, weight * (3 if is_way_in and not has_variable else 1)

    def _leaves(self, kind: str, scope: Scope) -> Options:
        """Together they weigh about as much as the operations, and more if they are sequences."""
        whole = sum(OPERATIONS[kind].values()) * (1.6 if kind in _ITEMS else 1)
        kinds = ("str", "char") if kind == "str" else (kind,)
        inputs = [f"in{at}" for at, each in enumerate(self._inputs) if each == kind]
        local = [_local(each, at) for at, each in enumerate(scope) if each in kinds]
        yield from ((name, whole * (0.4 if local else 1) / len(inputs)) for name in inputs)
        yield from ((name, whole * 0.9 / len(local) ** 0.5) for name in local)
        for each in kinds:
            if each in self._constants:
                given = min(1, sum(self._constants[each].values()) / 2)
                scarce = 0.1 if kind == "bool" or "[]" in self._constants[each] else 0.45
                yield f"{{{each}-constant}}", whole * scarce * given

    def _loops(self, scope: Scope) -> Iterator[tuple[str, str, float]]:
        """The heads of loops, the types that they add to the scope, and their weights."""
        at, sequences = len(scope), [kind for kind in _ITEMS if kind in self._shares]
        if at < MAX_LOCALS:
            for kind in sequences:
                item = _ITEMS[kind]
                yield f"for {_local(item, at)} in {{{kind}}}", f"+{item}", 1
            counts = 0.7 if "int" in self._inputs else 0.3
            yield f"for {_local('int', at)} in {{range}}", "+int", counts
        if not at:
            given = [kind for kind in sequences if kind in self._inputs]
            for kind in (each for each in sequences if self._shares[each] > _FOREIGN):
                item = _ITEMS[kind]
                yield f"for n, {_local(item, 1)} in enumerate({{{kind}}})", f"+int+{item}", 0.4
            for one, other in product(given, given):
                names = f"{_local(_ITEMS[one], 0)}, {_local(_ITEMS[other], 1)}"
                weight = 0.8 if one != other or self._inputs.count(one) > 1 else 0.15
                added = f"+{_ITEMS[one]}+{_ITEMS[other]}"
                yield f"for {names} in zip({{{one}}}, {{{other}}})", added, weight

    def _comprehensions(self, kind: str, scope: Scope) -> Options:
        forms = COMPREHENSIONS.get(kind, {})
        for (form, weight), (head, added, share) in product(forms.items(), self._loops(scope)):
            weight *= 2 if kind in self._outputs and kind in _ITEMS else 1
            yield form.replace("@", added).replace("#", head), weight * share * 0.15 ** len(scope)

    def _programs(self) -> Options:
        def returning(added: str = "") -> str:
            return "return " + ", ".join(f"{{{kind}{added}}}" for kind in self._outputs)

        yield returning(), 25
        states = dict.fromkeys((*self._outputs, "int"))
        for kind in (named := dict.fromkeys((*states, *self._inputs))):
            yield f"{_local(kind, 0)} = {{{kind}}}\n{returning('+' + kind)}", 1.5 / len(named)
        for kind in states:
            name = _local(kind, 0)
            start, end = f"{name} = {{{kind}}}\n", returning(f"+{kind}")
            for head, added, share in self._loops((kind,)):
                yield f"{start}{head}:\n    {name} = {{{kind}+{kind}{added}}}\n{end}", share
            both = f"+{kind}+int"
            yield (
                f"{start}m = {{int}}\nwhile {{bool{both}}}:\n"
                f"    {name}, m = {{{kind}{both}}}, {{int{both}}}\n{returning(both)}",
                1 if "int" in self._inputs else 0.2,
            )


def _within(scope: Scope, reference: str) -> str:
    kind, *added = reference.split("+")
    return kind if kind.endswith("-constant") else "+".join([kind, *scope, *added])


def _finite(rules: Mapping[str, list[Production]]) -> list[Rule]:
    """Without what can never end, as a float cannot where nothing gives one."""
    ending: set[str] = set()

    def ends(production: Production) -> bool:
        return all(each.name in ending for each in production.nonterminals())

    while new := [name for name in rules if name not in ending and any(map(ends, rules[name]))]:
        ending.update(new)
    return [Rule(name, list(filter(ends, rules[name]))) for name in rules if name in ending]
