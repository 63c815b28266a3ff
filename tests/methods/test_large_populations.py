import numpy as np
import pytest

import derivo
from derivo.engine.cache import BATCH

SIZE = BATCH + 10


class Fixed:
    def __init__(self, kept):
        self.kept = kept

    def brood(self, population):
        return population

    def survivors(self, parents, offspring, rng):
        return self.kept


def generations(kept):
    seen = []
    settings = {
        "population": SIZE,
        "generations": 2,
        "stop_when_solved": False,
        "seed": 1,
        "columns": "offspring",
    }
    callbacks = [lambda run: seen.append((run.population, run.offspring))]
    derivo.evolve("quartic", method="ge", replacement=Fixed(kept), callbacks=callbacks, **settings)
    return seen


@pytest.mark.parametrize("lowest", [0, SIZE])
def test_letting_parents_go_early_keeps_the_same_survivors(lowest, rng):
    kept = rng.integers(lowest, 2 * SIZE, size=SIZE)
    (parents, _), (survivors, offspring) = generations(kept)
    expected = parents.take(kept, offspring)
    assert not survivors.genomes.differences(expected.genomes).size
    assert np.array_equal(survivors.scores, expected.scores)


@pytest.mark.parametrize("index", [-1, 2 * SIZE])
def test_a_stray_index_names_the_replacement(index):
    with pytest.raises(derivo.PluginError, match="replacement 'Fixed'"):
        generations(np.full(SIZE, index))
