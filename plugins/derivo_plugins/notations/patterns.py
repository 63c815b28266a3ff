"""What text may have been meant as, and the patterns in an outline that are evidence enough."""

from typing import NamedTuple

from derivo_plugins.notations.outline import MARK, NAME, QUOTED, RULE, SIGN, WORD

END = rf"[\s{MARK}]*+[|{RULE}]"  # of an alternative
START = rf"[|{RULE}]\s*+"
_INSIDE = f"[^|{RULE}]"
ON_LINE = rf"[^\n{RULE}]"
SYMBOL = f"[{NAME}{WORD}{SIGN}{QUOTED}]"
NEEDLESS = f"[{WORD}{SIGN}]"
_KEYWORD = r"(?!(?:if|else|for|in|is|not|and|or|then|end|do)\b)"
_PROSE = rf"{_KEYWORD}[^\W\d_]++,? {_KEYWORD}[^\W\d_]+"


class Intention(NamedTuple):
    meant: str
    cure: str


COMMENT = Intention("a comment", "Start a comment with #")
EBNF = Intention("EBNF", "For EBNF, quote all text and give dialect='ebnf' or --dialect ebnf")
HEAD = Intention("the head of a rule", "Write a rule as <name> ::=")
EMPTY = Intention("the empty string", 'Write "" for the empty string')
NONTERMINAL = Intention("a nonterminal", "Write a nonterminal as <name>")
BARE_NAME = Intention(
    "a nonterminal", "Write it as <name>, or if all text is quoted, give dialect='ebnf'"
)
BLANK = Intention(
    "two tokens with nothing between", "For that, remove the blank or give separator=''"
)
_SERIES = Intention("a series", "Write each alternative, or a range such as <0..9>")
_WEIGHT = Intention("a weight", "Write a weight as <weight=3>")
TERMINATOR = Intention("the end of a rule", "A rule needs no closing mark, so remove each")

# Each has texts of which a match holds one, blanks aside, which spares compiling most patterns.
# Then come the pattern, and what its first group may mean.
PATTERNS = [
    (
        " ".join(mark + RULE for mark in ("//", "*", "--", ";", "%")),
        rf"\n[ \t]*+((?://|/\*|\(\*|--|;;?|%)[ \t]*+){RULE}(?!\Z)",
        COMMENT,
    ),
    ("//", rf"\n[ \t]*+(//(?![\s{MARK}]*+\|){ON_LINE}*)", COMMENT),
    ("//", rf"(?<=[^|\s{RULE}])[ \t]*+\n\s*+(//{ON_LINE}*)", COMMENT),
    ("//", rf"[\s;](//+ ?{_PROSE})", COMMENT),
    ("*/", rf"(/\*(?:\s|\*|{_PROSE})[^{RULE}]{{0,2000}}?\*/)", COMMENT),
    ("/*", r"\n[ \t]*+(/\*)(?!\s*+\|)", COMMENT),
    ("*)", rf"(\(\*[\s\w*][^(){RULE}]{{0,2000}}?\*\))", COMMENT),
    (
        "\n-- \n; \n%",
        rf"\n[ \t]*+((?:--++|;++|%++) ?{_PROSE}|(?:--++|;++|%++) [^\W\d]\w++(?=\s*+{RULE}))",
        COMMENT,
    ),
    ("; %", rf"\s([;%] {_PROSE},? [^\W\d_]++)[\w ,.]*+[\n{RULE}]", COMMENT),
    ("\n\n", rf"\n\n\s*+([A-Z][a-z][\w ,.:'-]*+)\s*+{RULE}", COMMENT),
    (
        "\n--- \n=== \n*** \n```",
        rf"(?<![|{RULE}])\n[ \t]*+(-{{4,}}+|={{4,}}+|\*{{4,}}+|```)",
        COMMENT,
    ),
    ("--", rf"\s(-- {_PROSE})", COMMENT),
    (
        "\\",
        rf"(\\)[ \t]*+\n(?!\s*+{RULE})",
        Intention("a mark that the rule goes on", "A rule runs up to the next one, so remove it"),
    ),
    (f"{RULE}=", rf"{RULE}(=)(?!=|{END})", Intention("part of ::==", "Write a rule as <name> ::=")),
    ("..", rf"\|\s*+(\.\.\.?)\s*+\|(?=\s*+(?:\w|{NEEDLESS}){END})", _SERIES),
    ("..", rf"{START}((?:\w|\d++|{NEEDLESS}) ?\.\.\.? ?(?:\w|\d++|{NEEDLESS})){END}", _SERIES),
    ("…", rf"{START}((?:\w|{NEEDLESS})? ?… ?(?:\w|{NEEDLESS})?)\s*+\|", _SERIES),
    (
        f"0-9 1-9 a-z A-Z {WORD}-{WORD} {SIGN}-{SIGN}",
        rf"{RULE}\s*+(0-9|1-9|a-z|A-Z|{NEEDLESS} ?- ?{NEEDLESS})\s*+{RULE}",
        _SERIES,
    ),
    ("-9 -z -Z -f -F", rf"{RULE}\s*+(\[(?:0-9|1-9|[aA]-[zZfF]|_)++\][+*?]?)\s*+{RULE}", EBNF),
    (
        "<",
        r"(< *+-?[\d.]{1,40}?\d? *+(?:\.\.\.?|…) *+-?\d[\d.]*+ *+>)",
        Intention("a range", "Write a range as <1..10>"),
    ),
    ("<", r"(< *+(?i:weight) *+[=: ][^<>\n]{1,40}>)", _WEIGHT),
    ("<", r"(< *+each *+= *+\w++ *+>)", Intention("a parameter", "Write it as <each=name>")),
    (
        "<",
        r"(?<![\w)\]\x02])(<[^\W\d]\w++(?: \w++)++>)",
        Intention("a nonterminal", "Add a rule for it"),
    ),
    (
        "_RANGE _range _Range",
        rf"(?i:(?<![|{RULE}\s])\s*+|(?=ge_range(?!:)|(?-i:ge_range)))((?i:GE_RANGE)\b:? ?\w*)",
        Intention("a range", "GE_RANGE:n must be a whole alternative; within one, write <0..9>"),
    ),
    ("[0. [.", rf" \[0?\.\d++\]\s*+\|{_INSIDE}{{0,500}}? (\[0?\.\d++\]){END}", _WEIGHT),
    (
        "“",
        rf"(“[^\w{NAME}“”\n]*+”|(?<![^|{RULE}\s])“[^\s{NAME}“”]*+”)",
        Intention("a quotation", "Quote with \" or '"),
    ),
    (
        "\u2018",
        rf"(?<![^|{RULE}\s])(\u2018[^\s{NAME}\u2018\u2019]*+\u2019)",
        Intention("a quotation", "Quote with \" or '"),
    ),
    (
        " ".join(quoted + sign for quoted in (WORD, SIGN) for sign in "*+?"),
        rf"({NEEDLESS}[*+?])(?=[\s|{RULE}])",
        EBNF,
    ),
    (f"{SIGN}] {SIGN}}}", rf"([\[{{][^\[\]{{}}|{RULE}]{{0,200}}(?<!:){SIGN} *+[\]}}])", EBNF),
    # A group that is repeated, and brackets that open with what cannot start a list or a block.
    (
        ")* )+ )?",
        rf"(\( *+(?:[,;]|{NEEDLESS})[^()|{RULE}]{{0,500}}+\)[*+?])(?=\s|\||{RULE})",
        EBNF,
    ),
    (")* )+ )?", rf"{NAME} *+(\([^()|{RULE}]{{0,500}}{NAME} *+\)[*+?]){END}", EBNF),
    (
        " ".join("{" + sign for sign in f",-+*/;{WORD}{SIGN}"),
        rf"(\{{ *+(?:,|[-+*/;] |{NEEDLESS} *+{NAME})[^{{}}|{RULE}]{{0,500}}+\}})",
        EBNF,
    ),
    (
        f"[, [else [{WORD} [{SIGN}",
        rf"(\[ *+(?:, *+{NAME}|else\b|{NEEDLESS} *+{NAME})[^\[\]|{RULE}]{{0,500}}+\])",
        EBNF,
    ),
]
