"""Reads EBNF. Each group, option, repetition and class becomes a rule of its own."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import Any

from lark import Token

from derivo import GrammarError
from derivo.grammar import MAX_PRODUCTIONS, Nonterminal, Production, Rule, Source, Symbol
from derivo_plugins.notations import characters
from derivo_plugins.notations.separating import separated
from derivo_plugins.notations.syntax import Node, fault, parsed

MAX_NESTING = 50
MAX_COUNT = 10_000
MAX_WORDS = 8  # in a name with blanks

_WORD = r"[^\W\d]\w*+(?:-\w++)*+"
_BRACKETED = r"<[^<>|\n]{1,200}>"
_SIGNS = r"(?:\}-|[\s(){}\[|,?*+])*+"
# Square brackets hold an option if what is in them reads as EBNF, and otherwise a class.
_OPTION = (
    rf"""\s*+(?:"\]"|'\]')|[^\]\n"']{{0,500}}+(?:"[^"\n\]]*"|'[^'\n\]]*')"""
    r"|[^\[\]\n]{0,500}+\[[^\]\n]{3}|[\s({]*+[0-9]++ *+\*"
    rf"|(?:{_SIGNS}(?:{_BRACKETED}|[^\W\d](?:\w++(?:-\w++)*+)?)){{1,100}}+{_SIGNS}[\]\"']"
)

SYNTAX = rf"""
start: rule*
rule: HEAD choice _END?
choice: sequence ("|" sequence)*
sequence: (term COMMA?)*
?term: factor | factor "-" factor -> exception
?factor: item | TIMES item -> times
?item: NAME | TEXT | CODE | CLASS | WORD_IN_BRACKETS | ELLIPSIS
    | "(" choice ")" -> group
    | "[" choice "]" -> option
    | "{{" choice "}}" -> any_number
    | "{{" choice _ONE_OR_MORE -> one_or_more
    | item "?" -> option
    | item "*" -> any_number
    | item "+" -> one_or_more
    | item BOUNDS -> bounded

HEAD.3: /(?:{_BRACKETED}|{_WORD})\s*+(?:::=|:=|=|→|->)|{_WORD}(?: \w++){{1,{MAX_WORDS - 1}}}\s*+=/
NAME: /{_BRACKETED}|{_WORD}/
TEXT: /"[\\]"(?=[\s,;|)\]}}])|'[\\]'(?=[\s,;|)\]}}])|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'/
CODE.2: /#x[0-9a-fA-F]{{1,6}}/
WORD_IN_BRACKETS.2: /\[[^\W\d]\w*\]/
CLASS.1: /\[(?=\^|(?!{_OPTION}))(?:[^\]\\\n]|\\[^\]\n]|\\\](?=[^\s\[]*\])|\\){{1,500}}+\]/
BOUNDS.1: /\{{[0-9]{{1,9}}(?:,(?:[0-9]{{1,9}})?)?\}}/
TIMES: /[0-9]{{1,9}}\s*\*/
ELLIPSIS.1: /\.\.\.?|…/
COMMA: ","
_ONE_OR_MORE.1: /\}}-(?=\s*[,;.|)\]}}])/
_END: ";" | "."
COMMENT.4: /\(\*(?:[\s\S]*?\*\)|(?!))|\/\*[\s\S]*?\*\/|\/\/.*|#(?!x[0-9a-fA-F]).*/
NOTE.4: /\[ *(?i:wfc|vc):[^\]\n]*\]|(?<![^\n])\[[0-9]+[a-z]?\](?=\s+\w+\s*::=)/
UNCLOSED.3: /\(\*/
%ignore COMMENT
%ignore NOTE
%ignore /\s+/
"""
_ADVICE = {
    "": 'Write a rule as name = a, "text" | b; or name ::= a "text" | b, and close each bracket.',
    "?": "Write a special sequence out as alternatives, or as a class such as [a-z].",
    "/": "Write a regular expression with classes and repetition, such as [a-z]+.",
    **dict.fromkeys("\"'", "Close each quote on its line."),
}

Side = list[Symbol]


def read(source: Source) -> list[Rule]:
    definitions = parsed(source, SYNTAX, "EBNF", _ADVICE)
    rules = _Lowering(definitions, source).rules()
    return rules and separated(rules, source.separator or "")


def _name(written: str) -> str:
    bare = re.sub(r"\s*+(?:::=|:=|=|→|->)$", "", written)
    return bare.removeprefix("<").removesuffix(">")


def _is(item: Any, *kinds: str) -> bool:
    return (item.type if isinstance(item, Token) else item.data) in kinds


class _Lowering:
    def __init__(self, definitions: Node, source: Source) -> None:
        self._source = source
        self._bodies: dict[str, list[tuple[Token, Node]]] = {}
        rules: list[Any] = definitions.children
        for head, body in (rule.children for rule in rules):
            self._bodies.setdefault(_name(head), []).append((head, body))
        self._is_iso = any(not rule.children[0].endswith("::=") for rule in rules)
        self._spaced = any(" " in name for name in self._bodies)
        self._parts: list[Rule] = []
        self._counts: Counter[str] = Counter()
        self._classes: dict[tuple[str, ...], Nonterminal] = {}
        self._room, self._depth, self._rule, self._line = MAX_PRODUCTIONS, 0, "", 0

    def rules(self) -> list[Rule]:
        """Those that were written come first."""
        written = []
        for name, bodies in self._bodies.items():
            self._rule, sides = name, []
            try:
                for head, body in bodies:
                    self._line = head.line or 0
                    sides += self._choice(body)
                written.append(self._made(self._rule, sides, bodies[0][0].line or 0))
            except GrammarError as error:
                raise fault(self._source, self._line, f"in {self._rule}, {error}.") from None
        return written + self._parts

    def _made(self, name: str, sides: list[Side], line: int) -> Rule:
        self._spend(len(sides))
        return Rule(name, map(Production, sides), line)

    def _spend(self, count: int) -> None:
        self._room -= count
        if self._room < 0:
            raise GrammarError(
                f"the grammar passes the limit of {MAX_PRODUCTIONS:,} productions and repeats"
            )

    def _fresh(self) -> Nonterminal:
        self._counts[self._rule] += 1
        name = f"{self._rule}.{self._counts[self._rule]}"
        return self._fresh() if name in self._bodies else Nonterminal(name, self._line)

    def _part(self, sides: list[Side], own: Nonterminal | None = None) -> Side:
        """What stands for a choice among these."""
        if len(sides) == 1:
            return sides[0]
        own = own or self._fresh()
        self._parts.append(self._made(own.name, sides, self._line))
        return [own]

    def _choice(self, node: Any) -> list[Side]:
        """A rule or group that is just one class has that class's characters as its productions."""
        sequences = [self._items(each) for each in self._without_ellipses(node.children)]
        if len(sequences) == 1 and len(sequences[0]) == 1:
            return self._sides(sequences[0][0])
        return [[s for item in items for s in self._symbols(item)] for items in sequences]

    def _without_ellipses(self, sequences: list[Node]) -> Iterator[list[Any]]:
        """Writes out "0" | ... | "9"."""
        sides: list[list[Any]] = [each.children for each in sequences]
        for number, items in enumerate(sides):
            if len(items) == 1 and _is(items[0], "ELLIPSIS") and 0 < number < len(sides) - 1:
                ends = [self._end(sides[number - 1]), self._end(sides[number + 1])]
                inner = characters.between(*ends)[1:-1]
                self._spend(len(inner))
                yield from ([items[0].update("CODE", f"#x{ord(each):x}")] for each in inner)
            else:
                yield items

    def _end(self, items: list[Any]) -> str:
        if len(items) != 1 or not _is(items[0], "TEXT", "CODE"):
            raise GrammarError("an ellipsis must stand between two quoted characters")
        return self._text(items[0])

    def _items(self, written: list[Any]) -> list[Any]:
        """Joins the ends of "a".."z", and the words of a name that has blanks."""
        items, at = [], 0
        while at < len(written):
            item, size = written[at], 1
            if at + 2 < len(written) and _is(written[at + 1], "ELLIPSIS"):
                ends = [ord(self._end([each])[:1] or "\0") for each in (item, written[at + 2])]
                characters.between(self._end([item]), self._end([written[at + 2]]))
                item, size = item.update("CLASS", "[#x{:x}-#x{:x}]".format(*ends)), 3
            elif self._spaced and _is(item, "NAME"):
                for count in range(2, MAX_WORDS + 1):
                    words = written[at : at + count]
                    if len(words) < count or not _is(words[-1], "NAME"):
                        break
                    if " ".join(words) in self._bodies:
                        item, size = item.update("NAME", " ".join(words)), count
            items += [] if _is(item, "COMMA") else [item]
            at += size
        return items

    def _text(self, token: Token) -> str:
        return characters.unquoted(token) if token.type == "TEXT" else characters.character(token)

    def _symbols(self, item: Any) -> Side:
        if texts := self._class(item):
            if (key := tuple(texts)) not in self._classes and len(texts) > 1:
                self._classes[key] = self._fresh()
                self._part([[each] if each else [] for each in texts], self._classes[key])
            return [self._classes[key]] if len(texts) > 1 else list(filter(None, texts))
        return self._part(self._sides(item))

    def _class(self, item: Any) -> list[str] | None:
        """The texts of a class or an exception."""
        if isinstance(item, Token):
            self._line = item.line or self._line
        if _is(item, "exception"):
            kept, barred = (self._texts(each, 0) for each in item.children)
            if len(kept) == len(barred) == 1 and kept != barred:
                raise GrammarError('- marks an exception. Write a range as "a".."z" or [a-z]')
            texts = [each for each in kept if each not in barred]
        elif _is(item, "CLASS") or (_is(item, "WORD_IN_BRACKETS") and not self._is_option(item)):
            texts = characters.members(item)
        else:
            return None
        if not texts:
            raise GrammarError("a class or an exception leaves nothing to choose")
        self._spend(len(texts))
        return texts

    def _is_option(self, token: Token) -> bool:
        """Whether [word] holds a name. No class has a letter twice."""
        word = token[1:-1]
        is_like_name = len(word) > 3 and word.islower() and word not in "abcdefghijklmnopqrstuvwxyz"
        return word in self._bodies or self._is_iso or len(set(word)) < len(word) or is_like_name

    def _texts(self, item: Any, depth: int) -> dict[str, None]:
        """All that one side of an exception can write, in order."""
        if depth > MAX_NESTING or _is(item, "any_number", "one_or_more", "bounded", "times"):
            raise GrammarError("an exception (-) needs a few texts on each side, such as a class")
        self._depth += 1
        if self._depth > 2 * MAX_NESTING:
            raise GrammarError("exceptions (-) nest too deeply, or lead back to themselves")
        self._spend(1)
        texts = self._class(item)
        if texts is None and _is(item, "TEXT", "CODE"):
            texts = [self._text(item)]
        elif texts is None and isinstance(item, Token):
            name = _name(item.strip("[]"))
            if name not in self._bodies:
                raise GrammarError(f"{name[:100]} is not defined")
            texts = [t for _, body in self._bodies[name] for t in self._texts(body, depth + 1)]
            texts += [""] * _is(item, "WORD_IN_BRACKETS")
        elif texts is None and _is(item, "choice"):
            texts = []
            for sequence in self._without_ellipses(item.children):
                parts = [self._texts(each, depth + 1) for each in self._items(sequence)]
                for joined in product(*parts):
                    texts.append("".join(joined))
                    self._spend(1 + len(texts[-1]))
        elif texts is None:
            texts = [*self._texts(item.children[0], depth + 1), *[""] * _is(item, "option")]
        self._depth -= 1
        return dict.fromkeys(texts)

    def _sides(self, item: Any) -> list[Side]:
        """The productions of the rule that an item would become."""
        if texts := self._class(item):
            return [[each] if each else [] for each in texts]
        if isinstance(item, Token):
            return self._token(item)
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise GrammarError(f"brackets nest deeper than the limit of {MAX_NESTING}")
        if _is(item, "choice", "group"):
            sides = self._choice(item if _is(item, "choice") else item.children[0])
        else:
            sides = self._repetition(item)
        self._depth -= 1
        return sides

    def _token(self, token: Token) -> list[Side]:
        if token.type == "ELLIPSIS":
            raise GrammarError("an ellipsis must stand between two quoted characters")
        if token.type in ("TEXT", "CODE"):
            return [list(filter(None, [self._text(token)]))]
        if token.type == "WORD_IN_BRACKETS":
            return [[], [Nonterminal(token[1:-1], self._line)]]
        name = _name(token)
        is_empty = name in ("ε", "ϵ") and name not in self._bodies
        return [[] if is_empty else [Nonterminal(name, self._line)]]

    def _repetition(self, item: Any) -> list[Side]:
        """Every further repeat is a choice of two, so it has the probability 1/2."""
        low, high = _bounds(item)
        if max(low, high or 0) > MAX_COUNT or (high is not None and high < low):
            raise GrammarError(f"a count of repeats must rise, and be at most {MAX_COUNT:,}")
        once = self._symbols(item.children[_is(item, "times")])
        self._spend(len(once) * max(low, high or 0))
        if high is None:
            own = self._fresh()
            loop = self._part([once if low else [], [*once, own]], own)
            return [once * max(low - 1, 0) + loop]
        sides: list[Side] = [[]]
        for _ in range(high - low):
            sides = [[], once + self._part(sides)]
        return [once * low + self._part(sides)] if low else sides


def _bounds(item: Any) -> tuple[int, int | None]:
    """The least and the most repeats."""
    if _is(item, "times"):
        return (count := int(item.children[0][:-1])), count
    if _is(item, "bounded"):
        low, comma, high = item.children[1][1:-1].partition(",")
        return int(low), int(high) if high else None if comma else int(low)
    return {"option": (0, 1), "any_number": (0, None), "one_or_more": (1, None)}[item.data]
