"""What may have been meant as notation is refused; the same characters in programs are text."""

import hashlib
import logging

import pytest

import derivo
from derivo import Grammar, GrammarError, SettingError
from derivo.grammar import as_saved

V = "\n<v> ::= a | b"
DIGITS = " | ".join(f"'{digit}'" for digit in range(10))

DOUBTED = [
    ("<e> ::= <v>\n\n// inputs and so on" + V, 3, "comment"),
    ("<e> ::= <v>\n//<v> ::= old" + V, 2, "comment"),
    ("<e> ::= <v>\n// | old" + V, 2, "comment"),
    ("<e> ::= <v> // the only input" + V, 1, "comment"),
    ("<e> ::= <v> // inputs" + V, 1, "comment"),
    ("<e> ::= <v> /* inputs */" + V, 1, "comment"),
    ("<e> ::= <v>\n/*\n<w> ::= c\n*/" + V, 2, "comment"),
    ("<e> ::= <v> (* inputs *)" + V, 1, "comment"),
    ("<e> ::= <v>\n-- the inputs" + V, 2, "comment"),
    ("<e> ::= <v>\n; inputs" + V, 2, "comment"),
    ("<e> ::= <v>\n% the inputs" + V, 2, "comment"),
    ("<e> ::= <v> ; the only input" + V, 1, "comment"),
    ("<e> ::= <v>\n\nInputs:" + V, 3, "comment"),
    ("<e> ::= <v>\n--------" + V, 2, "comment"),
    ("<e> ::= begin <v>* end | x" + V, 1, "EBNF"),
    ('<e> ::= "-"? <v>' + V, 1, "EBNF"),
    ('<e> ::= ["-"]<v>' + V, 1, "EBNF"),
    ("<e> ::= a | \\\n  b", 1, "goes on"),
    ("<e> ::= -<e> | <v>;\n<v> ::= a | b;", 1, "end of a rule"),
    ("<e> ::= -<e>\n | a\n ;", 3, "end of a rule"),
    ("<e> ::= -<e> | <v> .\n<v> ::= a | b .", 1, "end of a rule"),
    ("<e> ::= <v>" + V + "\n<v> := c", 3, "head of a rule"),
    ("<e> ::= <v>" + V + "\n<v> -> c", 3, "head of a rule"),
    ("<e> ::= <v>" + V + "\n<v> = c | d", 3, "head of a rule"),
    ("<e> ::= <v>" + V + "\n  <v> :: = c", 3, "head of a rule"),
    ("<e> ::== a | b", 1, "::=="),
    ('list ::= "a" list | "a"', 1, "nonterminal"),
    ("<e> ::= (v + v)" + V, 1, "nonterminal"),
    ("<e> ::= (<e>*<v) | a" + V, 1, "nonterminal"),
    ("<e> ::= (e>*<v>) | a" + V, 1, "nonterminal"),
    ("<e> ::= -< e > | a", 1, "nonterminal"),
    ("<e> ::= <two words> | a", 1, "nonterminal"),
    ("<e> ::= <v> (+ | -) <v>" + V, 1, "EBNF"),
    ("<e> ::= <v> (+|-|*) <v>" + V, 1, "EBNF"),
    ("<e> ::= <v>+" + V, 1, "EBNF"),
    ("<e> ::= x | <v><v>*" + V, 1, "EBNF"),
    ("<e> ::= <v>? <v>" + V, 1, "EBNF"),
    ("<e> ::= <v> (+ <v>)*" + V, 1, "EBNF"),
    ("<e> ::= <v> {, <v>}" + V, 1, "EBNF"),
    ("<e> ::= <v> { <v> }" + V, 1, "EBNF"),
    ("<e> ::= if <v> [else <v>]" + V, 1, "EBNF"),
    ('<e> ::= "(" [<v>] ")"\n<v> ::= "a" | "b"', 1, "EBNF"),
    ("<e> ::= [a-z]", 1, "EBNF"),
    ("<e> ::= a | b | ... | z", 1, "series"),
    ('<e> ::= "0".."9" | x', 1, "series"),
    ("<e> ::= 0-9", 1, "series"),
    ("<e> ::= a<e> | ε", 1, "empty string"),
    ("<e> ::= a<e> | epsilon", 1, "empty string"),
    ("<e> ::= “a” | b", 1, "quotation"),
    ("<e> ::= <0 .. 5>", 1, "range"),
    ("\n  <e> ::= <v>\n  <v> ::= a | c\n  <v> := b", 4, "head of a rule"),
    ("<e> ::= f(GE_RANGE:3)", 1, "range"),
    ("<e> ::= ge_range:3", 1, "range"),
    ("<e> ::= a <weight: 2> | b", 1, "weight"),
    ("<e> ::= a [0.3] | b [0.7]", 1, "weight"),
    ("<e> ::= <each = columns>", 1, "parameter"),
    (f"<n> ::= <d> | <n> <d>\n<d> ::= {DIGITS}", 1, "nothing between"),
    ('<e> ::= {"size": <v>}' + V, 1, "quotes"),
    ("<e> ::= print('hello')", 1, "quotes"),
    ("<e> ::= Dense(activation='relu')", 1, "quotes"),
    ('<e> ::= <v> | "layer_<v>"' + V, 1, "quotes"),
    (r"<e> ::= a \times b", 1, "LaTeX"),
    (r'<e> ::= "\alpha"', 1, "LaTeX"),
]
PROGRAMS = [
    "<e> ::= <e> // <e> | a // b | x // size | size",
    "<e> ::= a <op> b\n<op> ::= + |\n  // |\n  *",
    "<e> ::= move(); | left(); | <e><e>",
    "<e> ::= <e><e> | move();",
    "<e> ::= <s> | <e> <s>;\n<s> ::= a; | b;",
    "<e> ::= <v>;\n<v> ::= a;",
    "<e> ::= , | . | ;",
    "<e> ::= <e>+ | <e>* | (<e>)? | [a-z] | \\d",
    "<e> ::= <v> | <v>+ | <v>*" + V,
    "<e> ::= <v><v>+ | <v><v>*" + V,
    "<e> ::= <v>++ | <v>+<v> | <v>* p = 0;" + V,
    "<e> ::= <v>. | is it <v>?" + V,
    "<e> ::= ( | ) | [ | ] | [0,1) | (0,1]",
    "<e> ::= (* <e> <e>) |\n(* 2 <e>) | (+ 1 <e>) | x",
    "<e> ::= { <e> } | [<e>] | <e>[<e>] | if (<e>) { <e> } | x[...] | x",
    "<e> ::= α | β | ε",  # noqa: RUF001
    "<e> ::= <e>+<e> | x | epsilon",
    "<e> ::= for(i=0;i<n;i++) | x < n | <n>\n<n> ::= 1 | 2",
    "<e> ::= <v> := 1 |\n<v> = 2 |\n  <v> -> 3" + V,
    "<e> ::= begin\n    <v> := 1\n  end" + V,
    "<e> ::= a\\nreturn b\\tc | / | \\" + V,
    '<e> ::= (<e> "|" <e>) | (<e> "+" <e>) | f(" ") | "a"',
    "<e> ::= He said “<v>”" + V,
]


@pytest.mark.parametrize(("text", "line", "meant"), DOUBTED)
def test_a_doubt_names_the_line_both_readings_and_a_way_out(text, line, meant):
    with pytest.raises(GrammarError, match=f"line {line}: .*{meant}.*# derivo BNF") as error:
        Grammar.from_text(text)
    assert "text" in str(error.value)
    if "GE_RANGE" not in text:
        literal = Grammar.from_text(f"# derivo BNF\n{text}")
        assert Grammar.from_text(literal.to_text()).rules == literal.rules


@pytest.mark.parametrize("text", PROGRAMS)
def test_the_same_characters_in_programs_are_text(text):
    assert Grammar.from_text(text).rules == Grammar.from_text(text, dialect="ponyge2").rules


def test_each_faulty_file_is_refused_with_its_line_or_read_rightly(shared):
    folder = shared / "faults/grammars"
    sound = {"c-like.bnf", "repetition.ebnf", "arrows.pcfg"}
    refused = [path for path in folder.iterdir() if path.name not in sound]
    assert len(refused) >= 18
    for path in refused:
        with pytest.raises(GrammarError, match=r"line \d: .*\btext\b"):
            Grammar.from_file(path)
    assert "q+z" in Grammar.from_file(folder / "repetition.ebnf").sample(20_000, seed=1)
    assert "a cat sees a dog" in Grammar.from_file(folder / "arrows.pcfg").sample(200, seed=1)


def test_what_the_first_release_saved_without_a_header_loads(tmp_path):
    text = "<s> ::= a<s> | ε\n"
    saved = tmp_path / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.bnf"
    saved.write_text(text, encoding="utf-8")
    learnt = "<s> ::= a<s> <weight=2.5> | ε\n"
    for grammar in Grammar.from_file(saved), *map(Grammar.from_text, [as_saved(text), learnt]):
        assert grammar.rules["s"].productions[1].symbols == ("ε",)


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("g.g4", "e : 'a' ;", "an ANTLR grammar"),
        ("g.txt", "grammar Sums;\ne : e '+' e -> skip;", "an ANTLR grammar"),
        ("g.lark", 'e: "a"', "a Lark grammar"),
        ("g.txt", '?start: e\ne: "a" -> letter', "a Lark grammar"),
        ("g.ebnf", 'start: e\ne: "a"\n%ignore " "', "a Lark grammar"),
        ("g.txt", "S -> 'a' S | 'b'", "dialect='nltk'"),
        ("g.bnf", 's = "a", s | "b";', "dialect='ebnf'"),
        ("g.txt", "s(X) --> [a], s(X).", "logenpro"),
    ],
)
def test_another_notation_is_named(tmp_path, name, text, advice):
    (tmp_path / name).write_text(text)
    with pytest.raises(GrammarError, match=advice):
        Grammar.from_file(tmp_path / name)


def test_a_run_says_what_the_start_cannot_reach_and_start_picks_another(caplog):
    text = "<digit> ::= 0 | 1\n<number> ::= <digit><digit>"
    with caplog.at_level(logging.WARNING, "derivo"):
        derivo.Setup.of(len, grammar=text)
        chosen = derivo.Setup.of(len, grammar={"text": text, "start": "<number>"}).grammar
    (warning,) = caplog.messages
    assert "the start <digit> cannot reach <number>" in warning
    assert set(chosen.sample(50, seed=1)) == {"00", "01", "10", "11"}
    with pytest.raises(SettingError, match="Did you mean 'number'"):
        Grammar.from_text(text, start="numbr")
