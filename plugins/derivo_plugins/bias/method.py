"""The method, and its two parts, which also suit other representations."""

import itertools
import os
from pathlib import Path
from typing import Any, ClassVar

import attrs
import numpy as np

from derivo import DERIVATION, DataError, Grammar, Rows, Run, RunContext, settings
from derivo.native import Rng
from derivo_plugins.bias import learning

_SAVED_TO = "learn-bias.file"


def _save_setting() -> Any:
    def convert(value: Any) -> Path:
        if not isinstance(value, str | os.PathLike) or Path(value).is_file():
            raise ValueError("the path of a folder.")
        return Path(value)

    return settings.field(None, "A folder in which each run keeps its learnt grammar.", convert)


@attrs.frozen(kw_only=True)
class BiasLearning:
    """CFG-GP whose grammar gains productions and weights from the best trees (Whigham 1995)."""

    save: Path | None = _save_setting()

    def preset(self) -> dict[str, Any]:
        return {
            "representation": "cfg-gp",
            "initialiser": "ramped-half-and-half",
            "operators": [
                "subtree-crossover",
                {"name": "subtree-mutation", "probability": 0.5},
                "random-replacement",
            ],
            "selection": "tournament",
            "replacement": "generational",
            "observers": [LearnBias(save=self.save)],
        }


@attrs.frozen(kw_only=True)
class LearnBias:
    """After each generation, rewards the production of a deepest part of the best tree."""

    genome: ClassVar[str] = DERIVATION
    changes_grammar: ClassVar[bool] = True

    save: Path | None = _save_setting()

    def observe(self, run: Run) -> None:
        assert run.population is not None
        grammar, best = run.context.grammar, learning.fittest(run.population, run.rng)
        if best is not None:
            tree = list(run.population.derivations.nodes(best))
            name, text = learning.lesson(grammar, tree, run.rng)
            learnt = learning.reinforced(grammar, name, text)
            if len(grammar.rules[name].productions) > 1 or _still_fit(run, learnt):
                run.change_grammar(learnt)
        if self.save is not None:
            try:
                _save(run, self.save)
            except OSError as error:
                raise DataError(
                    f"Cannot save the learnt grammar in {self.save}: {error.strerror}."
                ) from None


def _still_fit(run: Run, learnt: Grammar) -> bool:
    """A rule's second production makes choice nodes of its nodes, which may pass max_nodes."""
    assert run.population is not None
    trees = run.population.derivations
    trees = trees.take(np.flatnonzero(trees.valid))
    return bool(trees.under(learnt, run.context.limits).valid.all())


def _save(run: Run, folder: Path) -> None:
    """Written whole after every generation, so that however a run ends, it leaves its grammar."""
    state = run.context.state
    folder.mkdir(parents=True, exist_ok=True)
    if _SAVED_TO not in state:
        state[_SAVED_TO] = _claim(folder, f"seed-{run.seed}-run-{run.number}")
    draft = folder / f".{state[_SAVED_TO]}.draft"
    draft.write_text(run.context.grammar.to_text(), encoding="utf-8")
    draft.replace(folder / state[_SAVED_TO])


def _claim(folder: Path, stem: str) -> str:
    """The name of a new file. Another run's is never written over."""
    for number in itertools.count(1):
        name = f"{stem}.bnf" if number == 1 else f"{stem}-{number}.bnf"
        try:
            (folder / name).touch(exist_ok=False)
            break
        except FileExistsError:
            continue
    return name


@attrs.frozen
class RandomReplacement:
    """Replaces offspring with new individuals from the run's initialiser (Whigham 1995)."""

    probability: float = settings.probability(0.1, "The share of the offspring to replace.")

    def apply(self, genomes: Rows, context: RunContext, rng: Rng) -> Rows:
        # Rounding at random keeps the share right in small broods.
        count = min(int(self.probability * len(genomes) + rng.random()), len(genomes))
        if not count:
            return genomes
        places = np.sort(rng.permutation(len(genomes))[:count])
        return genomes.replace(places, context.initialise(count))
