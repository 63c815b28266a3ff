"""EBNF against regular expressions, and NLTK's notation and dictionaries against NLTK's parser."""

import itertools
import random
import re
import subprocess
import sys

import pytest

import derivo
from derivo import Grammar, GrammarError
from derivo.entries import registry
from derivo.grammar import Notation, Production, Rule
from grammar import fuzzing


def language(grammar, longest):
    """Every phenotype up to that length, as a least fixed point."""
    found = {name: set() for name in grammar.rules}
    while True:
        before = sum(map(len, found.values()))
        for name, rule in grammar.rules.items():
            for production in rule.productions:
                texts = {""}
                for symbol in production.symbols:
                    ends = [symbol] if isinstance(symbol, str) else found[symbol.name]
                    texts = {a + b for a in texts for b in ends if len(a + b) <= longest}
                found[name] |= texts
        if sum(map(len, found.values())) == before:
            return found[grammar.start]


def words(longest, letters="abc"):
    return [each for n in range(longest + 1) for each in itertools.product(letters, repeat=n)]


def expression(rng, depth, iso, rules):
    """Random EBNF, with the regular expression that means the same."""
    if not depth:
        a, b = sorted(rng.sample("abc", 2))
        leaves = [(f'"{a}"', a), (f"'{a}'", a), ('""', ""), (f"[{a}-{b}]", f"[{a}-{b}]")]
        leaves += [(f'([a-c] - "{a}")', f"[^{a}]"), *[(f"#x{ord(b):x}", b)] * (not iso)]
        written, pattern = rng.choice(leaves)
        return written, f"(?:{pattern})"
    (x, p), (y, q) = (expression(rng, rng.randrange(depth), iso, rules) for _ in range(2))
    forms = [(f"({x} | {y})", f"{p}|{q}"), (f"({x}{',' * iso} {y})", p + q), (None, p)]
    if iso:
        forms += [(f"[{x}]", p + "?"), (f"{{{x}}}", p + "*"), (f"({{{x}}}-)", p + "+")]
        forms += [(f"(2 * {x})", p + "{2}")]
    else:
        forms += [(f"({x}){sign}", p + sign) for sign in ("?", "*", "+", "{1,2}", "{2,}")]
    written, pattern = rng.choice(forms)
    if written is None:
        written = f"part{len(rules)}"
        rules.append(f"{written} = {x}; (* a; b *)" if iso else f"{written} ::= {x} /* a | b */")
    return written, f"(?:{pattern})"


@pytest.mark.parametrize("iso", [True, False])
def test_ebnf_has_the_language_of_the_same_regular_expression(iso):
    rng, checked = random.Random(iso), 0
    for _ in range(150):
        rules = []
        body, pattern = expression(rng, 3, iso, rules)
        text = "\n".join([f"s = {body};" if iso else f"s ::= {body}", *rules])
        wanted = [each for each in words(3) if re.fullmatch(pattern, "".join(each))]
        assert language(Grammar.from_text(text, dialect="ebnf"), 3) == set(map("".join, wanted)), (
            text
        )
        if () not in wanted:
            spaced = Grammar.from_text(text, dialect="ebnf", separator=" ")
            assert language(spaced, 5) == set(map(" ".join, wanted)), text
            checked += 1
    assert checked > 40


def random_rules(rng):
    def side():
        return rng.choices("SABabc", k=rng.randrange(4))

    return {name: [side(), side(), [rng.choice("abc")]] for name in "SAB"}


def test_nltk_and_dictionaries_have_the_language_that_nltk_parses():
    nltk, rng = pytest.importorskip("nltk"), random.Random(1)
    for _ in range(25):
        rules = {"T": [["S", "a"], ["b", "A", "B"]], **random_rules(rng)}
        shares = {2: [0.25, 0.75], 3: [0.5, 0.125, 0.375]}
        text = "\n".join(
            f"{name} -> "
            + " | ".join(
                " ".join(s if s.isupper() else repr(s) for s in side) + f" [{share}]"
                for side, share in zip(sides, shares[len(sides)], strict=True)
            )
            for name, sides in rules.items()
        )
        theirs = nltk.PCFG.fromstring(text + "\nZ -> 'a' 'b' 'c' [1.0]")
        parser = nltk.EarleyChartParser(theirs)
        wanted = [
            each
            for each in words(3)
            if any(
                parser.chart_parse(each).select(
                    start=0, end=len(each), lhs=theirs.start(), is_complete=True
                )
            )
        ]
        grammar = Grammar.from_text(text, dialect="nltk")
        assert language(grammar, 5) == set(map(" ".join, wanted)), text
        weights = [each.prob() for each in theirs.productions(theirs.start())]
        assert [each.weight for each in grammar.rules["T"].productions] == weights
        join = rng.choice([list, "".join])
        dictionary = {
            f"<{name}>": [join([f"<{s}>" if s.isupper() else s for s in side]) for side in sides]
            for name, sides in rules.items()
        }
        assert language(Grammar.from_dict(dictionary), 3) == set(map("".join, wanted))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ('odd digit = "1" | "3"; s = odd digit;', {"1", "3"}),
        ('s = big one, "!".\nbig one = "A".', {"A!"}),
        ('<s> ::= [<t>] "b"\n<t> ::= "a"', {"b", "ab"}),
        ('s ::= [sign] "1"\nsign ::= [+-]', {"1", "+1", "-1"}),
        ('[1] s ::= [eE] [ wfc: a note ]\n[2] t ::= "x"', {"e", "E"}),
        ("s ::= [\"'] | [^ -}]", {'"', "'", "~"}),
        ('s = ["]"], "[";', {"[", "]["}),
        ('s ::= "0" | ... | "2" | "a".."b"', set("012ab")),
        (r"""s ::= "\" | '\'' | "\n" | "\d" | ε""", {"\\", "'", "\n", "\\d", ""}),
        ('s = "a" | ; // nothing\n# more\ns = "b";', {"a", "", "b"}),
        ('s = word - "if";\nword = ("i" | "o"), "f";', {"of"}),
        ('s = "(", s, ")" | "";', {"", "()", "(())"}),
    ],
)
def test_spellings_of_ebnf(text, wanted):
    assert language(Grammar.from_text(text, dialect="ebnf"), 4) == wanted


def test_repetition_becomes_a_choice_of_two():
    grammar = Grammar.from_text('s ::= "a"+ ("," s)* "!"?', dialect="ebnf")
    assert grammar.to_text().splitlines()[1:] == [
        "<s> ::= <s.1><s.2><s.3>",
        "<s.1> ::= a | a<s.1>",
        '<s.2> ::= "" | ,<s><s.2>',
        '<s.3> ::= "" | !',
    ]


@pytest.mark.parametrize(
    ("dialect", "text", "message"),
    [
        ("ebnf", 's = "a";\nt = ("b";', "line 2: .* out of place"),
        ("ebnf", 's = ("a"', "line 1: the last rule is unfinished"),
        ("ebnf", 's = "a" (* note', "line 1: .* out of place"),
        ("ebnf", "s = ? any letter ?;", "special sequence"),
        ("ebnf", 's ::= [sing] "1"\nsign ::= "-"', "<sing> is not defined.*'sign'"),
        ("ebnf", 's = "a" - "z";', "Write a range"),
        ("ebnf", 's = {"a"} - "aa";', "a few texts"),
        ("ebnf", 's = s - "a";', "exception"),
        ("ebnf", "s = [a - b];", "option or a class"),
        ("ebnf", r's = "\times";', "LaTeX"),
        ("ebnf", r"s ::= [\d]", "List its characters"),
        ("ebnf", "s ::= [#x1-#x10FFFF]", "at most 65,536"),
        ("ebnf", 's = 9999 * (9999 * "a");', "limit of 1,000,000"),
        ("ebnf", "s = " + "(" * 60 + '"a"' + ")" * 60, "limit of 50"),
        ("ebnf", " " * 1_000_001, "limit of 1,000,000 characters"),
        ("ebnf", "", "has no rules"),
        ("nltk", "S -> 'a'\nS -> NP[NUM=sg]", "line 2: .*features"),
        ("nltk", "S -> 'a' [0.5] | 'b'", "every production of S a probability"),
        ("nltk", "S -> 'a' [2]", "above 1"),
        ("nltk", "S -> a", "line 1: <a> is not defined"),
        ("nltk", "%start T\nS -> 'a'", "T has no rule"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named(dialect, text, message):
    with pytest.raises(GrammarError, match=message):
        Grammar.from_text(text, dialect=dialect)


def test_nltk_s_directive_comments_and_continued_lines():
    text = "# a note\n%start S\nA -> 'x' |\nS -> A \"'s\" \\\n  A [1.0] | 'never' [0]"
    assert language(Grammar.from_text(text, dialect="nltk"), 9) == {"'s", "x 's", "'s x", "x 's x"}


def test_dictionaries_take_marks_lists_and_a_start():
    rules = {"<d>": range(2), "<start>": ["<d> < <1..2><weight=3>", ["<b>", "<d>"], "<each=n>"]}
    grammar = Grammar.from_dict(rules, parameters={"n": ["x"]})
    wanted = {"0 < 1", "0 < 2", "1 < 1", "1 < 2", "<b>0", "<b>1", "x"}
    assert set(grammar.sample(300, seed=1)) == wanted
    assert grammar.rules["start"].productions[0].weight == 3
    assert derivo.evolve(len, grammar={"<s>": ["a<s>", "b"]}, generations=1).best.phenotype == "b"


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"s": ["a"]}, "name in brackets"),
        ({"<s>": "ab"}, "must be a list"),
        ({"<s>": ["<t>"]}, "<t> is not defined"),
        ({"<s>": [("a", {"prob": 0.5})]}, "Write a weight"),
        ({}, "has no rules"),
    ],
)
def test_a_wrong_dictionary_is_named(rules, message):
    with pytest.raises(GrammarError, match=message):
        Grammar.from_dict(rules)


def test_libge_s_crossover_marker_writes_nothing_and_uses_no_codon():
    text = "<s> ::= <t><GEXOMarker>, <t> <GEXOMarker>\n<t> ::= a | b"
    plain = Grammar.from_text("<s> ::= <t>, <t>\n<t> ::= a | b")
    assert Grammar.from_text(text, dialect="libge").rules == plain.rules


def test_a_plugin_adds_a_notation_and_its_extension(tmp_path):
    class Lines(Notation):
        suffixes = (".lines",)

        def read(self, source):
            return [Rule("line", [Production([line]) for line in source.text.split()])]

    class Plugin:
        @derivo.hookimpl
        def derivo_notations(self):
            return {"lines": Lines}

    (tmp_path / "g.LINES").write_text("a\r\nb")
    registry().register(plugin := Plugin())
    try:
        assert language(Grammar.from_file(tmp_path / "g.LINES"), 1) == {"a", "b"}
    finally:
        registry().unregister(plugin)


def test_bnf_does_not_import_lark(tmp_path):
    (tmp_path / "g.txt").write_text("<s> ::= a | b")
    code = "import sys, derivo; derivo.Grammar.from_file('g.txt'); sys.exit('lark' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_the_parsers_survive_random_text():
    rng = random.Random(1)
    assert 200 < sum(fuzzing.survives(rng, rng.choice(["ebnf", "nltk"])) for _ in range(1000)) < 900
