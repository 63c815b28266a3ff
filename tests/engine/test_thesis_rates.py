"""Table 3.1 of Nohejl (2011) on fewer runs. A broken operator moves these rates by far more."""

import pytest

import derivo

COMMON = {
    "population": 100,
    "generations": 101,
    "elite": 10,
    "max_height": 20,
    "selection": {"name": "tournament", "size": 3},
}
CFG_GP = {
    "method": "cfg-gp",
    "initialiser": {"name": "grow", "max_height": 5, "raise_height": True},
    "operators": [
        {"name": "subtree-crossover", "probability": 0.9},
        {"name": "subtree-mutation", "probability": 0.1},
    ],
}
GE = {
    "method": {"name": "ge", "codon_bits": 8, "wraps": 3},
    "initialiser": {"name": "random-codons", "length": 200},
    "operators": [
        {"name": "one-point-crossover", "probability": 0.9, "fixed": True},
        {"name": "codon-mutation", "rate": 0.02},
    ],
}


@pytest.mark.parametrize(("settings", "low", "high"), [(CFG_GP, 95, 100), (GE, 60, 86)])
def test_table_3_1(settings, low, high):
    setup = derivo.Setup.of("quartic", **COMMON, **settings)
    assert low <= sum(derivo.Run(setup, 1, run).finish().solved for run in range(100)) <= high
