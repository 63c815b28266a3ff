"""Starts a run from known programs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from derivo import (
    DERIVATION,
    Context,
    Derivations,
    Rows,
    SettingError,
    settings,
)
from derivo.native import Rng
from derivo.protocols import Initialiser, declared
from derivo.registry import resolve
from derivo_plugins.toolkit.parsing import SECONDS, parse, parse_file
from derivo_plugins.toolkit.trees import Tree


def _paths(value: Any) -> tuple[Path, ...]:
    several = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(each, str | Path) and Path(each).is_file() for each in several):
        raise ValueError("the paths of files that exist.")
    return tuple(map(Path, several))


@attrs.frozen(kw_only=True)
class Seeded:
    """Puts known programs in the first population, and leaves the rest to another initialiser."""

    programs: Sequence[str] = settings.names((), "Phenotypes, exactly as the grammar writes them.")
    files: Sequence[Path] = settings.field((), "Files of one program each.", _paths, path=True)
    copies: int = settings.integer(1, "Of each program.", low=1)
    rest: Any = settings.anything("ramped-half-and-half", "The initialiser for the other places.")
    seconds: float = settings.number(SECONDS, "CPU time to parse one program in.", low=0)

    def _rest(self) -> Any:
        return resolve("initialiser", self.rest, attrs.fields(Seeded).rest.default)

    def _seeds(self, context: Context) -> Derivations:
        options: dict[str, Any] = {"max_height": context.limits.height, "seconds": self.seconds}
        trees = [parse(context.grammar, each, **options) for each in self.programs]
        trees += [parse_file(context.grammar, path, **options) for path in self.files]
        rows = Rows.of(tree.derivations[0] for tree in trees)
        seeds = Derivations(context.grammar, rows, context.limits)
        for tree, valid in zip(trees, seeds.valid, strict=True):
            if not valid:
                raise SettingError(
                    f"the program {tree.phenotype[:200]!r} has height {tree.height} and "
                    f"{len(tree.derivations[0]):,} choice nodes. Raise max_height or max_nodes."
                )
        return seeds

    def check(self, context: Context) -> None:
        if not self.programs and not self.files:
            raise SettingError("give programs or files to start from.")
        rest, own = declared(self._rest(), Initialiser), context.representation.genome
        if rest.genome not in (None, own, DERIVATION):
            raise SettingError(f"rest makes genomes of the kind '{rest.genome}', not '{own}'.")
        rest.check(context)
        seeds = self._seeds(context)
        genomes = context.representation.encode(seeds, context, np.random.default_rng(0))
        for index in seeds.differences(context.derivations(context.decode(genomes))):
            raise SettingError(
                f"the program {Tree(seeds, index).phenotype[:200]!r} does not fit in a genome. "
                "Raise the representation's limits."
            )

    def create(self, count: int, context: Context, rng: Rng) -> Rows:
        known, rest = self._seeds(context), self._rest()
        if (taken := len(known) * self.copies) > count:
            raise SettingError(
                f"The seeds take {taken:,} places, but the population has {count:,}. "
                "Lower copies, or raise population."
            )
        seeds = known.take(np.arange(len(known)).repeat(self.copies))
        if taken == count:
            return seeds
        others = rest.create(count - taken, context, rng)
        if declared(rest, Initialiser).genome == DERIVATION or type(others) is Derivations:
            return seeds.take(np.arange(count), context.derivations(others))
        genomes = context.representation.encode(seeds, context, rng)
        return genomes.take(np.arange(count), Rows(others.values, others.offsets, genomes.width))
