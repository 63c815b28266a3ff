"""What `check` finds, and how it reads."""

from collections.abc import Iterator, Sequence

import attrs

from derivo.grammar import place

LISTED = 50


@attrs.frozen
class FaultyRule:
    name: str
    line: int
    reachable: bool
    """Only then does it keep the grammar from being used."""


@attrs.frozen
class RuleFacts:
    name: str
    line: int
    productions: int
    min_height: int
    recursive: bool


@attrs.frozen
class Recursion:
    rules: list[str]
    growth: float
    """The factor by which random choices multiply these nonterminals from level to level."""


@attrs.frozen(kw_only=True)
class Measures:
    rules: list[RuleFacts]
    min_height: int
    derivations: dict[int, int]
    """The trees of exactly each height."""
    recursions: list[Recursion]
    growth: float = attrs.field()
    tendency: str = attrs.field()
    codon_bits: int
    bias: dict[str, float | None]
    """The most that a production's share of the codons is off by. None if it gets no codon."""
    genome_length: int
    genomes: int
    invalid: float | None
    """The share of those random genomes. None if the codons are too small to map with."""

    @growth.default
    def _fastest_growth(self) -> float:
        return max((each.growth for each in self.recursions), default=0.0)

    @tendency.default
    def _tendency(self) -> str:
        return "dies out" if self.growth < 1 else "critical" if self.growth == 1 else "explodes"


@attrs.frozen
class GrammarReport:
    source: str
    undefined: list[FaultyRule]
    non_terminating: list[FaultyRule]
    unreachable: list[FaultyRule]
    measures: Measures | None = None
    """None unless the grammar can be used."""

    @property
    def ok(self) -> bool:
        return not any(each.reachable for each in [*self.undefined, *self.non_terminating])

    def __str__(self) -> str:
        kinds = (
            (
                self.undefined,
                "is not defined. Add a rule for it, or put it in quotes if it is text",
            ),
            (self.non_terminating, "can never terminate. Give it a production that can"),
            (self.unreachable, "is unreachable from the first rule, and is left out"),
        )
        lines: list[str] = []
        for findings, fault in kinds:
            lines += _some([f"{place(self.source, f.line)}: <{f.name}> {fault}." for f in findings])
        if self.measures:
            lines += _described(self.source, self.measures)
        return "\n".join(lines)


_TENDENCIES = {
    "dies out": "dies out",
    "critical": "is critical: it ends, but trees have no mean size",
    "explodes": "explodes: some derivations never end without a height limit",
}


def _some(lines: list[str], most: int = LISTED) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"and {len(lines) - most:,} more"]


def _described(source: str, measures: Measures) -> Iterator[str]:
    productions = sum(rule.productions for rule in measures.rules)
    yield f"{source}: {len(measures.rules):,} rules, {productions:,} productions\n"
    rows = [
        [f"<{r.name}>", f"{r.line}", f"{r.productions:,}", f"{r.min_height}", "yes" * r.recursive]
        for r in measures.rules
    ]
    heading = ["Rule", "Line", "Productions", "Min height", "Recursive"]
    yield from _some(_table([heading, *rows]), LISTED + 1)
    counts = [
        [f"{height}", f"{count:,}" if count < 10**15 else f"{count:.2e}"]
        for height, count in measures.derivations.items()
    ]
    yield ""
    yield from (
        _table([["Height", "Derivations"], *counts])
        if counts
        else ["The derivations are too many or too high to count."]
    )
    yield ""
    for line in _some([_recursion(each) for each in measures.recursions], 10):
        yield f"Recursion: {line}"
    finite = "" if measures.recursions else ", as the language is finite"
    yield f"Random derivation {_TENDENCIES[measures.tendency]}{finite}."
    yield f"Modulo bias with codons of {measures.codon_bits} bits: {_worst_biases(measures)}."
    if measures.invalid is not None:
        yield (
            f"Invalid: {measures.invalid:.1%} of {measures.genomes:,} random genomes of "
            f"{measures.genome_length:,} codons."
        )


def _recursion(recursion: Recursion) -> str:
    names = ", ".join(_some([f"<{name}>" for name in recursion.rules], 10))
    return f"{names}, growing by a factor of {recursion.growth:.4g} a level"


def _worst_biases(measures: Measures) -> str:
    ranked = sorted(measures.bias.items(), key=lambda pair: -(pair[1] or float("inf")))
    texts = [
        f"{name} has productions out of reach" if bias is None else f"{name} {100 * bias:.3g}%"
        for name, bias in ranked
    ]
    return ", ".join(_some(texts, 5)) or "none"


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]).rstrip() for row in rows
    ]
