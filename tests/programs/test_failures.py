import pickle

import pytest

from derivo import FitnessError
from derivo_plugins.programs.failures import FailureCounts
from derivo_plugins.programs.jobs import ProgramFailure

CRASH = ProgramFailure("crash", "why")


def test_counts_made_elsewhere_are_added_once():
    here, there = FailureCounts(["crash"], 0), FailureCounts(["crash"], 0)
    here.count(["long"], [CRASH])
    for phenotypes in (["ab", "fine"], ["aa", "fine"]):
        there.count(phenotypes, [CRASH, [1.0]])
        here.absorb(there.drain())
    assert pickle.loads(pickle.dumps(here)) == {
        "failures": {"crash": 3},
        "failure_examples": {"crash": {"phenotype": "aa", "reason": "why"}},
        "any_scored": True,
    }


def test_patience_runs_out_only_before_the_first_score():
    FailureCounts(["crash"], 2).count(list("abcd"), [CRASH, [1.0], CRASH, CRASH])
    with pytest.raises(FitnessError, match="first 2 programs"):
        FailureCounts(["crash"], 2).count(list("abc"), [CRASH, CRASH, [1.0]])
