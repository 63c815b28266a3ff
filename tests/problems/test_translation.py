"""Derivations compiled directly, against the same phenotypes compiled from their text."""

import random
import re
from contextlib import suppress

import numpy as np
import pytest

import derivo
from derivo import Derivations, FitnessError, Grammar, Limits, Phenotypes, Rows
from derivo_plugins.ant import SantaFe
from derivo_plugins.ant.binding import VOCABULARY as ANT
from derivo_plugins.ant.binding import Trail
from derivo_plugins.ant.trails import santa_fe
from derivo_plugins.expressions import HANDLE, Language, Meaning, Vocabulary, column, columns
from derivo_plugins.expressions.templates import Unsuitable
from derivo_plugins.expressions.translation import Translator
from faults.translations import REALS, SHAPES, contents, is_translated, random_case


@pytest.mark.parametrize(
    ("syntax", "text"),
    [
        ("python", "<e> ::= (<e> <o> <e>) | <v>\n<o> ::= + | - | *\n<v> ::= a | 1.0"),
        ("python", "<e> ::= (<e><o><e><o><e>) | <v>\n<o> ::= + | ** | *\n<v> ::= a | b"),
        ("python", "<e> ::= <e>+<t> | <e>-<t> | <t>\n<t> ::= <t>*<f> | <f>\n<f> ::= (<e>) | a | b"),
        (
            "python",
            "<e> ::= np.<f>(<e>) | aq(<e>, <s>) | a\n<s> ::= <e>+<e> | -<e>\n<f> ::= sin|cos",
        ),
        ("python", "<e> ::= (<e> if <e> <c> <e> else <e>) | x[:, <0..9>]\n<c> ::= '<' | '>='"),
        ("python", "<e> ::= (<e>/<0.01..99.99>) | <d>.<d> | <1..1000>\n<d> ::= 1 | 2 | 7"),
        ("python", "<e> ::= not (<e> if a else <e>) | (<e> if b else <e>) | a"),
        ("python", "<s> ::= a + 1"),
        ("lua", "<s> ::= return <e>;\n<e> ::= (<e>^<e>) | (a-<e>) | b"),
        ("lisp", "<e> ::= (<o> <e> <e> <e>) | (- <e>) | (sin <e>) | a | -2\n<o> ::= + | %"),
    ],
)
def test_grammars_whose_parts_are_operands_skip_the_text(syntax, text, rng):
    assert is_translated(Grammar.from_text(text), REALS, syntax, rng)


@pytest.mark.parametrize(
    ("syntax", "text"),
    [
        ("python", "<e> ::= <e>+<e> | <e>*<e> | a"),
        ("python", "<e> ::= <t>-<e> | <t>\n<t> ::= (<e>) | a | b"),
        ("python", "<e> ::= (<e>**<e>) | -<e> | a"),
        ("python", "<e> ::= (<e>**2) | <-1.00..1.00>"),
        ("python", "<e> ::= (<e>+<e>) | x[<0..199>]"),
        ("python", "<e> ::= (<e>+<e>) | <n>\n<n> ::= <n><d> | <d>\n<d> ::= 1 | 2"),
        ("lua", "<s> ::= function f(a) return <e> end return f(b)\n<e> ::= (<e>+<e>) | a | b"),
    ],
)
def test_grammars_whose_text_means_something_else_do_not(syntax, text, rng):
    assert not is_translated(Grammar.from_text(text), REALS, syntax, rng)


@pytest.mark.parametrize(
    ("name", "meaning", "text"),
    [
        ("-a", column(2), "<e> ::= (-<e>) | a | b"),
        ("a\ue000", column(2), "<e> ::= (<e>) | b | a<e>"),
        ("h", columns(2, HANDLE), "<e> ::= sin(<e>) | a | h[0]"),
        (
            "lt",
            Meaning("operator", "less", binds=(3, 3)),
            "<e> ::= a | <t> lt b\n<t> ::= (<e>) | b '<' (<e>)",
        ),
    ],
)
def test_names_that_could_reach_into_a_part_need_the_text(name, meaning, text, rng):
    vocabulary = Vocabulary({**REALS.names, name: meaning}, REALS.operators)
    assert not is_translated(Grammar.from_text(text), vocabulary, "python", rng)


STATEMENTS = (
    "@|@ @|@ @|@, @|@; @|@;|{@}|(@, @)|(@)||move();|left()|right|if (T) {@} else {@}|if T {@}"
)
STATEMENTS += "|if (T) @|if (T) @ else @|if (T) @; else @|(@ if T else @)|@ if T else @|prog2(@, @)"


def test_random_ants_eat_what_their_text_does(rng):
    chance, trail, translated = random.Random(1), Trail(santa_fe(), 100), 0

    def production():
        text = chance.choice(STATEMENTS.split("|")).replace("T", "food()")
        return re.sub("@", lambda _: f'"<{chance.choice("pq")}>"', f'"{text}"')

    def left(language, phenotypes):
        with suppress(FitnessError):
            return trail.food_left(language, phenotypes, 0).tolist()

    for _ in range(500):
        leaves = chance.choice(["move() | left()", "move(); | right();", "move | left();"])
        rules = (f"<{name}> ::= {leaves} | {production()} | {production()}" for name in "pq")
        grammar, language = Grammar.from_text("\n".join(rules)), Language(ANT, "python")
        with suppress(Unsuitable):
            language.translator = Translator(grammar, language)
            trees, translated = Derivations.random(grammar, 60, Limits(6), rng), translated + 1
            texts = Phenotypes(trees.phenotypes())
            assert left(language, trees.phenotypes()) == left(language, texts), grammar.to_text()
    assert translated > 50
    assert Language.for_grammar(SantaFe().default_grammar(), ANT).translator


def test_a_name_that_is_empty_lends_its_meaning_to_no_other():
    language = Language(Vocabulary({"": column(0)}, ()))
    for number in range(300):
        with pytest.raises(FitnessError, match="is not a name"):
            language.compile(Phenotypes([f"unknown{number}"]))


@pytest.mark.parametrize(
    "production",
    ["<d>+" * 1100, "a+" * 5000, "".join(f"<{low}..{low + 60}>+" for low in range(600))],
    ids=["many choices", "long text", "many ranges"],
)
def test_a_huge_production_is_left_to_the_text(production, rng):
    grammar = Grammar.from_text(f"<e> ::= a | {production}(<e>)\n<d> ::= 1 | 2")
    assert not is_translated(grammar, REALS, "python", rng)


@pytest.mark.parametrize("syntax", SHAPES)
def test_random_grammars_give_the_same_programs_or_the_same_fault(syntax, rng):
    chance, rounds = random.Random(1), 200
    translated = [is_translated(*random_case(syntax, chance), syntax, rng) for _ in range(rounds)]
    assert rounds / 10 < sum(translated) < rounds


def test_a_tree_that_nests_too_deeply_is_still_refused():
    grammar = Grammar.from_text("<e> ::= (<e>) | a")
    language = Language.for_grammar(grammar, REALS)
    assert language.translator is not None
    deep = Derivations(grammar, Rows.of([[0] * 400 + [1], [0] * 2500 + [1]]))
    assert language.compile(deep.phenotypes(np.array([0]))).sizes.tolist() == [1]
    with pytest.raises(FitnessError, match="nests deeper"):
        language.compile(deep.phenotypes())


@pytest.mark.parametrize("production", ["-<e>", "(" * 49 + "<e>" + ")" * 49, "a**" * 48 + "(<e>)"])
def test_trees_of_every_height_give_what_their_text_does(production):
    grammar = Grammar.from_text(f"<e> ::= {production} | a")
    language = Language.for_grammar(grammar, REALS)
    assert language.translator is not None
    for height in [*range(50), *range(660, 670), 1998, 1999, 2000]:
        phenotypes = Derivations(grammar, Rows.of([[0] * height + [1]])).phenotypes()
        assert contents(language, phenotypes) == contents(language, Phenotypes(phenotypes))


def test_phenotypes_that_a_problem_keeps_stay_what_they_were():
    kept = []

    class Hoarder:
        def prepare(self, grammar, rng):
            def evaluate(phenotypes, seed):
                kept.append(phenotypes)
                return np.zeros(len(phenotypes))

            return derivo.Objective(evaluate, deterministic=True, whole_batches=True)

    grammar = Grammar.from_text("<e> ::= (<e>+<e>) | a | b")
    derivo.evolve(Hoarder(), grammar=grammar, population=30, generations=5, seed=1)
    texts = [text for phenotypes in kept for text in phenotypes]
    assert len(set(texts)) > 0.95 * len(texts) > 30
