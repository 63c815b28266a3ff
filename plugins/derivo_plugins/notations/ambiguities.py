"""Refuses what tools read differently, where a wrong reading would change the language unseen."""

import re
from collections.abc import Iterator

from derivo import GrammarError
from derivo.grammar import SPACED_NAME, Alternative, Definition, Token

_BACKSLASH = re.compile(r"\\(?:(eb|[lg]e?(?![^\W\d]))|[|<>])")
_LIBGE_ESCAPE = re.compile(r"(?:[^\\]|\\[^|<>])*+(\\[|<>])")
_NAMES = re.compile(f"<({SPACED_NAME})>")
_ANY_SIGN = re.compile(r"""[#"'\\]|None|<GE""")
_LETTER = re.compile(r"\w")

_DOUBTS = {
    "blank": "an alternative is blank, which ponyge2 drops, but grape, sge and libge read as the "
    'empty string. Remove a |, write "" for the empty string',
    "none": 'None is the empty string in sge, but text in ponyge2, grape and libge. Write "" or '
    '"None"',
    "sge escape": "{} is an escape in sge, but text in ponyge2 and grape. Put the text that you "
    "mean in quotes",
    "libge escape": "{} is an escape in libge, but not in ponyge2, grape and sge. Put the text "
    "that you mean in quotes",
    "codon value": "only libge reads {}. Write a range such as <1..10>",
    "marker": "only libge reads {}. Remove it",
    "hash": "this # starts a comment in ponyge2, but is text in grape, sge and libge. Put it in "
    "quotes or between blanks",
    "after comment": "a production goes on after this comment, where ponyge2 starts another and "
    "grape does not. Add a |, move the comment",
    "quotes": "the quotes of {} hide a nonterminal or a | in ponyge2, but are text in grape and "
    "sge. Put each in the other quotes",
}

Doubt = tuple[int, str, str]
"""The line, the kind, and the text in question."""


def refuse_ambiguities(text: str, definitions: list[Definition], source: str) -> None:
    alternatives = [each for definition in definitions for each in definition.alternatives]
    used = {t.text[1:-1] for _, tokens in alternatives for t in tokens if t.kind == "name"}
    unused = {definition.name for definition in definitions[1:] if definition.name not in used}
    if not _ANY_SIGN.search(text):  # as in most large grammars, which programs write
        alternatives = [each for each in alternatives if _may_be_blank(each.tokens)]
    for alternative in alternatives:
        for line, kind, written in _doubts(text, alternative, unused):
            raise GrammarError(
                f"{source}, line {line}: {_DOUBTS[kind].format(written[:60])}, "
                "or name the dialect with dialect= or --dialect."
            )


def _may_be_blank(tokens: list[Token]) -> bool:
    return not any(token.text.strip() for token in tokens)


def _doubts(text: str, alternative: Alternative, unused: set[str]) -> Iterator[Doubt]:
    content = [t for t in alternative.tokens if t.kind != "comment" and t.text.strip()]
    for token in alternative.tokens:
        if token.kind == "comment":
            if _may_be_text(text, token):
                yield token.line, "hash", ""
            if content and content[0].start < token.start < content[-1].start:
                yield token.line, "after comment", ""
        elif token.kind == "quoted":
            if token.text[0] == '"' and token.text.replace("\\\\", "").endswith('\\"'):
                yield token.line, "libge escape", '\\"'
            elif "\\" in token.text and (match := _LIBGE_ESCAPE.match(token.text)):
                yield token.line, "libge escape", match[1]
            if _hides_structure(text, token, unused):
                yield token.line, "quotes", token.text
        elif token.text == "\\" and (match := _BACKSLASH.match(text, token.start)):
            yield token.line, "sge escape" if match[1] else "libge escape", match[0]
        elif token.text.startswith("<GECodonValue"):
            yield token.line, "codon value", token.text
        elif token.text == "<GEXOMarker>":
            yield token.line, "marker", token.text
    if not content:
        yield alternative.line, "blank", ""
    elif len(content) == 1 and content[0].text.strip() == "None":
        yield content[0].line, "none", ""


def _may_be_text(text: str, comment: Token) -> bool:
    """Whether a comment that shares its line looks like part of a production."""
    before = text[text.rfind("\n", 0, comment.start) + 1 : comment.start]
    like_bnf = "|" in comment.text or _NAMES.search(comment.text)
    glued_to_word = _LETTER.match(comment.text, 1)
    return bool(before.strip() and (not before[-1].isspace() or (glued_to_word and like_bnf)))


def _hides_structure(text: str, quoted: Token, unused: set[str]) -> bool:
    """Whether it holds a rule that nothing else uses, or pairs two apostrophes: 2'b0 | 2'b1."""
    inner, end = quoted.text[1:-1], quoted.start + len(quoted.text)
    names = _NAMES.findall(inner)
    within_words = _LETTER.match(text, quoted.start - 1) and _LETTER.match(text, end)
    apostrophes = within_words and _LETTER.search(inner) and (names or "|" in inner)
    return bool(apostrophes) or not unused.isdisjoint(names)
