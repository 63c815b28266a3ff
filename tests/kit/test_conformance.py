import random

import attrs
import numpy as np
import pytest

import derivo
from derivo import Objective, Rows, testing
from derivo.registry import registry
from derivo.testing import Nonconforming, SymbolCounts

WITH_SETTINGS = {"seeded": {"programs": ["x+y"]}}
NEED_SETTINGS = {"ant", "command", "external", "function", "grendel", "ilp", "lua", "regression"}
NEED_SETTINGS |= {"synthesis"}
KINDS = [
    "operator",
    "initialiser",
    "selection",
    "replacement",
    "representation",
    "problem",
    "transform",
    "observer",
    "method",
    "algorithm",
    "metric",
]


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (kind, name)
        for kind in KINDS
        for name in registry().entries(kind)
        if name not in NEED_SETTINGS
    ],
)
def test_the_bundled_components_conform(kind, name):
    settings = {"method": "logenpro"} if name.startswith("logic-") else {}
    getattr(testing, f"check_{kind}")({"name": name, **WITH_SETTINGS.get(name, {})}, **settings)


def test_the_problems_that_need_settings_conform():
    testing.check_problem({"name": "regression", "data": {"a": [1, 2, 3], "y": [2, 5, 10]}})
    testing.check_problem(len, grammar="<s> ::= a | <s><s>")


def component(**members):
    return type("Faulty", (), {name: staticmethod(f) for name, f in members.items()})()


def scribble(genomes, context, rng):
    genomes.pointer.values[0] = (genomes.pointer.values[0] + 1) % 251  # as a kernel could
    return Rows.of(row[::-1] for row in genomes)


def spoil(costs, count, rng):
    costs.sort()
    return np.zeros(count, int)


@attrs.frozen
class Deaf:
    probability: float = 1

    def apply(self, genomes, context, rng):
        return Rows.of(row[::-1] for row in genomes)


class Forgetful:
    def observe(self, run):
        run.context.scratch["calls"] = calls = run.context.scratch.get("calls", 0) + 1
        run.rng.random(calls)


class Lossy:
    genome = "codons"

    def decode(self, genomes, context):
        return context.derivations(genomes)

    def encode(self, derivations, context, rng):
        return Rows.of(reversed(list(derivations)))


def problem(evaluate, **declared):
    return component(
        default_grammar=SymbolCounts().default_grammar,
        prepare=lambda *_: Objective(evaluate, **declared),
    )


def lengths(texts, seed):
    return [len(text) for text in texts]


FAULTS = [
    ("operator", derivo.Mutation(lambda genome, rng: genome), "never changes"),
    ("operator", derivo.Mutation(lambda genome, rng: []), "only invalid"),
    ("operator", derivo.Mutation(lambda g, rng: g // random.randint(1, 9)), "same seed"),
    ("operator", component(apply=scribble), "writes into its parents"),
    ("operator", Deaf(), "probability is 0"),
    ("selection", component(select=lambda f, n, rng: rng.integers(len(f), size=n)), "no selection"),
    ("selection", component(select=lambda f, n, rng: np.full(n, f.argmax())), "no selection"),
    ("selection", component(select=spoil), "writes into the costs"),
    (
        "replacement",
        component(brood=lambda size: size, survivors=lambda old, new, rng: np.arange(len(old))),
        "keeps out offspring",
    ),
    (
        "initialiser",
        component(create=lambda n, context, rng: Rows.of([[2, 6]] * n)),
        "copies of one",
    ),
    ("observer", Forgetful(), "after a checkpoint"),
    ("problem", problem(lambda t, s: np.arange(len(t)) + s, deterministic=True), "says so"),
    ("problem", problem(lambda t, s: np.random.default_rng(s).random(len(t))), "by its batch"),
    ("problem", problem(lengths, evaluate_cases=lengths, cases=2), "one error for each case"),
    ("problem", problem(lambda t, s: np.full(len(t), np.nan)), "finite fitness"),
    ("transform", component(transform=lambda grammar: None), "must return a Grammar"),
]


@pytest.mark.parametrize(("kind", "faulty", "message"), FAULTS, ids=[each[2] for each in FAULTS])
def test_each_fault_is_found(kind, faulty, message):
    with pytest.raises(
        Nonconforming, match=f"The {kind} '(Faulty|{type(faulty).__name__})'.*{message}"
    ):
        getattr(testing, f"check_{kind}")(faulty)


def test_a_lossy_representation_and_an_idle_method_are_found():
    with pytest.raises(Nonconforming, match="another tree"):
        testing.check_representation(Lossy(), method="cfg-gp")
    with pytest.raises(Nonconforming, match="never improves"):
        testing.check_method("cfg-gp", operators=[])


@pytest.mark.parametrize("method", ["ge", "cfg-gp", "dsge", "pi-ge", "pge", "islands"])
def test_random_rubbish_from_an_operator_is_survived_or_named(method, rng):
    for largest in (2, 12, 300, 2**32):

        def rubbish(genomes, context, rng, largest=largest):
            return Rows.of(rng.integers(largest, size=rng.integers(60)) for _ in genomes)

        operators = [component(apply=rubbish), "subtree-crossover"]
        try:
            outcome = evolved(method, operators).stopped_by
        except derivo.PluginError as error:
            outcome = str(error)
        assert outcome == "generations" or "operator 'Faulty'" in outcome


def evolved(method, operators):
    return derivo.evolve(
        SymbolCounts(), method=method, operators=operators, population=20, generations=4
    )
