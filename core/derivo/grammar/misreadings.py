"""Finds text that was probably meant as notation.

The same characters are ordinary in programs, so each check asks for evidence. Each gives the place
of a doubt in the outline, what the text may have meant, and how to write that.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from derivo.grammar.notation import Source
from derivo.grammar.outline import MARK, NAME, QUOTED, RULE, SIGN, WORD, Outline
from derivo.grammar.scanner import Definition
from derivo.grammar.writer import HEADER

_END = rf"[\s{MARK}]*+[|{RULE}]"  # of an alternative
_START = rf"[|{RULE}]\s*+"
_INSIDE = f"[^|{RULE}]"
_ON_LINE = rf"[^\n{RULE}]"
_SYMBOL = f"[{NAME}{WORD}{SIGN}{QUOTED}]"
_NEEDLESS = f"[{WORD}{SIGN}]"
_KEYWORD = r"(?!(?:if|else|for|in|is|not|and|or|then|end|do)\b)"
_PROSE = rf"{_KEYWORD}[^\W\d_]++,? {_KEYWORD}[^\W\d_]+"
_OPEN_BRACKET = re.compile(r"[(\[{][^()\[\]{}|]*+(?:\||[(\[{])")
_LATEX = re.compile(
    r"\\(?:[abfv][a-zA-Z]+|(?:t(?:imes|heta|au|ext[a-z]*|anh?|op?|ilde|frac|riangle)"
    r"|n(?:u|eq?|abla|eg|otin|ewline)|r(?:ho|ight[a-z]*|angle|ceil|floor))(?![a-zA-Z]))"
)


class Meaning(NamedTuple):
    meant: str
    cure: str


_COMMENT = Meaning("a comment", "Start a comment with #")
_EBNF = Meaning("EBNF", "For EBNF, quote all text and give dialect='ebnf' or --dialect ebnf")
_RULE = Meaning("the head of a rule", "Write a rule as <name> ::=")
_EMPTY = Meaning("the empty string", 'Write "" for the empty string')
_NONTERMINAL = Meaning("a nonterminal", "Write a nonterminal as <name>")
_BARE_NAME = Meaning(
    "a nonterminal", "Write it as <name>, or if all text is quoted, give dialect='ebnf'"
)
_BLANK = Meaning(
    "two tokens with nothing between", "For that, remove the blank or give separator=''"
)
_SERIES = Meaning("a series", "Write each alternative, or a range such as <0..9>")
_WEIGHT = Meaning("a weight", "Write a weight as <weight=3>")
_TERMINATOR = Meaning("the end of a rule", "A rule needs no closing mark, so remove each")

Doubt = tuple[int, int, Meaning]

# Each has texts of which a match holds one, blanks aside, which spares compiling most patterns.
# Then come the pattern, and what its first group may mean.
_PATTERNS = [
    (
        " ".join(mark + RULE for mark in ("//", "*", "--", ";", "%")),
        rf"\n[ \t]*+((?://|/\*|\(\*|--|;;?|%)[ \t]*+){RULE}(?!\Z)",
        _COMMENT,
    ),
    ("//", rf"\n[ \t]*+(//(?![\s{MARK}]*+\|){_ON_LINE}*)", _COMMENT),
    ("//", rf"(?<=[^|\s{RULE}])[ \t]*+\n\s*+(//{_ON_LINE}*)", _COMMENT),
    ("//", rf"[\s;](//+ ?{_PROSE})", _COMMENT),
    ("*/", rf"(/\*(?:\s|\*|{_PROSE})[^{RULE}]{{0,2000}}?\*/)", _COMMENT),
    ("/*", r"\n[ \t]*+(/\*)(?!\s*+\|)", _COMMENT),
    ("*)", rf"(\(\*[\s\w*][^(){RULE}]{{0,2000}}?\*\))", _COMMENT),
    (
        "\n-- \n; \n%",
        rf"\n[ \t]*+((?:--++|;++|%++) ?{_PROSE}|(?:--++|;++|%++) [^\W\d]\w++(?=\s*+{RULE}))",
        _COMMENT,
    ),
    ("; %", rf"\s([;%] {_PROSE},? [^\W\d_]++)[\w ,.]*+[\n{RULE}]", _COMMENT),
    ("\n\n", rf"\n\n\s*+([A-Z][a-z][\w ,.:'-]*+)\s*+{RULE}", _COMMENT),
    (
        "\n--- \n=== \n*** \n```",
        rf"(?<![|{RULE}])\n[ \t]*+(-{{4,}}+|={{4,}}+|\*{{4,}}+|```)",
        _COMMENT,
    ),
    ("--", rf"\s(-- {_PROSE})", _COMMENT),
    (
        "\\",
        rf"(\\)[ \t]*+\n(?!\s*+{RULE})",
        Meaning("a mark that the rule goes on", "A rule runs up to the next one, so remove it"),
    ),
    (f"{RULE}=", rf"{RULE}(=)(?!=|{_END})", Meaning("part of ::==", "Write a rule as <name> ::=")),
    ("..", rf"\|\s*+(\.\.\.?)\s*+\|(?=\s*+(?:\w|{_NEEDLESS}){_END})", _SERIES),
    ("..", rf"{_START}((?:\w|\d++|{_NEEDLESS}) ?\.\.\.? ?(?:\w|\d++|{_NEEDLESS})){_END}", _SERIES),
    ("…", rf"{_START}((?:\w|{_NEEDLESS})? ?… ?(?:\w|{_NEEDLESS})?)\s*+\|", _SERIES),
    (
        f"0-9 1-9 a-z A-Z {WORD}-{WORD} {SIGN}-{SIGN}",
        rf"{RULE}\s*+(0-9|1-9|a-z|A-Z|{_NEEDLESS} ?- ?{_NEEDLESS})\s*+{RULE}",
        _SERIES,
    ),
    ("-9 -z -Z -f -F", rf"{RULE}\s*+(\[(?:0-9|1-9|[aA]-[zZfF]|_)++\][+*?]?)\s*+{RULE}", _EBNF),
    (
        "<",
        r"(< *+-?[\d.]{1,40}?\d? *+(?:\.\.\.?|…) *+-?\d[\d.]*+ *+>)",
        Meaning("a range", "Write a range as <1..10>"),
    ),
    ("<", r"(< *+(?i:weight) *+[=: ][^<>\n]{1,40}>)", _WEIGHT),
    ("<", r"(< *+each *+= *+\w++ *+>)", Meaning("a parameter", "Write it as <each=name>")),
    (
        "<",
        r"(?<![\w)\]\x02])(<[^\W\d]\w++(?: \w++)++>)",
        Meaning("a nonterminal", "Add a rule for it"),
    ),
    (
        "_RANGE _range _Range",
        rf"(?i:(?<![|{RULE}\s])\s*+|(?=ge_range(?!:)|(?-i:ge_range)))((?i:GE_RANGE)\b:? ?\w*)",
        Meaning("a range", "GE_RANGE:n must be a whole alternative; within one, write <0..9>"),
    ),
    ("[0. [.", rf" \[0?\.\d++\]\s*+\|{_INSIDE}{{0,500}}? (\[0?\.\d++\]){_END}", _WEIGHT),
    (
        "“",
        rf"(“[^\w{NAME}“”\n]*+”|(?<![^|{RULE}\s])“[^\s{NAME}“”]*+”)",
        Meaning("a quotation", "Quote with \" or '"),
    ),
    (
        "\u2018",
        rf"(?<![^|{RULE}\s])(\u2018[^\s{NAME}\u2018\u2019]*+\u2019)",
        Meaning("a quotation", "Quote with \" or '"),
    ),
    (
        " ".join(quoted + sign for quoted in (WORD, SIGN) for sign in "*+?"),
        rf"({_NEEDLESS}[*+?])(?=[\s|{RULE}])",
        _EBNF,
    ),
    (f"{SIGN}] {SIGN}}}", rf"([\[{{][^\[\]{{}}|{RULE}]{{0,200}}(?<!:){SIGN} *+[\]}}])", _EBNF),
    # A group that is repeated, and brackets that open with what cannot start a list or a block.
    (
        ")* )+ )?",
        rf"(\( *+(?:[,;]|{_NEEDLESS})[^()|{RULE}]{{0,500}}+\)[*+?])(?=\s|\||{RULE})",
        _EBNF,
    ),
    (")* )+ )?", rf"{NAME} *+(\([^()|{RULE}]{{0,500}}{NAME} *+\)[*+?]){_END}", _EBNF),
    (
        " ".join("{" + sign for sign in f",-+*/;{WORD}{SIGN}"),
        rf"(\{{ *+(?:,|[-+*/;] |{_NEEDLESS} *+{NAME})[^{{}}|{RULE}]{{0,500}}+\}})",
        _EBNF,
    ),
    (
        f"[, [else [{WORD} [{SIGN}",
        rf"(\[ *+(?:, *+{NAME}|else\b|{_NEEDLESS} *+{NAME})[^\[\]|{RULE}]{{0,500}}+\])",
        _EBNF,
    ),
]


def misreading(definitions: list[Definition], source: Source) -> str | None:
    """The message about the first doubt."""
    if not definitions:
        return None
    outline = Outline(definitions)
    if found := _backslash_or_quotes(outline, source):
        line, advice = found
    else:
        doubts = (next(check(outline), None) for check in _CHECKS)
        if not (doubt := min(filter(None, doubts), default=None)):
            return None
        start, stop, (meant, cure) = doubt
        line, shown = outline.token_at(start).line, outline.written(start, stop).split("\n")[0]
        advice = f"{shown} may be {meant}, or text. {cure}. If it is text, put it in quotes"
    return (
        f"{source.name}, line {line}: {advice}. "
        f"With '{HEADER}' as its first line, a grammar is read as it stands."
    )


def _patterns(outline: Outline) -> Iterator[Doubt]:
    text, dense = outline.text, outline.dense
    found = (
        (*match.span(1), meaning)
        for needed, pattern, meaning in _PATTERNS
        if any(each in dense for each in needed.split(" ")) and (match := re.search(pattern, text))
    )
    return iter(sorted(found))


def _alternatives(start: int, body: str) -> Iterator[tuple[int, int, str]]:
    """Each with its span, without its weight and the blanks at its ends."""
    for each in body.split("|"):
        text = each.strip(f" \t\n{MARK}")
        first = start + each.find(text)
        yield first, first + len(text), text
        start += len(each) + 1


def _heads(outline: Outline) -> Iterator[Doubt]:
    """A name and something like ::=, on a line that starts as far left as a rule does."""
    if f"\n{NAME}" not in outline.dense:
        return
    signs = rf":=|:: ?=?|-->|->|→|=>|[=:](?={_ON_LINE}*\|[^\n])"
    pattern = rf"(?<=[^|\s{RULE}])\s*\n([ \t]*+)({NAME}[ \t]*+({signs}))"
    margins: set[str] = set()
    for match in re.finditer(pattern, outline.text):
        margins = margins or {"", *re.findall(rf"\n([ \t]*+){RULE}", outline.text)}
        if match[1] in margins or match[3].endswith(": ="):
            yield *match.span(2), _RULE


def _terminators(outline: Outline) -> Iterator[Doubt]:
    """Nearly every rule ends in a mark, and no other alternative does."""
    text = outline.text
    for sign, mark in ((";", ";"), (".", r"\.")):
        if 4 * outline.dense.replace("\n", "").count(sign + RULE) < 3 * len(outline.definitions):
            continue
        ends = list(re.finditer(rf"{mark}(?=\s*+{RULE})", text))
        inner = re.search(rf"[^|{RULE}\s]\s*+{mark}\s*+\|", text)
        apart = all(text[each.start() - 1].isspace() for each in ends)
        listed = re.search(rf"\|\s*+{mark}\s*+{RULE}", text) and len(ends) == 1
        if "|" in text and not inner and not listed and (apart or len(ends) > 1):
            yield *ends[0].span(), _TERMINATOR


def _groups(outline: Outline) -> Iterator[Doubt]:
    """A bracket that closes in another alternative."""
    for _, start, body in outline.rules():
        opened = None
        if not _OPEN_BRACKET.search(body):
            continue
        for first, last, text in _alternatives(start, body):
            plain = text.replace("{:", "").replace(":}", "")
            depth = sum(map(plain.count, "([{")) - sum(map(plain.count, ")]}"))
            if depth > 0 and opened is None and not plain.endswith(("(", "[", "{")):
                opened = first
            elif depth < 0 and opened is not None and not plain.startswith((")", "]", "}")):
                yield opened, last, _EBNF


def _repetitions(outline: Outline) -> Iterator[Doubt]:
    """`<x>+` with no operand after it. A grammar of regular expressions or of postfix code offers
    the same operands with other signs or none, or applies the sign to the rule itself."""
    if not re.search(rf"{NAME}[*+?](?![\w({NAME}])", outline.text):
        return
    has_sentences = re.search(rf"{NAME}[.!]{_END}|\w\w {NAME}\?{_END}", outline.text)
    signs = "[*+]" if has_sentences else "[*+?]"
    for definition, start, body in outline.rules():
        alternatives = list(_alternatives(start, body))
        stems = Counter(text.rstrip("*+?-/") for _, _, text in alternatives)
        for first, _, text in alternatives:
            alone = len(alternatives) == 1 and not re.search(r"[\w=;]", text)
            ending = r"(?:$|\s*[)\]}]|\s)" if alone else r"(?:$|\s+[)\]}]|\s+[a-z]{3,}+$)"
            match = re.search(rf"{NAME}{signs}(?={ending})", text)
            if match and stems[text.rstrip("*+?-/")] == 1:
                name = outline.token_at(first + match.start()).text[1:-1]
                if name != definition.name:
                    yield first + match.start(), first + match.end(), _EBNF


def _lists(outline: Outline) -> Iterator[Doubt]:
    """`<term> { <op> <term> }`, and a rule that is nothing but `[<sign>] <digits>`."""
    if f"{NAME}{{" in outline.dense:
        pattern = rf"{_START}({NAME} *+\{{(?!:)[^{{}}|{RULE}]{{0,200}}{NAME} *+\}}){_END}"
        for match in re.finditer(pattern, outline.text):
            first, last = match.start(1), match.start(1) + match[1].rindex(NAME)
            if outline.token_at(first).text == outline.token_at(last).text:
                yield *match.span(1), _EBNF
    if f"{RULE}[" in outline.dense:
        pattern = rf"{RULE}\s*+(\[ *+(?:[-+]|{NAME}) *+\]) ++{NAME}\s*+{RULE}"
        yield from ((*match.span(1), _EBNF) for match in re.finditer(pattern, outline.text))


def _unquoted_signs(outline: Outline) -> Iterator[Doubt]:
    """Where all words are quoted, and some signs too, the bare signs are not text."""
    text = outline.text
    if SIGN in text and not re.search(r"\w", text):
        plain = text.replace("{:", "  ").replace(":}", "  ")
        pattern = rf"[\[{{]|(?:{_SYMBOL}|\))[*+?](?![({NAME}{WORD}{SIGN}])"
        yield from ((*match.span(), _EBNF) for match in re.finditer(pattern, plain))


def _dividing_blanks(outline: Outline) -> Iterator[Doubt]:
    """Where all text is quoted, a blank between the characters of a number or a word."""
    text = outline.text
    if (SIGN not in text and WORD not in text) or re.search(r"[^\s|\x01-\x06]", text):
        return
    alphabets = {f"<{each.name}>" for each in outline.definitions if _is_alphabet(each)}
    for definition, start, body in outline.rules():
        for first, last, each in _alternatives(start, body):
            if each == f"{NAME} {NAME}":
                names = {outline.token_at(first).text, outline.token_at(last - 1).text}
                if f"<{definition.name}>" in names and names & alphabets:
                    yield first, last, _BLANK


def _is_alphabet(definition: Definition) -> bool:
    written = ("".join(t.text for t in tokens).strip() for _, tokens in definition.alternatives)
    return sum(len(each) == 3 and each[1].isalnum() for each in written) >= 10


def _empty_words(outline: Outline) -> Iterator[Doubt]:
    """ε, unless it stands among other Greek letters, and its rarer spellings beside a recursion."""
    lower = outline.text.lower()
    if not any(word in lower for word in (*"εϵλɛ", "epsilon", "empty")):
        return
    for definition, start, body in outline.rules():
        alternatives = list(_alternatives(start, body))
        letters = sum(bool(re.fullmatch("[α-ωΑ-Ω]", text)) for _, _, text in alternatives)  # noqa: RUF001
        tokens = (token for each in definition.alternatives for token in each.tokens)
        recursive = any(token.text == f"<{definition.name}>" for token in tokens)
        ends = sum(NAME not in text for _, _, text in alternatives)
        for first, last, text in alternatives:
            rarer = text.lower() in ("λ", "epsilon", "empty") and recursive and ends == 1
            if rarer or (text in ("ε", "ϵ", "ɛ") and letters <= 1):
                yield first, last, _EMPTY


def _names(outline: Outline) -> Iterator[Doubt]:
    """A rule's name that lacks a bracket, has blanks inside them, or is only ever used bare."""
    text, names = outline.text, outline.names
    if "<" in text or ">" in text:
        pattern = (
            r"(?<![\w)\]<])<([\w-]++)(?![\w>])|(?<![\w<])([\w-]++)>(?=[-+*/,)|\n])"
            r"|< ++([\w-]++)>|(?<![\w)\]\x02] )< ++([\w-]++) ++>"
        )
        for match in re.finditer(pattern, text):
            if match[match.lastindex or 0] in names:
                yield *match.span(), _NONTERMINAL
    first = outline.definitions[0]
    unused = names - {token.text[1:-1] for token in outline.tokens if token.kind == "name"}
    if first.bracketed:
        unused.discard(first.name)
    if unused:
        words = re.finditer(r"(?<![\w.])\w++(?:-\w++)*+(?![(\[.])", text)
        yield from ((*match.span(), _BARE_NAME) for match in words if match[0] in unused)


def _lone_comments(outline: Outline) -> Iterator[Doubt]:
    """`// word` at the end of a line, unless the word is an operand elsewhere too."""
    if "//" in outline.text:
        counts = Counter(re.findall(r"\w++", outline.text))
        for match in re.finditer(rf"\s(// ?([^\W\d]{{4,}}+))[ \t]*+[\n{RULE}]", outline.text):
            if counts[match[2]] == 1:
                yield *match.span(1), _COMMENT


_CHECKS: list[Callable[[Outline], Iterator[Doubt]]] = [
    _patterns,
    _heads,
    _terminators,
    _groups,
    _repetitions,
    _lists,
    _unquoted_signs,
    _dividing_blanks,
    _empty_words,
    _names,
    _lone_comments,
]


def _backslash_or_quotes(outline: Outline, source: Source) -> tuple[int, str] | None:
    """Here the doubt is the other way round: what is read as notation may have been text."""
    if "\\" in source.text:
        for token in outline.tokens:
            if token.kind == "escape":
                command = _LATEX.match(source.text, token.start)
            else:
                quoted = token.text.replace("\\\\", "") if token.kind == "quoted" else ""
                command = _LATEX.search(quoted)
            if command or token.text == "\\b":
                text = command[0][:40] if command else token.text
                code = ord(text[:2].encode().decode("unicode_escape"))
                return token.line, (
                    f"{text} may be text, as in LaTeX, or hold the escape {text[:2]}. "
                    f"Write \\{text} for the text, or \\x{code:02x} for the escape"
                )
    if source.separator is None and QUOTED in outline.text:
        for token in (each for each in outline.tokens if each.kind == "quoted"):
            inner = re.search(r"\w<(\w++)>|<(\w++)>[^\W\d]", token.text)
            if inner and (inner[1] or inner[2]) in outline.names and "</" not in token.text:
                return token.line, (
                    f"the quotes of {token.text[:60]} may hide a nonterminal, or be text. "
                    "For the nonterminal, put it outside all quotes; for text, write < as \\x3c"
                )
    if source.separator is None and (WORD in outline.text or SIGN in outline.text):
        pattern = (
            rf"[{{,] *+({WORD}) *+:|\w[(\[] *+({_NEEDLESS}) *+[,)\]]|\w *+[=!]?= *+({WORD})"
            rf"|, *+({WORD}) *+[)\]]|\[ *+({WORD}) *+,"
        )
        if match := re.search(pattern, outline.text):
            token = outline.token_at(match.start(match.lastindex or 0))
            other = "'" if token.text[0] == '"' else '"'
            return token.line, (
                f"the quotes of {token.text[:60]} may be text, or only mark it. To keep them, "
                f"write {other}{token.text[:60]}{other} or name the dialect grape. "
                "Otherwise remove them"
            )
    return None
