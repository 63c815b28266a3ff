"""Finds text that was probably meant as notation.

The same characters are ordinary in programs, so each check asks for evidence. Each gives the place
of a doubt in the outline, what the text may have meant, and how to write that.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator

from derivo.grammar import HEADER, Definition, Source
from derivo_plugins.notations.outline import MARK, NAME, QUOTED, RULE, SIGN, WORD, Outline
from derivo_plugins.notations.patterns import (
    BARE_NAME,
    BLANK,
    COMMENT,
    EBNF,
    EMPTY,
    END,
    HEAD,
    NEEDLESS,
    NONTERMINAL,
    ON_LINE,
    PATTERNS,
    START,
    SYMBOL,
    TERMINATOR,
    Intention,
)

_OPEN_BRACKET = re.compile(r"[(\[{][^()\[\]{}|]*+(?:\||[(\[{])")
_LATEX = re.compile(
    r"\\(?:[abfv][a-zA-Z]+|(?:t(?:imes|heta|au|ext[a-z]*|anh?|op?|ilde|frac|riangle)"
    r"|n(?:u|eq?|abla|eg|otin|ewline)|r(?:ho|ight[a-z]*|angle|ceil|floor))(?![a-zA-Z]))"
)

Doubt = tuple[int, int, Intention]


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
        for needed, pattern, meaning in PATTERNS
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
    signs = rf":=|:: ?=?|-->|->|→|=>|[=:](?={ON_LINE}*\|[^\n])"
    pattern = rf"(?<=[^|\s{RULE}])\s*\n([ \t]*+)({NAME}[ \t]*+({signs}))"
    margins: set[str] = set()
    for match in re.finditer(pattern, outline.text):
        margins = margins or {"", *re.findall(rf"\n([ \t]*+){RULE}", outline.text)}
        if match[1] in margins or match[3].endswith(": ="):
            yield *match.span(2), HEAD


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
            yield *ends[0].span(), TERMINATOR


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
                yield opened, last, EBNF


def _repetitions(outline: Outline) -> Iterator[Doubt]:
    """`<x>+` with no operand after it. A grammar of regular expressions or of postfix code offers
    the same operands with other signs or none, or applies the sign to the rule itself."""
    if not re.search(rf"{NAME}[*+?](?![\w({NAME}])", outline.text):
        return
    has_sentences = re.search(rf"{NAME}[.!]{END}|\w\w {NAME}\?{END}", outline.text)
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
                    yield first + match.start(), first + match.end(), EBNF


def _lists(outline: Outline) -> Iterator[Doubt]:
    """`<term> { <op> <term> }`, and a rule that is nothing but `[<sign>] <digits>`."""
    if f"{NAME}{{" in outline.dense:
        pattern = rf"{START}({NAME} *+\{{(?!:)[^{{}}|{RULE}]{{0,200}}{NAME} *+\}}){END}"
        for match in re.finditer(pattern, outline.text):
            first, last = match.start(1), match.start(1) + match[1].rindex(NAME)
            if outline.token_at(first).text == outline.token_at(last).text:
                yield *match.span(1), EBNF
    if f"{RULE}[" in outline.dense:
        pattern = rf"{RULE}\s*+(\[ *+(?:[-+]|{NAME}) *+\]) ++{NAME}\s*+{RULE}"
        yield from ((*match.span(1), EBNF) for match in re.finditer(pattern, outline.text))


def _unquoted_signs(outline: Outline) -> Iterator[Doubt]:
    """Where all words are quoted, and some signs too, the bare signs are not text."""
    text = outline.text
    if SIGN in text and not re.search(r"\w", text):
        plain = text.replace("{:", "  ").replace(":}", "  ")
        pattern = rf"[\[{{]|(?:{SYMBOL}|\))[*+?](?![({NAME}{WORD}{SIGN}])"
        yield from ((*match.span(), EBNF) for match in re.finditer(pattern, plain))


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
                    yield first, last, BLANK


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
                yield first, last, EMPTY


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
                yield *match.span(), NONTERMINAL
    first = outline.definitions[0]
    unused = names - {token.text[1:-1] for token in outline.tokens if token.kind == "name"}
    if first.bracketed:
        unused.discard(first.name)
    if unused:
        words = re.finditer(r"(?<![\w.])\w++(?:-\w++)*+(?![(\[.])", text)
        yield from ((*match.span(), BARE_NAME) for match in words if match[0] in unused)


def _lone_comments(outline: Outline) -> Iterator[Doubt]:
    """`// word` at the end of a line, unless the word is an operand elsewhere too."""
    if "//" in outline.text:
        counts = Counter(re.findall(r"\w++", outline.text))
        for match in re.finditer(rf"\s(// ?([^\W\d]{{4,}}+))[ \t]*+[\n{RULE}]", outline.text):
            if counts[match[2]] == 1:
                yield *match.span(1), COMMENT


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
            rf"[{{,] *+({WORD}) *+:|\w[(\[] *+({NEEDLESS}) *+[,)\]]|\w *+[=!]?= *+({WORD})"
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
