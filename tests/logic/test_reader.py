import re

import pytest

from derivo import GrammarError
from derivo_plugins.logic import LogicGrammar
from derivo_plugins.logic.reader import is_logic
from derivo_plugins.vectors import DotProduct, TwoDotProducts


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("s --> [a], t. t --> ['('].  t --> [].", {"a (", "a"}),
        ('s --> [a] | [b] ; ([c] ; [d]), "e".', {"a", "b", "c e", "d e"}),
        ("% a -> b\n/* c\n -> */ s --> ['it''s', 'a\\tb', +]. % end", {"it's a\tb +"}),
        ("\ufeffs -->\r\n [X], {X = f([1, -2.50|t], _y), _y = 1e3}.\r\n", {"f([1,-2.5|t],1000.0)"}),
        ("s --> p(_, _). p(a, b) --> [větší].", {"větší"}),
        ("s --> p(1). p(1.0) --> [real]. p('1') --> [atom]. p(1) --> [whole].", {"whole"}),
        ("s --> p(X, f(X)). p(Y, Y) --> [cyclic]. p(_, _) --> [sound].", {"sound"}),
        ("; x --> y\ns->[ (f x[0]; % ], [ ) ].", {"(f x[0]; % )"}),
        ("s -> t(?n), [ (+ ?n x?n ?n) ]. t(7) -> [].", {"(+ 7 x?n 7)"}),
        ("s -> [ a\n   b \\] \\?c\\n ] | [ (null? x) ].", {"a b ] ?c\n", "(null? x)"}),
        ("s -> a-b([x,?y|?z]), [ ?y ?z ]. a-b([x,+,-]) -> [ ].", {"+ [-]"}),
    ],
)
def test_notations(text, language):
    assert is_logic(text)
    assert set(LogicGrammar.from_text(text).sample(60, seed=1)) == language


@pytest.mark.parametrize("text", ["<s> ::= a -> b", "# a --> b\n<s> ::= c", "<a->b> ::= c", ""])
def test_bnf_is_not_taken_for_logic(text):
    assert not is_logic(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no logic rules"),
        ("s --> [a]\nt --> [b].", "line 2: expected a comma, or the full stop"),
        ("s --> [a].\nt -> [b].", "line 2: expected -->"),
        ("My grammar\ns -> [a].", "line 1: expected ->"),
        ("s --> [(].", "Put text in quotes"),
        ("s --> ['a].", "Put text in quotes"),
        ("s --> [a b].", "Put text with blanks"),
        ("s --> {N is 1}.", "is a Python goal"),
        ("\ns -> [ a.\nt -> [ b ].", r"line 2: a \[ is not closed"),
        (":- halt.\ns --> [].", "line 1: the only directives"),
        ("s -> [ ] ].", "expected a comma"),
        ("s --> t(numbr).\nt(number) --> [].", r"line 1: no rule's head.*'t\(number\)'"),
        ("s --> [a], s.", "can never terminate"),
        ("s --> [1e999].", "too large"),
        ("s --> ['\0'].", "line 1: .*none of them zero"),
        ("s --> " + "f(" * 5000, "nest deeper"),
        ("s --> " + "[a|" * 5000, "expected a comma or ]"),
        ("s --> [" + "[a|" * 5000, "nest deeper"),
        ("s --> " + "([a];[b])," * 40 + "[].", "limit of 1,000,000 symbols"),
        ("s --> [a].\n/* never closed", "line 2: expected the name"),
    ],
)
def test_mistakes_name_their_line(text, message):
    with pytest.raises(GrammarError, match=message):
        LogicGrammar.from_text(text)


@pytest.mark.parametrize("text", ["s(X) --> [X], [X].", ":- start(s(b)).\ns(?x) -> [?x], [?x]."])
@pytest.mark.parametrize("separator", ["", "'\\\n"])
def test_the_text_keeps_the_options(text, separator):
    grammar = LogicGrammar.from_text(text, start="s(a)", separator=separator)
    for each in (grammar, LogicGrammar.from_text(grammar.to_text())):
        assert each.sample(1) == [f"a{separator}a"]


def printed(shared, number):
    """A listing of the thesis, with the brackets that its scan garbled put right."""
    thesis = (shared / "papers/nohejl-2011.txt").read_text(encoding="utf-8")
    text = thesis[: thesis.index(f"**Listing {number}:**")].split("```")[-2]
    return re.sub(r"\[ \] [)\]]", "[ ) ]", text)


def texts_of(grammar):
    return [text.replace(" ", "") for text in grammar.sample(300, seed=1)]


def test_the_listings_as_printed_are_the_bundled_grammars(shared):
    original = printed(shared, 3.3)
    integers = "".join(f"term(number) -> [ {value} ].\n" for value in range(-10, 11))
    modified = original[: original.rindex("term(number)")] + integers
    adfs = printed(shared, 3.6).replace("s-expr2([", "s-expr([", 1)
    for text, problem in (
        (original, DotProduct(variant="logic")),
        (modified, DotProduct(variant="logic-integers")),
        (adfs, TwoDotProducts(variant="logic")),
    ):
        assert texts_of(LogicGrammar.from_text(text)) == texts_of(problem.default_grammar())


def test_listing_1_3_as_printed(shared):
    text = printed(shared, 1.3).replace("expr --> ['1.0']", "prim --> ['1.0']")
    leaves = ["x", "1.0"]
    language = {*leaves, *(f"( {a} {op} {b} )" for a in leaves for op in "+*" for b in leaves)}
    assert set(LogicGrammar.from_text(text).sample(500, max_height=3, seed=1)) == language
