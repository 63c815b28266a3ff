"""One derivation tree, to read, draw or encode."""

from collections.abc import Iterator
from functools import lru_cache
from html import escape
from itertools import islice
from typing import Any

import attrs
import numpy as np

from derivo import Derivations, Grammar, Individual, LimitError, Limits, Rows
from derivo.grammar import Nonterminal, Range, Symbol
from derivo_plugins.ge import GrammaticalEvolution, Mapper
from derivo_plugins.toolkit import pictures
from derivo_plugins.toolkit.pictures import Label

MAX_PICTURE = 2_500


@lru_cache(maxsize=4)
def _mapper(grammar: Grammar, method: GrammaticalEvolution) -> Mapper:
    return method.mapper_for(grammar, Limits())


@attrs.frozen(eq=False, repr=False)
class Tree:
    """One of some derivations. `print` draws it in a terminal, and a notebook draws it unasked."""

    derivations: Derivations
    index: int = 0

    @staticmethod
    def of(grammar: Grammar, individual: Individual) -> "Tree":
        """The tree of an individual, such as a result's `best`, under its run's grammar."""
        return Tree(Derivations(grammar, Rows.of([individual.derivation]), Limits()))

    @property
    def phenotype(self) -> str:
        return self.derivations.phenotypes(np.array([self.index]))[0]

    @property
    def height(self) -> int:
        trees = self.derivations
        return int(trees.pointer.shapes[range(len(trees))[self.index]].height)

    def genome(self, seed: int = 0, **settings: Any) -> list[int]:
        """Codons that map to this tree, and no more. The settings are those of `ge`."""
        mapper = _mapper(self.derivations.grammar, GrammaticalEvolution(**settings))
        own = self.derivations.part(self.index, self.index + 1)
        if (used := mapper.used_codons(own)[0]) > mapper.max_length:
            raise LimitError(f"The tree takes {used:,} codons; the limit is {mapper.max_length:,}.")
        return list(mapper.unmap(own, 0, np.random.default_rng(seed))[0].tolist())

    def text(self) -> str:
        return pictures.as_text(self._picture())

    def svg(self) -> str:
        return pictures.as_svg(self._picture())

    def _picture(self) -> list[Label]:
        labels = list(islice(self._labels(), MAX_PICTURE + 1))
        if len(labels) > MAX_PICTURE:
            raise LimitError(f"The tree passes the limit of {MAX_PICTURE:,} nodes in a picture.")
        return labels

    def _labels(self) -> Iterator[Label]:
        grammar, nodes = self.derivations.grammar, self.derivations.nodes(self.index)
        waiting: list[tuple[int, Symbol]] = [(-1, Nonterminal(grammar.start))]
        number = 0
        while waiting and self.height:
            parent, symbol = waiting.pop()
            if isinstance(symbol, Range):
                symbol = symbol.text(next(nodes).choice)
            if isinstance(symbol, str):
                yield Label(parent, repr(symbol), terminal=True)
            else:
                yield Label(parent, f"<{repr(symbol.name)[1:-1]}>", terminal=False)
                below = grammar.rules[symbol.name].productions[next(nodes).choice].symbols
                waiting += [(number, each) for each in reversed(below or [""])]
            number += 1

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Tree of height {self.height}: {self.phenotype[:200]!r}>"

    def _repr_html_(self) -> str:
        """A wide picture scrolls. As an image, a notebook would shrink it beyond reading."""
        picture = self._repr_svg_() or f"It has more than {MAX_PICTURE:,} nodes to draw."
        text = self.phenotype
        return (
            f'<pre style="white-space: pre-wrap">{escape(text[:2000])}{" …" * (len(text) > 2000)}'
            f"</pre><p>Height {self.height}</p>"
            f'<div style="overflow: auto; max-height: 40em">{picture}</div>'
        )

    def _repr_svg_(self) -> str | None:
        try:
            return self.svg()
        except LimitError:
            return None  # the notebook then shows the repr


def sample(
    grammar: Grammar, count: int, *, max_height: int | None = None, seed: int | None = None
) -> list[Tree]:
    """The trees whose phenotypes `Grammar.sample` gives."""
    trees = grammar.sample_derivations(count, max_height=max_height, seed=seed)
    return [Tree(trees, index) for index in range(len(trees))]
