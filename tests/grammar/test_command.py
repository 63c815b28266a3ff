import json
import random
from xml.etree import ElementTree

import pytest

import oracles
from derivo import Grammar, evolve
from derivo_plugins.toolkit import Tree
from derivo_plugins.toolkit.binding import plain_genomes
from derivo_plugins.toolkit.genomes import read_genome

PADDED = "<s> ::= <e>;\n<e> ::= <e>+<e> | x[<i>]\n<i> ::= GE_RANGE:dataset_n_vars"


@pytest.fixture
def tool(cli, tmp_path):
    def run(command, text, *arguments, stdin=None):
        (tmp_path / "g.bnf").write_text(text, "utf-8")
        return cli("grammar", command, tmp_path / "g.bnf", *arguments, stdin=stdin)

    return run


def records(result):
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_check_describes_a_sound_grammar(tool):
    text = oracles.QUARTIC + "\n<spare> ::= a"
    shown = tool("check", text, "--codon-bits", 8).stdout
    for part in ("line 4: <spare> is unreachable", "is critical", "<op> 0.781%", "Invalid: "):
        assert part in shown
    (record,) = records(tool("check", text, "--json"))
    assert (record["ok"], record["min_height"], record["derivations"]["3"]) == (True, 2, 12)


def test_check_fails_on_a_faulty_grammar(tool):
    result = tool("check", "<s> ::= <a> | <b>\n<a> ::= <a>", "--json")
    assert result.exit_code == 2
    assert "line 1: <b> is not defined" in result.stderr
    assert "line 2: <a> can never terminate" in result.stderr
    assert json.loads(result.stdout)["ok"] is False


def test_sample_repeats_under_a_seed(tool):
    shown = tool("sample", oracles.QUARTIC, "-n", 7, "--seed", 3, "--max-height", 4).stdout
    assert shown.splitlines() == Grammar.from_text(oracles.QUARTIC).sample(7, max_height=4, seed=3)


def test_reduce_prints_bnf_that_reads_back_under_the_same_options(tool):
    text = "<e> ::= <e><op><e> | 8'h\n<op> ::= + | \\eb"
    shown = tool("reduce", text, "--dialect", "sge").stdout
    assert shown == '# derivo BNF\n<e> ::= <e>+<e> | <e>"|"<e> | "8\'h" | "8\'h"\n'
    assert tool("reduce", shown, "--dialect", "sge").stdout == shown
    weighted = tool("reduce", shown, "--weights", "--json")
    assert records(weighted)[0]["productions"] == {"e": 3}


@pytest.mark.parametrize(
    ("options", "genome", "wanted"),
    [
        ([], "1 3 9", ("x[3];", 2)),
        ([], "[1, 99998]", ("x[3];", 2)),
        ([], "\ufeff1,3\r\n\n", ("x[3];", 2)),
        ([], '# saved\n"1.0";3e+00;;\n;;;', ("x[3];", 2)),
        (["--dialect", "ponyge2"], "0 1 3", ("x[3];", 3)),
        (["--dialect", "ponyge2", "--lazy"], "1 3", ("x[3];", 2)),
        ([], "1", (None, None)),
        ([], "[]", (None, None)),
        (["--wraps", 1], "1", ("x[1];", 2)),
        (["--max-height", 3], "0 1 1 1 1", (None, None)),
        ([], "0 " * 600 + "1 0 " * 601, ("+".join(["x[0]"] * 601) + ";", 1802)),
        ([], "[[0], [0, 1, 1], [4, 2, 0]]", ("x[4]+x[2];", 6)),
        ([], "[[0], [0, 1], [4]]", (None, None)),
    ],
    ids=lambda value: str(value)[:20],
)
def test_map(tool, options, genome, wanted):
    result = tool("map", PADDED, "--set", "dataset_n_vars=5", "--json", *options, stdin=genome)
    assert [(each["phenotype"], each["used_codons"]) for each in records(result)] == [wanted]


def test_map_keeps_the_order_of_many_lines(tool):
    lines = "".join(f"{number}\n" for number in range(2500))
    assert tool("map", "<s> ::= <GECodonValue>", "--dialect", "libge", stdin=lines).stdout == lines


def test_every_codon_value_uses_one_codon(tool):
    text = "<s> ::= <GECodonValue-7+7> <GECodonValue{a, b}> <GECodonValue-3+5>"
    assert tool("map", text, "--dialect", "libge", stdin="0 1 5").stdout == "7 b 5\n"


def test_parse_gives_genomes_that_map_back(tool, tmp_path):
    options = ["--dialect", "ponyge2", "--set", "dataset_n_vars=5"]
    texts = "x[1]+x[4];\nx[0];\n"
    genomes = tool("parse", PADDED, *options, stdin=texts).stdout
    assert tool("map", PADDED, *options, stdin=genomes).stdout == texts
    (tmp_path / "p.txt").write_text("x[2];\n")
    found = tool(
        "parse", PADDED, "x[3];", "--program", tmp_path / "p.txt", "--json", "--tree", *options
    )
    assert [each["tree"].count("'3'") for each in records(found)] == [1, 0]


@pytest.mark.parametrize(("text", "wanted"), [('a | ""', ["a", ""]), ("a | b", ["a"])])
def test_parse_skips_a_blank_line_unless_it_is_a_phenotype(tool, text, wanted):
    found = records(tool("parse", f"<s> ::= {text}", "--json", stdin="a\n\n"))
    assert [each["phenotype"] for each in found] == wanted


@pytest.mark.parametrize(
    ("command", "text", "arguments", "stdin", "message"),
    [
        ("check", PADDED, [], None, "--set dataset_n_vars="),
        ("check", "", [], None, "has no rules"),
        ("check", "<s> ::= a", ["--dialect", "pony"], None, "ponyge2"),
        ("check", "<s> ::= a", ["--length", 0], None, "length is 0"),
        ("sample", "<s> ::= a", ["-n", 10**9], None, "to 1,000,000"),
        ("map", "<s> ::= a", ["--set", "wraps=1"], "", "no parameter 'wraps'"),
        ("map", "<s> ::= a", [], "1\n1 x", "line 2: '1 x' is not a genome"),
        ("map", "<s> ::= a", [], "1,,2", "not a genome"),
        ("map", "<s> ::= a", [], "1.5", "not a genome"),
        ("map", "<s> ::= a", [], "-1", "line 1: codons of 32 bits"),
        ("map", "<s> ::= a", [], "9" * 30, "line 1: codons of 32 bits"),
        ("map", "<s> ::= a", [], "[" * 100_000, "not a genome"),
        ("map", "<s> ::= a", [], "[1, [2]]", "list of whole numbers"),
        ("map", "<s> ::= a", [], "[[0], [0]]", "2 genes for 1 rules"),
        ("map", "<s> ::= a", [], "[[1]]", "past its last production"),
        ("map", "<s> ::= a", [], b"\xff", "not UTF-8"),
        ("map", "<s> ::= a | b <weight=2>", [], "70000", "codons of 16 bits"),
        ("parse", "<s> ::= a", ["b"], None, "cannot derive 'b'"),
        ("parse", "<s> ::= a", ["--program", "missing.txt"], None, "Cannot read missing.txt"),
        ("reduce", "<s> ::= <d><d><d><d><d><d>\n<d> ::= GE_RANGE:10", [], None, "<d> into <s>"),
        ("reduce", "<s> ::= a", ["--max-productions", 0], None, "max_productions is 0"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_named(tool, command, text, arguments, stdin, message):
    result = tool(command, text, *arguments, stdin=stdin)
    assert result.exit_code == 2
    assert message in result.stderr


def test_the_compiled_reader_of_genomes_agrees_with_python_s_or_stands_back():
    rng, read = random.Random(1), 0
    pieces = [*["7", "0", "255"] * 4, *[" ", ", "] * 3, *",;\t[]\n\n-.\0é", "4294967296", "]\n["]
    for _ in range(3000):
        text = "".join(rng.choices(pieces, k=rng.randrange(8)))
        if (genomes := plain_genomes(text, 2**32 - 1)) is not None:
            lines = [read_genome(line, "") for line in text.split("\n")]
            assert [row.tolist() for row in genomes] == [each for each in lines if each], text
            read += 1
    assert read > 500


def test_a_notebook_shows_an_individual_s_text_and_tree():
    grammar = Grammar.from_text("<s> ::= <t>&\n<t> ::= '<i>' | '<i>'<t>")
    shown = Tree.of(grammar, evolve(len, grammar=grammar, generations=1).best)._repr_html_()
    page = ElementTree.fromstring(f"<body>{shown}</body>")
    assert [page.findtext("pre"), page.findtext("p")] == ["<i>&", "Height 2"]
    assert [each.text for each in page.findall(".//{*}text")] == ["<s>", "<t>", "'<i>'", "'&'"]
