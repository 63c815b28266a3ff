"""The notations that Lark parses. It is imported only when one of them is read."""

from derivo.grammar import Notation, Rule, Source


class Ebnf(Notation):
    """EBNF as ISO 14977 or the W3C spell it: groups, options, repetition and character classes."""

    suffixes = (".ebnf",)

    def read(self, source: Source) -> list[Rule]:
        from derivo_plugins.notations import ebnf

        return ebnf.read(source)


class Nltk(Notation):
    """NLTK's context-free grammars. Probabilities become weights, and spaces join the words."""

    suffixes = (".pcfg",)

    def read(self, source: Source) -> list[Rule]:
        from derivo_plugins.notations import nltk

        return nltk.read(source)
