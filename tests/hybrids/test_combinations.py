import numpy as np
import pytest

import derivo
from derivo.testing import check_method

REPRESENTATIONS = ["ge", "cfg-gp", "dsge", "pi-ge", "pge"]


@pytest.mark.parametrize("method", REPRESENTATIONS)
@pytest.mark.parametrize(
    "settings",
    [
        {"operators": ["subtree-crossover", {"name": "subtree-mutation", "probability": 0.5}]},
        {"operators": ["gp-like-crossover", "resample"], "exclusive": True},
        {"initialiser": "ptc2", "selection": "epsilon-lexicase", "replacement": "steady-state"},
        {"initialiser": "pi-grow", "transforms": ["reduction"], "replacement": "nsga2"},
        {"observers": ["learn-bias"]},
    ],
    ids=lambda settings: "+".join(settings),
)
def test_components_combine_with_every_representation(method, settings):
    check_method(method, population=40, **settings)


def test_gphh_runs_on_dsge():
    result = derivo.evolve(
        "timetabling",
        method="gphh",
        representation="dsge",
        operators=["gene-crossover", "gene-mutation"],
        generations=4,
        seed=1,
    )
    assert result.population.genomes is not result.population.derivations
    assert np.isfinite(result.best.fitness)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "dsge", "operators": ["codon-mutation"]}, "'codons'.*'dsge' has 'genes'"),
        ({"method": "ge", "operators": ["gene-crossover"]}, "'genes'.*'ge' has 'codons'"),
        ({"method": "dsge", "initialiser": "random-codons"}, "initialiser 'random-codons'"),
        ({"method": "logenpro", "initialiser": "ptc2"}, "context-free"),
        ({"method": {"name": "dsge", "height": 1}}, "lowest tree"),
    ],
)
def test_what_cannot_work_is_refused_before_the_run(settings, message):
    with pytest.raises(derivo.SettingError, match=message):
        derivo.Setup.of("quartic", **settings)
