"""Random input for everything that has C behind it: it works, or it is refused with a message.

For a long run, build with DERIVO_BUILD=sanitize, set the environment that tests/sanitized.py does,
and in tests/ run: python -m faults.fuzzer ROUNDS [FIRST_SEED [TARGET ...]]
"""

import random
import re
import sys
import tempfile
import zlib
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import attrs
import numpy as np

import derivo
from derivo import Derivations, DerivoError, FitnessError, Phenotypes
from derivo.registry import registry
from derivo_plugins import expressions, timetabling
from derivo_plugins.ant import binding as ant
from derivo_plugins.expressions import BooleanCases, Language, RealCases, Vocabulary
from derivo_plugins.expressions.syntaxes import SYNTAXES
from derivo_plugins.logic import LogicGrammar
from derivo_plugins.timetabling import heuristics
from derivo_plugins.timetabling.rules import ExamRule
from derivo_plugins.vectors.problems import GRAMMARS
from faults.programs import DEBRIS, NUMBERS, Programs, damaged
from faults.translations import is_translated, random_case
from logic import prolog

INPUTS = {"x": expressions.columns(2, expressions.column(0)), "y": expressions.column(1)}
REAL = Vocabulary(
    {**expressions.REAL_NAMES, **INPUTS, "addv": expressions.fold("add")},
    expressions.REAL_OPERATORS,
)
TABLE = Vocabulary({**expressions.REAL_NAMES, **INPUTS}, expressions.REAL_OPERATORS)
BOOLEAN = Vocabulary({**expressions.BOOLEAN_NAMES, **INPUTS}, expressions.BOOLEAN_OPERATORS)
language_of = cache(Language)


def check_machine(vocabulary, run, rng, syntaxes=tuple(SYNTAXES)):
    """What runs alone gives the same in a batch, where programs share their buffers."""
    syntax, alone = rng.choice(syntaxes), {}
    language, programs = language_of(vocabulary, syntax), Programs(vocabulary, syntax, rng)
    for text in (programs.text() for _ in range(20)):
        with suppress(FitnessError):
            alone[text] = run(language, Phenotypes([text]))[0]
    for text, result in zip(alone, run(language, Phenotypes(alone)), strict=True):
        assert np.array_equal(result, alone[text], equal_nan=True), text
    return bool(alone)


def reals(rng, numbers):
    components = rng.choice([1, 1, 3])
    columns = numbers.normal(size=(3, components * rng.choice([1, 7, 64, 65, 700])))
    cases = RealCases(columns[:2], columns[2], rng.choice(["float32", "float64"]), components)
    loss = rng.choice(["squared", "absolute", "log", "wrong-side", "wrong-class"])

    def run(language, texts):
        programs = language.compile(texts)
        assert len(cases.outputs(programs)) == len(texts)
        return cases.losses(programs, loss)

    return check_machine(REAL, run, rng)


def tuned_formulas(rng, numbers):
    """Scaling and tuning rewrite a program, and differentiate it."""
    columns = numbers.normal(size=(3, rng.choice([2, 9, 70]))) * rng.choice([1, 1, 1e150])
    problem = {
        "name": "regression",
        "data": dict(zip("xyz", columns, strict=True)),
        "scaling": rng.choice(["none", "linear", "terms"]),
        "tune_constants": rng.random() < 0.7,
    }
    objective = derivo.Run(derivo.Setup.of(problem, grammar="<e> ::= x | y")).objective
    return check_machine(TABLE, lambda _, texts: objective.evaluate(texts, 0), rng, ["python"])


def booleans(rng, numbers):
    columns = numbers.random((3, rng.choice([1, 63, 64, 65, 1000, 20_000]))) < 0.5
    cases = BooleanCases(columns[:2], columns[2])

    def run(language, texts):
        programs = language.compile(texts)
        losses = cases.losses(programs)
        assert ((losses == cases.errors(programs).sum(axis=1)) | ~np.isfinite(losses)).all()
        return losses

    return check_machine(BOOLEAN, run, rng)


def translations(rng, numbers):
    """Derivations that skip their text give the text's programs, byte for byte."""
    syntax = rng.choice(list(SYNTAXES))
    return is_translated(*random_case(syntax, rng), syntax, numbers)


def ants(rng, numbers):
    food = numbers.random(numbers.integers(1, 9, 2)) < rng.random()
    trail = ant.Trail(food, rng.choice([1, 2, 50, 600]))

    def run(language, texts):
        left = trail.food_left(language, texts, 0)
        for text in list(texts)[:1]:
            assert trail.path(language, text).max() < food.size
        assert ((left >= 0) & (left <= food.sum())).all()
        return left

    return check_machine(ant.VOCABULARY, run, rng)


def read_random_instance(rng):
    exams = rng.choice([1, 2, 9, 64, 65, 257])
    rows = [
        rng.choices(range(exams), k=rng.randint(1, 5)) for _ in range(rng.randint(1, 2 * exams))
    ]
    name, lines = "a.stu", [" ".join(map(str, row)) for row in rows]
    if rng.random() < 0.2:
        pairs = [f"s{student},e{exam}" for student, row in enumerate(rows) for exam in row]
        name, lines = "a.csv", ["student,exam", *pairs]
    for at in rng.choices(range(len(lines)), k=rng.choice([0, 0, 1, 2])):
        lines[at] = damaged(lines[at], [*DEBRIS, "\0", "\r", "\ufeff"], rng)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_text("\n".join(lines), encoding="utf-8")
        return timetabling.read_instance(Path(folder, name), rng.choice([1, 2, 5, 20, 64, 65, 130]))


def timetables(rng, numbers):
    """Any heuristic that is accepted builds a timetable without a clash."""
    instance, built = read_random_instance(rng), False
    if rng.random() < 0.3:
        instance = instance.with_seats(int(instance.sizes.max()) + rng.randrange(9))
    if rng.random() < 0.3:
        barred = numbers.random(instance.allowed.shape) < 0.3
        bars = (
            ExamRule("bar", (exam,), (slot,), "") for exam, slot in np.argwhere(barred).tolist()
        )
        instance = attrs.evolve(instance, rules=tuple(bars))
    grammar = heuristics.grammar(rng.choice(list(heuristics.GRAMMARS)))
    for text in grammar.sample(8, seed=rng.getrandbits(32)):
        if rng.random() < 0.3:
            text = damaged(text, Programs(heuristics.VOCABULARY, "lua", rng).spares, rng)
        elif rng.random() < 0.5:
            text = re.sub(r"(?<=[( ])[0-9.]+", lambda _: rng.choice(NUMBERS), text)
        with suppress(FitnessError):
            slots = np.asarray(timetabling.construct(instance, text, builds=2).slots)
            first, second = instance.shared.nonzero()
            assert not ((slots[first] == slots[second]) & (slots[first] >= 0)).any(), text
            built = True
    return built


def evolve_and_check(rng, **settings):
    """Every individual is a derivation within the limits, and has its own phenotype's fitness."""

    def fitness(text):
        return zlib.crc32(text.encode()) % 50

    def check(run):
        population, limits = run.population, run.setup.limits
        trees = population.derivations
        measured = Derivations(trees.grammar, trees.take(np.flatnonzero(trees.valid)), limits)
        assert measured.heights.tolist() == trees.heights[trees.valid].tolist()
        assert list(map(fitness, measured.phenotypes())) == population.fitness[trees.valid].tolist()

    settings |= {"population": rng.choice([1, 2, 7, 30]), "generations": 5}
    settings |= {"max_height": rng.choice([None, None, 3, 6, 40])}
    settings |= {"max_nodes": rng.choice([1, 3, 20, 300, 300])}
    return derivo.evolve(fitness, seed=rng.getrandbits(32), callbacks=[check], **settings).best


def fruitful_clauses(rng):
    while True:
        clauses = prolog.random_clauses(rng)
        with suppress(DerivoError):
            LogicGrammar.from_text(text := prolog.as_dcg(clauses))
            if next(prolog.derivations(clauses, ("s",), 3), None) is not None:
                return text


def logic_grammars(rng, numbers):
    goals = ["member(X, [a, s(X), Y|Z])", "random(-1, 1e300, X)", "random_between(Y, 9, X)"]
    goals += ["X = s(X)", "X = f(Y, Y)", "member(X, Y)", "random_between(0.5, 2.25, Y)", "X = Y"]
    lines = fruitful_clauses(rng).splitlines()
    for at in rng.choices(range(len(lines)), k=rng.randrange(4)):
        lines[at] = lines[at].replace("-->", f"--> {{{rng.choice(goals)}}}, [X],", 1)
    if rng.random() < 0.3:
        lines = rng.choice(sorted(GRAMMARS.glob("*.logic"))).read_text("utf-8").splitlines()
    for at in rng.choices(range(len(lines)), k=rng.choice([0, 0, 1, 2])):
        spares = [*DEBRIS, *goals, *"|%?_\0", "/*", ":-", "-->", "->", "?x", "start(", "\ud800"]
        start, stop = sorted(rng.choices(range(len(lines[at]) + 1), k=2))
        line = lines[at]
        lines[at] = line[:start] + damaged(line[start:stop][:9], spares, rng) + line[start:][9:]
    grammar = LogicGrammar.from_text("\n".join(lines))
    return evolve_and_check(rng, grammar=grammar, method="logenpro")


def random_grammar(rng):
    names = [f"<r{number}>" for number in range(rng.randint(1, 5))]
    leaves = ["a", "é", '""', "<0..3>", "<7..7>", "<-1.5..2>", "<0..300>", "<1..70000>"]

    def production(symbols):
        weight = rng.choice([""] * 9 + [" <weight=3>", " <weight=0.01>"])
        return "".join(rng.choices(symbols, k=rng.choice([1, 1, 2, 2, 3, 6]))) + weight

    def rule(at):
        others = [
            production(names * 3 + leaves) for _ in range(rng.choice([0, 1, 1, 2, 4] * 9 + [300]))
        ]
        return " | ".join([*others, production(names[at + 1 :] * 4 + leaves)])

    return "\n".join(f"{name} ::= {rule(at)}" for at, name in enumerate(names))


def methods(rng, numbers):
    """A method, at times with any other initialiser, operators, genome or transform."""
    kinds = ("method", "initialiser", "operator", "replacement")
    method, initialiser, operator, replacement = (sorted(registry().entries(k)) for k in kinds)
    settings = {"method": rng.choice(method), "grammar": random_grammar(rng)}
    genome = {"wraps": rng.choice([0, 3]), "tail": rng.choice([0, 2])}
    genome |= {"max_length": rng.choice([None, 2, 30, 200])}
    if settings["method"] == "ge":
        genome |= {"eager": rng.random() < 0.5, "codon_bits": rng.choice([None, 8, 17, 32])}
    if settings["method"] in ("ge", "pi-ge", "pge"):
        settings["representation"] = {"name": settings["method"], **genome}
    extras = {
        "initialiser": rng.choice(initialiser),
        "operators": [{"name": name, "probability": 0.5} for name in rng.sample(operator, 2)],
        "replacement": rng.choice(replacement),
        "transforms": [{"name": "reduction", "max_productions": 500, "partial": True}],
    }
    settings |= {key: value for key, value in extras.items() if rng.random() < 0.2}
    return evolve_and_check(rng, **settings)


TARGETS = {
    target.__name__: target
    for target in (
        reals,
        tuned_formulas,
        booleans,
        translations,
        ants,
        timetables,
        logic_grammars,
        methods,
    )
}


def accepts(name, seed):
    """Whether a target's input for this seed ran, rather than being refused."""
    try:
        return bool(TARGETS[name](random.Random(seed), np.random.default_rng(seed)))
    except Exception as error:
        if isinstance(error, DerivoError) and not isinstance(error, derivo.PluginError):
            return False
        error.add_note(f"To repeat it: python -m faults.fuzzer 1 {seed} {name}")
        raise


if __name__ == "__main__":
    rounds, first = int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0
    for target in sys.argv[3:] or TARGETS:
        ran = sum(map(partial(accepts, target), range(first, first + rounds)))
        print(f"{target}: {ran:,} of {rounds:,} ran, and the rest were refused.", flush=True)
