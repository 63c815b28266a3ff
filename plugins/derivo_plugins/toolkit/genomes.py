"""Maps saved genomes."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from derivo import DataError, Derivations, Grammar, Limits, Rows
from derivo.grammar import Range
from derivo_plugins.ge import MAX_LENGTH, GrammaticalEvolution
from derivo_plugins.toolkit.binding import plain_genomes
from derivo_plugins.toolkit.trees import Tree


class Mapped(NamedTuple):
    """All three are None for an invalid genome."""

    phenotype: str | None = None
    used_codons: int | None = None
    tree: Tree | None = None


def read_genome(line: str, place: str) -> Any:
    """A line as Python, NumPy or a spreadsheet writes it. None if it is blank or a comment."""
    text = line.strip().rstrip(",; \t")
    if not text or text.startswith("#"):
        return None
    try:
        if text.count("[") > 1:
            return json.loads(text)
        inner = text.replace('"', "").strip("[]() ").replace(";", ",").replace("\t", ",")
        numbers = list(map(float, inner.split("," if "," in inner else None)))
        if all(map(float.is_integer, numbers)):
            return list(map(int, numbers))
    except (ValueError, RecursionError):
        pass
    raise DataError(
        f"{place}: {line[:60]!r} is not a genome. Write whole numbers, such as 3 14 15."
    )


class GenomeReader:
    """Checks genomes one by one, and maps those that it has gathered at once."""

    def __init__(self, grammar: Grammar, max_height: int | None = None, **settings: Any) -> None:
        grammar.require_height(max_height)
        self._grammar, self._limits = grammar, Limits(max_height)
        method = GrammaticalEvolution(**{"max_length": MAX_LENGTH, **settings})
        self._mapper = method.mapper_for(grammar, self._limits)
        if method.complete:
            self._mapper.complete_genomes()
        # A remainder suits codons of any size, but weights divide the range of one size.
        weighted = any(len({p.weight for p in r.productions}) > 1 for r in grammar.rules.values())
        self._bits = self._mapper.codon_bits if weighted or method.codon_bits else 32
        self._genomes: list[NDArray[Any]] = []
        self._structured: dict[int, Mapped] = {}

    def add(self, genome: Any, place: str) -> None:
        try:
            if len(genome) and not np.isscalar(genome[0]):
                genes = [self._codons(gene).tolist() for gene in genome]
                self._structured[len(self._genomes)], genome = self._map_genes(genes), []
            self._genomes.append(self._codons(genome))
        except DataError as error:
            raise DataError(f"{place}: {error}.") from None
        except (TypeError, ValueError, LookupError):
            raise DataError(f"{place}: a genome must be a list of whole numbers.") from None

    def _codons(self, genome: Any) -> NDArray[Any]:
        codons, top = np.asarray(genome), (1 << self._bits) - 1
        whole = codons.ndim == 1 and (codons.dtype.kind in "iu" or not codons.size)
        if not whole or (codons.size and not 0 <= codons.min() <= codons.max() <= top):
            raise DataError(f"codons of {self._bits} bits are whole numbers from 0 to {top:,}")
        if codons.size > MAX_LENGTH:
            raise DataError(f"the genome passes the limit of {MAX_LENGTH:,} codons")
        return codons.astype(np.uint32)

    def _map_genes(self, genes: list[list[int]]) -> Mapped:
        """As SGE: each rule, in the order of the file, reads its choices from its own gene."""
        grammar, tables = self._grammar, self._grammar.tables
        if len(genes) != len(grammar.declared):
            raise DataError(f"it has {len(genes)} genes for {len(grammar.declared)} rules")
        unread = {rule.name: iter(gene) for rule, gene in zip(grammar.declared, genes, strict=True)}
        waiting, numbers, used = [grammar.start], [], 0
        while waiting:
            name = waiting.pop()
            productions, choice = grammar.rules[name].productions, next(unread[name], None)
            if choice is None:
                return Mapped()
            if choice >= len(productions):
                raise DataError(f"the gene of <{name}> chooses {choice}, past its last production")
            if any(isinstance(symbol, Range) for symbol in productions[choice].symbols):
                raise DataError(f"<{name}> holds a range, for which there is no gene")
            if len(productions) > 1:
                numbers.append(tables.firsts[tables.rule_numbers[name]] + choice)
            waiting += reversed([symbol.name for symbol in productions[choice].nonterminals()])
            used += 1
        tree = Tree(Derivations(grammar, Rows.of([numbers]), self._limits))
        return Mapped(tree.phenotype, used, tree) if tree.height else Mapped()

    def map_lines(self, lines: list[str], source: str, first: int) -> list[Mapped]:
        """Map lines that keep their ends. Errors number them from `first`."""
        genomes = plain_genomes("".join(lines), (1 << self._bits) - 1)
        if genomes is not None and genomes.lengths.max(initial=0) <= MAX_LENGTH:
            return self._map(genomes)
        for number, line in enumerate(lines, first):
            place = f"{source}, line {number}"
            if (genome := read_genome(line.rstrip("\r\n"), place)) is not None:
                self.add(genome, place)
        return self.finish()

    def _map(self, genomes: Rows) -> list[Mapped]:
        trees = self._mapper.map(genomes)
        counts = self._mapper.used_codons(trees).tolist()
        columns = zip(trees.heights.tolist(), trees.phenotypes(), counts, strict=True)
        return [
            Mapped(text, used, Tree(trees, index)) if height else Mapped()
            for index, (height, text, used) in enumerate(columns)
        ]

    def finish(self) -> list[Mapped]:
        """Map the genomes added since the last call."""
        mapped = self._map(Rows.of(self._genomes))
        for index, each in self._structured.items():
            mapped[index] = each
        self._genomes, self._structured = [], {}
        return mapped


def map_genomes(
    grammar: Grammar,
    genomes: Iterable[Sequence[Any]],
    *,
    max_height: int | None = None,
    **settings: Any,
) -> list[Mapped]:
    """Map lists of codons under the settings of `ge`, or SGE's lists of a gene for each rule."""
    reader = GenomeReader(grammar, max_height, **settings)
    for number, genome in enumerate(genomes, 1):
        reader.add(genome, f"Genome {number}")
    return reader.finish()
