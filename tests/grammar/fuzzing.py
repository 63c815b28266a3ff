"""Random texts for the readers. For a long run: python tests/grammar/fuzzing.py TEXTS [SEED]"""

import random
import sys

from derivo import DerivoError, Grammar

DIALECTS = ["ponyge2", "grape", "sge", "libge"]

COMMON = ["<a>", "<b>", " | ", "|", "x", " ", "é", '"q r"', "'|'", "\n<b> ::= y", "\n  | z"]
RARE = [
    *"<>\"'\\#\n\r\t\0\ufeff\u2028\xa0-,.0²",
    *("::=", "<a> ::=", "\nb ::= ", "<a b>", "\n<a b> ::= w", "<-", '""', "None", "{:", ":}"),
    *(r"\n", r"\eb", r"\le", r"\|", r"\"", r"\x41", r"\777", r"\ud800", r"\U00110000", "\\\n"),
    *("GE_RANGE:", "GE_RANGE:3", "GE_RANGE:n", "<each=n>", "<each=m>", "<each=>", "9" * 25),
    *("<weight=2>", "<weight=.5>", "<weight=0>", "<weight=nan>", "<weight=1e999>", "<weight="),
    *("<1..3>", "<-1.5..2>", "<3..1>", "<0..99999999999>", "<GECodonValue>", "<GECodonValue-2+2>"),
    *("<GECodonValue(0,1.5]>", "<GECodonValue{a, ,'}>", "<GECodonValue[", "# derivo BNF\n"),
    *("//", "/*", "*/", "(*", "*)", " ;", "...", "ε", "“", "”", r"\beta", "<1 .. 2>", "\n<b> := "),
    *"()[]{}*+?\x01\x02\x03\x06",
]
PARSED = {
    "ebnf": (
        'a = "x" {} ;\nb ::= "v" | "w"',
        [" b", ' "q"', " | b", ", b", " [b]", " {b}", " b*", " b?", " [a-c]", " (a | b)+"],
        [
            *"()[]{}*+?-,;.\"'\\\n\0ε=",
            "..",
            " - ",
            "3 *",
            "{2,3}",
            "#x41",
            "#x0",
            "[^a]",
            "(*",
            "*)",
        ],
    ),
    "nltk": (
        "a -> 'x' {}\nb -> 'v' | ",
        [" b", " 'q'", ' "r s"', " | b", " a", "\nb -> 'y'"],
        [*"[]|\"'\\\n\0#%", "->", " [0.5]", " [0]", " ''", "\n%start b\n", "\\\n"],
    ),
}


def survives(rng, notation=None):
    """Read one random text. It is refused cleanly, or it samples and reads back the same."""
    bnf = rng.choice(["<a> ::= ", "<a>::=x|", ""]) + "{}\n<b> ::= v | w"
    frame, common, rare = PARSED.get(notation, (bnf, COMMON, RARE))
    parts = [rng.choice(rare if rng.random() < 0.2 else common) for _ in range(rng.randrange(14))]
    text = frame.format("".join(parts))
    options = {
        "dialect": notation or rng.choice([None, *DIALECTS]),
        "separator": rng.choice([None, None, "", " "]),
        "indented": rng.random() < 0.2,
    }
    try:
        try:
            grammar = Grammar.from_text(text, **options).bind({"n": 2})
            assert grammar.tables
        except DerivoError:
            return False
        again = Grammar.from_text(grammar.to_text())
        assert [rule.productions for rule in again.rules.values()] == [
            rule.productions for rule in grammar.rules.values()
        ] or list(again.rules) != list(grammar.rules)
        height = grammar.min_height + 1
        assert again.sample(3, max_height=height, seed=0) == grammar.sample(
            3, max_height=height, seed=0
        )
    except Exception as error:
        error.add_note(f"Reading {text!r} with {options}")
        raise
    return True


if __name__ == "__main__":
    count, generator = int(sys.argv[1]), random.Random(int(sys.argv[2]) if sys.argv[2:] else 0)
    read = sum(survives(generator, generator.choice([None, *PARSED])) for _ in range(count))
    print(f"{read:,} of {count:,} texts were read, and the rest refused cleanly.")
