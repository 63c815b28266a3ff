"""Reads BNF in any dialect."""

import re
from collections.abc import Iterator
from typing import ClassVar

from derivo.errors import GrammarError
from derivo.grammar import numbers
from derivo.grammar.dialects import NAME, SPACED_NAME, Dialect
from derivo.grammar.notation import Notation, Source
from derivo.grammar.rules import Nonterminal, Production, Range, Rule, Symbol, joined
from derivo.grammar.scanner import Definition, Token, definitions

_SPACED_HEAD = re.compile(rf"^[ \t]*+<[^\s<>|]*+ (?:{SPACED_NAME})?>\s*+::=", re.MULTILINE)
_SPECIAL = re.compile(r"\n|::=|GE_RANGE:")
_PARAMETER = re.compile(r"\w{1,100}")


class Bnf(Notation):
    """derivo's own notation. A subclass with another `dialect` reads another tool's BNF."""

    dialect: ClassVar[Dialect] = Dialect()
    marks = True

    def read(self, source: Source) -> list[Rule]:
        return self.rules(self.scan(source), source)

    def scan(self, source: Source) -> list[Definition]:
        dialect = self.dialect
        if dialect.names == NAME and _SPACED_HEAD.search(source.text):
            dialect = dialect._replace(names=SPACED_NAME)
        return definitions(source.text, dialect, source.name, self.advice)

    def advice(self, text: str) -> str:
        """What to say of a text that does not start with a rule."""
        return "Start any other line with #."

    def rules(self, written: list[Definition], source: Source) -> list[Rule]:
        return _Reader(written, self.dialect, source).rules()


class _Reader:
    def __init__(self, written: list[Definition], dialect: Dialect, source: Source) -> None:
        self._written, self._dialect, self._separator = written, dialect, source.separator
        self._line_break = "{::}" if source.indented and dialect.indents_line_breaks else "\n"
        self._source = source.name
        self._keeps_blanks = source.separator is None and not (
            dialect.squeezes_blanks or dialect.empty_word
        )
        self._defined = {definition.name for definition in written}
        self._implied: dict[str, Rule] = {}

    def rules(self) -> list[Rule]:
        """In order of first appearance, followed by those that sets of codon values imply."""
        bodies: dict[str, tuple[list[Production], int]] = {}
        for definition in self._written:
            if self._dialect.merges_repeats or definition.name not in bodies:
                productions, _ = bodies.setdefault(definition.name, ([], definition.line))
                productions += self._productions(definition)
        for name, (productions, line) in bodies.items():
            if not productions:
                raise GrammarError(
                    f"{self._source}, line {line}: <{name}> has no productions. "
                    'Write "" for the empty string.'
                )
        return [*(Rule(name, *body) for name, body in bodies.items()), *self._implied.values()]

    def _productions(self, definition: Definition) -> Iterator[Production]:
        for alternative in definition.alternatives:
            if symbols := self._plain(alternative.tokens):
                yield Production(symbols)
                continue
            for tokens in self._between_comments(alternative.tokens):
                try:
                    if production := self._production(tokens):
                        yield production
                except GrammarError as error:
                    line = next((t.line for t in tokens if t.text.strip()), alternative.line)
                    raise GrammarError(
                        f"{self._source}, line {line}: in <{definition.name}>, {error}."
                    ) from None

    def _plain(self, tokens: list[Token]) -> list[Symbol]:
        """A short cut for most productions: defined names and simple text, on one line."""
        if not self._keeps_blanks:
            return []
        symbols: list[Symbol] = []
        text = ""
        for token in tokens:
            if token.kind == "bare":
                text += token.text
            elif token.kind == "name" and token.text[1:-1] in self._defined:
                if text := text if symbols else text.lstrip():
                    symbols.append(text)
                symbols.append(Nonterminal(token.text[1:-1], token.line))
                text = ""
            else:
                return []
        if text := text.rstrip() if symbols else text.strip():
            symbols.append(text)
        special = any(isinstance(each, str) and _SPECIAL.search(each) for each in symbols)
        return [] if special else symbols

    def _between_comments(self, tokens: list[Token]) -> list[list[Token]]:
        parts: list[list[Token]] = [[]]
        for token in tokens:
            if token.kind != "comment":
                parts[-1].append(token)
            elif self._dialect.trailing_comments:
                parts.append([])
        if len(parts) == 1:
            return parts
        return [part for part in parts if any(token.text.strip() for token in part)] or [[]]

    def _production(self, tokens: list[Token]) -> Production | None:
        """None if the dialect drops the alternative."""
        if self._dialect.ignored_name:
            tokens = self._without(tokens, self._dialect.ignored_name)
        weights = self._specials(tokens, "<weight=")
        if len(weights) > 1:
            raise GrammarError("a production has two weights. Add the missing |")
        weight = numbers.read_weight(weights[0].text[len("<weight=") : -1]) if weights else 1
        tokens = _trimmed([token for token in tokens if token not in weights])
        if not tokens and not weights and self._dialect.blank_alternative != "empty":
            if self._dialect.blank_alternative == "refused":
                raise GrammarError('an alternative is blank. Remove a |, or write ""')
            return None
        if parameter := self._parameter(tokens):
            return Production((), weight, parameter=parameter)
        if len(tokens) == 1 and tokens[0].text == self._dialect.empty_word:
            return Production((), weight)
        return Production(joined(self._symbols(tokens)), weight)

    def _without(self, tokens: list[Token], name: str) -> list[Token]:
        ignored = set(self._specials(tokens, f"<{name}>"))
        return [token for token in tokens if token not in ignored]

    def _specials(self, tokens: list[Token], opening: str) -> list[Token]:
        """A rule of the same name comes first, so no addition changes what a file means."""
        return [
            token
            for token in tokens
            if token.kind == "name"
            and token.text[1:-1] not in self._defined
            and token.text.startswith(opening)
        ]

    def _parameter(self, tokens: list[Token]) -> str | None:
        if each := self._specials(tokens, "<each="):
            name = each[0].text[len("<each=") : -1]
        elif self._dialect.numbers == "GE_RANGE" and tokens and tokens[0].text[:9] == "GE_RANGE:":
            name = tokens[0].text[9:]
        else:
            return None
        if len(tokens) > 1 or not _PARAMETER.fullmatch(name):
            raise GrammarError(
                "GE_RANGE:n or <each=n> must be a whole alternative, where n is a count or a name"
            )
        return name

    def _symbols(self, tokens: list[Token]) -> Iterator[Symbol]:
        divided = False  # a separator is due before the next symbol
        for number, token in enumerate(tokens):
            if token.kind == "bare":
                if "::=" in token.text:
                    raise GrammarError("::= follows no name. Write <name> ::=, or put it in quotes")
                yield self._bare_text(token.text, divided)
                divided = False
                continue
            if self._separator and token.kind == "name" and number:
                before = tokens[number - 1]
                divided = before.kind != "bare" or not before.text[-1].isspace()
            if self._separator and divided:
                yield self._separator
            yield self._named(token) if token.kind == "name" else self._literal(token)
            divided = token.kind == "name"

    def _bare_text(self, text: str, after_name: bool) -> str:
        if self._separator is not None:
            return self._separator.join(re.split(r"\s+", " " * after_name + text))
        if "\n" in text:
            if self._dialect.line_break is None:
                raise GrammarError(
                    "a production runs over a line break. Add a |, or join the lines"
                )
            text = self._dialect.line_break.join(re.split(r"(?:(?<! ) *+)?\n *+", text))
        return re.sub(r"\s+", " ", text) if self._dialect.squeezes_blanks else text

    def _literal(self, token: Token) -> str:
        written = token.text[1:-1] if token.kind == "quoted" else token.text
        return self._dialect.escapes.resolve(written).replace("\n", self._line_break)

    def _named(self, token: Token) -> Symbol:
        name = token.text[1:-1]
        if name in self._defined:
            return Nonterminal(name, token.line)
        if self._dialect.numbers == "GECodonValue" and name.startswith("GECodonValue"):
            values = numbers.read_codon_value(name.removeprefix("GECodonValue"))
            if isinstance(values, Range):
                return values
            productions = [Production(joined([text])) for text in values]
            self._implied.setdefault(name, Rule(name, productions, token.line))
        return numbers.read_range(name) or Nonterminal(name, token.line)


def _trimmed(tokens: list[Token]) -> list[Token]:
    """Join bare text, and drop the blanks at both ends."""
    merged: list[Token] = []
    run: list[str] = []
    for token in tokens:
        if token.kind == "bare":
            run.append(token.text)
            continue
        if text := "".join(run) if merged else "".join(run).lstrip():
            merged.append(Token("bare", text))
        merged.append(token)
        run.clear()
    if text := "".join(run).rstrip() if merged else "".join(run).strip():
        merged.append(Token("bare", text))
    return merged
