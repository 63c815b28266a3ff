import pickle
import random

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import derivo
import oracles
from derivo import Grammar, GrammarError, LimitError, SettingError
from derivo.grammar import Nonterminal, Production, Range, Rule, joined, reader
from derivo.grammar.loading import load_grammar
from grammar import fuzzing

EVERY = [None, "ponyge2", "grape", "sge", "libge"]


def sides(text, dialect=None, **options):
    """The first rule's productions, as texts."""
    grammar = Grammar.from_text(text, dialect=dialect, **options)
    return [
        "".join(f"[{s.name}]" if isinstance(s, Nonterminal) else str(s) for s in each.symbols)
        for each in grammar.rules[grammar.start].productions
    ]


@pytest.mark.parametrize(
    ("written", "ponyge2", "grape", "sge", "libge"),
    [
        ("a | | b", ["a", "b"], ["a", "", "b"], ["a", "", "b"], ["a", "", "b"]),
        ("a # b | c", ["a"], ["a # b", "c"], ["a # b", "c"], ["a # b", "c"]),
        ("a   b", ["a   b"], ["a b"], ["a   b"], ["a b"]),
        ("'a'", ["a"], ["'a'"], ["'a'"], ["'a'"]),
        ('"a  b"', ["a  b"], ['"a b"'], ['"a  b"'], ["a  b"]),
        ('"|"', ["|"], ['"', '"'], ['"', '"'], ["|"]),
        (r"a\n", ["a\n"], [r"a\n"], ["a\n"], ["a\n"]),
        (r"\w\t", ["\\w\t"], [r"\w\t"], [r"\w\t"], ["w\t"]),
        (r"\eb\le\g", [r"\eb\le\g"], [r"\eb\le\g"], ["|<=>"], ["ebleg"]),
        (r"a\|b", ["a\\", "b"], ["a\\", "b"], ["a\\", "b"], ["a|b"]),
        ("None", ["None"], ["None"], [""], ["None"]),
        ("GE_RANGE:2", ["0", "1"], ["GE_RANGE:2"], ["GE_RANGE:2"], ["GE_RANGE:2"]),
        ("a\n<s> ::= b", ["a", "b"], ["a"], ["a"], ["a", "b"]),
        ("a\n# | b\n | c", ["a", "c"], ["a", "c"], ["a", "c"], ["a", "c"]),
        ("a \n  b", ["a\nb"], ["a b"], "line break", "line break"),
        ("8'h", "not closed", ["8'h"], ["8'h"], ["8'h"]),
        (r'"\""', "not closed", [r'"\""'], [r'"\""'], ['"']),
        ("a\\\nb", ["a\\\nb"], ["a\\ b"], "line break", ["ab"]),
    ],
)
def test_each_dialect_reads_as_its_tool_does(written, ponyge2, grape, sge, libge):
    for dialect, wanted in zip(EVERY[1:], [ponyge2, grape, sge, libge], strict=True):
        if isinstance(wanted, str):
            with pytest.raises(GrammarError, match=f"line 1: .*{wanted}"):
                sides(f"<s> ::= {written}", dialect)
        else:
            assert sides(f"<s> ::= {written}", dialect) == wanted, dialect


@pytest.mark.parametrize(
    ("written", "readers"),
    [
        ("a | | b", "ponyge2 drops, but grape, sge and libge"),
        ("a |", "ponyge2 drops"),
        ("8'h", "grape, sge and libge"),
        ('5"', "grape and sge"),
        ("2'b0 | 2'b1", "grape and sge"),
        ('"<u>"\n<u> ::= b', "grape and sge"),
        (r"\eb_div_\eb", "escape in sge"),
        (r"a \le b", "escape in sge"),
        (r"a \| b", "escape in libge"),
        (r'"say \"a\""', "escape in libge"),
        ("None | a", "empty string in sge"),
        ("a#b | c", "comment in ponyge2"),
        ("red | color #fff | blue", "comment in ponyge2"),
        ("a # note\n b", "ponyge2 starts another"),
        ("<GECodonValue-1+9>", "libge"),
    ],
)
def test_without_a_dialect_what_tools_read_differently_is_refused(written, readers):
    with pytest.raises(GrammarError, match=f"line 2: .*{readers}"):
        Grammar.from_text(f"<s> ::= <t>\n<t> ::= {written}")


@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        ('"" | "None" | None()', ["", "None", "None()"]),
        (r"\left(\gamma \d", [r"\left(\gamma \d"]),
        (r"""'\"' | "\x41\u00e9\101\\" """, ['"', "AéA\\"]),
        ("a # b | c\n | d #note", ["a", "d"]),
        ('"<s>"<s> | "#"', ["<s>[s]", "#"]),
        ("a < b | a > b | a <= <s>", ["a < b", "a > b", "a <= [s]"]),
        ("<t> <t> ::= b", ["[t]"]),
        ("<two words>\n<two words> ::= a", ["[two words]"]),
        ("<t>\nt ::= a", ["[t]"]),
        ("GE_RANGE:2 | x", ["0", "1", "x"]),
    ],
)
def test_the_default_reading(written, wanted):
    assert sides(f"<s> ::= {written}") == wanted


@pytest.mark.parametrize("dialect", EVERY)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_read_alike_however_they_were_saved(tmp_path, dialect, newline):
    text = "\ufeff# größe\n\n<s> ::= x <- <é>\n | π×2\n<é> ::= 日本\n".replace("\n", newline)  # noqa: RUF001
    (tmp_path / "g.bnf").write_bytes(text.encode())
    assert sides(text, dialect) == ["x <- [é]", "π×2"]  # noqa: RUF001
    loaded = Grammar.from_file(tmp_path / "g.bnf", dialect=dialect)
    assert loaded.rules == Grammar.from_text(text).rules


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no rules"),
        ("Title\n<s> ::= a", "line 1: expected a rule"),
        ("<s> ::= a\n | <exp>\n<expr> ::= b", "line 2: <exp> is not defined.*'expr'"),
        ("<s> ::= a | <t>\n<t> ::= <t>x", "line 2: <t> can never terminate"),
        ("s --> [a].", "needs the method logenpro"),
        ("<s> ::= a ::= b", "follows no name"),
        (r"<s> ::= \0", "zero bytes"),
        ("<s> ::= GE_RANGE:0", "no productions"),
        ("<s> ::= GE_RANGE:-1", "whole alternative"),
        ("<s> ::= x<each=n>", "whole alternative"),
        ("<s> ::= GE_RANGE:999999999999999999999999", "limit of 1,000,000 productions"),
        ("<s> ::= GE_RANGE:600000 | GE_RANGE:600000", "limit of 1,000,000 productions"),
        ("<s> ::= <0..9999999999>", "at most 2,147,483,648 numbers"),
        ("<s> ::= <5..1>", "must rise"),
        ("<s> ::= a <weight=0>", "positive number"),
        ("<s> ::= a <weight=many>", "positive number"),
        ("<s> ::= a <weight=1> b <weight=2>", "two weights"),
    ],
)
def test_a_fault_is_named(text, message):
    with pytest.raises(GrammarError, match=message):
        Grammar.from_text(text)


def test_a_file_that_cannot_be_read_is_named(tmp_path, monkeypatch):
    path = tmp_path / "g.bnf"
    with pytest.raises(GrammarError, match=r"Cannot read .*g\.bnf"):
        Grammar.from_file(path)
    path.write_text("<s> ::= é", "utf-16")
    with pytest.raises(GrammarError, match="Save it as UTF-8"):
        Grammar.from_file(path)
    monkeypatch.setattr(reader, "MAX_CHARACTERS", 10)
    path.write_text("<s> ::= a | b")
    with pytest.raises(GrammarError, match="limit of 10 characters"):
        Grammar.from_file(path)


def test_a_separator_joins_tokens():
    text = '<s> ::= f(<s><s>  "a b"c ) | x\n y'
    assert sides(text, "libge", separator=" ") == ["f( [s] [s] a bc )", "x y"]
    assert sides(text, separator="") == ["f([s][s]a bc)", "xy"]


@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        ("-3+17", Range(3, 17)),
        ("+9", Range(0, 9)),
        ("", Range(0, 2**31 - 1)),
        ("[1,10]", Range(1, 10)),
        ("(-2, 10)", Range(-1, 9)),
        ("(0,1.5]", Range(1, 15_000, 4)),
    ],
)
def test_codon_values_are_ranges(written, wanted):
    grammar = Grammar.from_text(f"<s> ::= <GECodonValue{written}>", dialect="libge")
    assert grammar.rules["s"].productions[0].symbols == (wanted,)


@pytest.mark.parametrize("dialect", EVERY)
def test_weights_and_ranges_yield_to_rules_of_their_name(dialect):
    text = "<s> ::= <-1.5..2> <weight=3> | <1..2><weight=2>\n<1..2> ::= a\n<weight=2> ::= b"
    grammar = Grammar.from_text(text, dialect=dialect)
    assert grammar.rules["s"].productions == (
        Production([Range(-15, 20, 1)], 3),
        Production([Nonterminal("1..2"), Nonterminal("weight=2")]),
    )


@pytest.mark.parametrize(
    ("dialect", "wanted"),
    [
        (None, "if a:\n  b\nc\n  d\ne"),
        ("sge", "if a:\n  b\n  c\n  d\ne"),
        ("grape", r"if a:{:b\nc{::}d:}e"),
    ],
)
def test_marks_indent_only_in_pybnf_files(tmp_path, dialect, wanted):
    for name in ("g.pybnf", "g.bnf"):
        (tmp_path / name).write_text(r"<s> ::= if a:{:b\nc{::}d:}e")
    assert Grammar.from_file(tmp_path / "g.pybnf", dialect=dialect).sample(1) == [wanted]
    assert "{:" in Grammar.from_file(tmp_path / "g.bnf", dialect=dialect).sample(1)[0]


@pytest.mark.parametrize(
    ("value", "wanted"),
    [
        (2, ["0", "1"]),
        (["a|b", "<s>", 1.5], ["a|b", "<s>", "1.5"]),
        ({"b", "a"}, ["a", "b"]),
        (pd.DataFrame({"age": [1], "size": [2]}), ["age", "size"]),
    ],
)
def test_parameters_fill_rules(value, wanted):
    assert sides("<s> ::= <each=v> | x", parameters={"v": value}) == [*wanted, "x"]


@pytest.mark.parametrize("value", ["abc", 2.5, True, [], 0, range(10**30)])
def test_a_parameter_must_be_a_count_or_a_list(value):
    with pytest.raises(GrammarError, match="line 1"):
        Grammar.from_text("<s> ::= <each=v>", parameters={"v": value})


def test_a_problem_fills_what_is_still_missing():
    text = "<e> ::= x[<i>] | (<e> & <e>)\n<i> ::= GE_RANGE:dataset_n_vars"
    grammar = pickle.loads(pickle.dumps(Grammar.from_text(text, dialect="ponyge2")))
    assert Grammar.from_text(grammar.to_text()).rules == grammar.rules
    with pytest.raises(GrammarError, match="line 2: <i> needs the value of dataset_n_vars"):
        grammar.sample(1)
    bound = derivo.Setup.of({"name": "parity", "bits": 4}, grammar=grammar).grammar
    assert (len(bound.rules["i"].productions), bound.eager) == (4, True)
    with pytest.raises(GrammarError, match="needs the value"):
        derivo.Setup.of(len, grammar=grammar)


def test_a_table_fills_a_rule_with_its_columns(tmp_path):
    (tmp_path / "t.csv").write_text("age,daily dose,y\n1,2,3\n4,5,7\n")
    problem = {"name": "regression", "data": tmp_path / "t.csv"}
    setup = derivo.Setup.of(problem, grammar="<v> ::= <each=columns>")
    assert setup.grammar.to_text() == "<v> ::= age | daily_dose\n"


def test_a_setting_may_say_how_to_read_its_grammar(tmp_path, cli):
    path = tmp_path / "g.bnf"
    path.write_text("<e> ::= x + <c> | | x\n<c> ::= GE_RANGE:n")
    spec = {"file": path, "dialect": "PonyGE2", "separator": "", "parameters": {"n": 1}}
    assert set(load_grammar(spec, lambda: {"n": 5}).sample(50, seed=0)) == {"x+0", "x"}
    run = ["run", "--problem", "quartic", "--grammar", path, "--set", "generations=1"]
    assert "blank" in cli(*run).stderr
    settings = ["--set", "grammar.dialect=ponyge2", "--set", "grammar.parameters.n=3"]
    assert cli(*run, *settings).exit_code == 0


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"dialect": "grape"}, "needs either a file or a text"),
        ({"text": "<s> ::= a", "dialekt": "grape"}, "Did you mean 'dialect'"),
        ({"text": "<s> ::= a", "dialect": "grap"}, "Did you mean 'grape'"),
        ({"text": "<s> ::= a", "separator": 1}, "must be text"),
        ({"text": "<s> ::= a", "parameters": 1}, "must map names"),
        (5, "must be a Grammar"),
    ],
)
def test_a_wrong_grammar_setting_is_named(spec, message):
    with pytest.raises(SettingError, match=message):
        load_grammar(spec)


TEXTS = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")) | st.lists(
    st.sampled_from([each for each in fuzzing.RARE if each != "\0"])
).map("".join)


@given(st.lists(st.tuples(TEXTS, TEXTS, st.floats(1e-30, 1e30)), min_size=1, max_size=3), TEXTS)
def test_any_text_name_and_weight_is_written_so_that_it_reads_back(alternatives, name):
    name += "."
    productions = [Production(joined([a, Nonterminal(name), b]), w) for a, b, w in alternatives]
    grammar = Grammar(
        [Rule("s", productions), Rule(name, [Production(joined([alternatives[0][0]]))])]
    )
    again = Grammar.from_text(grammar.to_text())
    assert again.sample(20, seed=1) == grammar.sample(20, seed=1)
    assert [p.weight for p in again.rules["s"].productions] == [p.weight for p in productions]


@given(oracles.grammars(), st.sampled_from(EVERY))
def test_a_header_makes_text_proof_against_any_dialect(grammar, dialect):
    text = grammar.to_text(header=True)
    assert (
        Grammar.from_text(text, dialect=dialect, separator="_").to_text(header=True).split("\n")[1:]
        == text.split("\n")[1:]
    )


def test_the_readers_survive_random_text():
    rng = random.Random(1)
    assert 500 < sum(fuzzing.survives(rng) for _ in range(2000)) < 1500


def test_sampling_gives_the_count_or_says_why_not():
    grammar = Grammar.from_text("<e> ::= " + "<e>" * 60 + " <weight=1e9> | x")
    assert grammar.sample(0) == []
    assert len(grammar.sample(3, seed=1)) == 3
    with pytest.raises(LimitError, match="Lower max_height"):
        grammar.sample(3, max_height=5, seed=1)
    with pytest.raises(SettingError, match="max_height is 0"):
        grammar.sample(3, max_height=0)
