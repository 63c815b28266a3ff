"""Starts a run from known programs."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from derivo import (
    DERIVATION,
    Context,
    DataError,
    Derivations,
    Individual,
    Population,
    Rows,
    SettingError,
    settings,
)
from derivo.native import Rng
from derivo.protocols import Initialiser, declared
from derivo.registry import resolve
from derivo_plugins.toolkit.parsing import SECONDS, parse
from derivo_plugins.toolkit.seed_files import read_seed
from derivo_plugins.toolkit.trees import Tree


def _paths(value: Any) -> tuple[Path, ...]:
    files: list[Path] = []
    for each in value if isinstance(value, list | tuple) else [value]:
        if not isinstance(each, str | Path) or not Path(each).exists():
            raise ValueError("the paths of files that exist.")
        files += sorted(Path(each).glob("*.txt")) if Path(each).is_dir() else [Path(each)]
    return tuple(files)


def _programs(value: Any) -> tuple[str, ...]:
    """Also individuals, or a population. Other tools give None for an invalid one."""
    if isinstance(value, Population):
        value = value.derivations.phenotypes(np.flatnonzero(value.derivations.valid))
    several = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    texts = [each.phenotype if isinstance(each, Individual) else each for each in several]
    if not all(isinstance(each, str | None) for each in texts):
        raise ValueError("a phenotype, a list of them, or a population.")
    return tuple(each for each in texts if each is not None)


@attrs.frozen(kw_only=True)
class Seeded:
    """Puts known programs in the first population, and leaves the rest to another initialiser."""

    programs: Sequence[str] = settings.field(
        (),
        "Phenotypes, exactly as the grammar writes them. Invalid individuals are left out.",
        _programs,
    )
    files: Sequence[Path] = settings.field(
        (),
        "Files of one program or one PonyGE2 individual each, or folders of such .txt files.",
        _paths,
        path=True,
    )
    copies: int = settings.integer(1, "Of each program.", low=1)
    rest: Any = settings.anything("ramped-half-and-half", "The initialiser for the other places.")
    seconds: float = settings.number(SECONDS, "CPU time to parse one program in.", low=0)

    def _rest(self) -> Any:
        return resolve("initialiser", self.rest, attrs.fields(Seeded).rest.default)

    def _seeds(self, context: Context) -> Derivations:
        options: dict[str, Any] = {"max_height": context.limits.height, "seconds": self.seconds}
        known = {
            text: parse(context.grammar, text, **options)
            for text in dict.fromkeys(self.programs)
            if text
        }
        with suppress(DataError):  # an invalid individual's phenotype is empty too
            known |= {"": parse(context.grammar, "")} if "" in self.programs else {}
        trees = [known[text] for text in self.programs if text in known]
        trees += filter(None, (read_seed(context.grammar, path, **options) for path in self.files))
        if not trees:
            raise SettingError("every one of the seeds is an invalid individual.")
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
