"""Verdicts and answers, on made-up runs whose right reading is known."""

import attrs
import pytest

from derivo.experiments import Outcome
from derivo.experiments.statistics import Summary
from derivo_plugins.studies.answers import answers_from
from derivo_plugins.studies.catalogue import Study
from derivo_plugins.studies.contrasts import (
    BEST,
    COST,
    FINISH,
    HEIGHT,
    SUCCESS,
    TREE_COLUMNS,
    Contrast,
)
from derivo_plugins.studies.verdicts import UNEXPLAINED, rows_of, times_of

STUDY = Study(name="made-up", source="", rivals=[], notes={"a": "Why."})
RUN = Outcome(
    setup="a",
    run=0,
    phenotype="x",
    fitness=1.0,
    solved_at=None,
    stopped_by=None,
    generations=1,
    individuals=1,
    evaluations=1,
    seconds=2.0,
)


@pytest.mark.parametrize(
    ("published", "measured", "verdict"),
    [
        ((68, 100), (63, 100), "matches"),
        ((733, 1000), (783, 1000), "matches"),
        ((733, 1000), (790, 1000), "differs"),
        ((68, 100), (55, 100), "compatible"),
        ((68, 100), (45, 100), "differs"),
        ((992, 1000), (4, 5), "compatible"),
    ],
)
def test_a_rate_s_verdict(published, measured, verdict):
    solved, runs = measured
    outcomes = [attrs.evolve(RUN, solved_at=0)] * solved + [RUN] * (runs - solved)
    study = attrs.evolve(STUDY, solved={"a": published})
    [row] = rows_of(study, {"a": Summary("a", outcomes, 1)})
    assert (row.verdict, row.measured) == (verdict, solved / runs)
    assert row.note == ("Why." if verdict == "differs" else None)


def test_a_row_that_differs_takes_the_first_note_that_applies():
    summaries = {name: Summary(name, [RUN] * 10, 1) for name in ("a b", "a c", "b")}
    solved = dict.fromkeys(summaries, (100, 100))
    study = attrs.evolve(STUDY, solved=solved, notes={"a b": "Narrow.", "a": "Wide."})
    assert [row.note for row in rows_of(study, summaries)] == ["Narrow.", "Wide.", UNEXPLAINED]


@pytest.mark.parametrize(
    ("best", "runs", "verdict"),
    [(104, 10, "matches"), (106, 10, "differs"), (106, 3, "too few runs"), (90, 3, "differs")],
)
def test_a_cost_is_per_student_and_of_the_best_run(best, runs, verdict):
    def run(fitness, fresh):
        return attrs.evolve(RUN, fitness=fitness, details={"students": 10, "fresh_cost": fresh})

    summaries = {"a x": Summary("a", [run(200, 21)] * (runs - 1) + [run(best, 11)], 1)}
    study = attrs.evolve(STUDY, instances=["x"], costs={"a": [10]}, seconds={"a": 99})
    [row], [time] = rows_of(study, summaries), times_of(study, summaries)
    assert (row.verdict, row.interval, row.fresh) == (verdict, (best / 10, 20), 11)
    assert time.measured == pytest.approx(20)


def verdicts(*contrasts):
    return [answer.verdict for answer in answers_from(contrasts)]


@pytest.mark.parametrize(
    ("measure", "cfg_gp", "ge", "p", "verdict"),
    [
        (SUCCESS, 0.9, 0.5, 0.001, "holds"),
        (SUCCESS, 0.50, 0.53, 0.001, "holds"),
        (SUCCESS, 0.5, 0.6, 0.001, "does not hold"),
        (SUCCESS, 0.5, 0.6, 0.2, "undecided"),
        (COST, 10, 9, 0.001, "does not hold"),
        (COST, 9, 10, 0.001, "holds"),
    ],
)
def test_ge_s_advantage_must_be_significant_and_large(measure, cfg_gp, ge, p, verdict):
    assert verdicts(Contrast("ant", "cfg-gp", "ge", measure, cfg_gp, ge, p)) == [verdict]


def test_a_large_lead_that_is_not_significant_leaves_the_claim_open():
    behind = Contrast("ant", "cfg-gp", "ge", SUCCESS, 0.9, 0.5, 0.001)
    assert verdicts(behind, attrs.evolve(behind, of_rival=1, p=0.2)) == ["undecided"]


def test_logenpro_has_its_own_answer_and_a_misprinted_setup_bears_on_none():
    rivals = {"ge variable": 0.4, "ge fixed": 0.9, "logenpro": 0.7}
    found = [
        Contrast("adf", "cfg-gp", name, SUCCESS, 0.5, rate, 0.001) for name, rate in rivals.items()
    ]
    assert verdicts(*found) == ["holds", "does not hold"]


def test_a_lower_mean_best_fitness_is_the_better():
    pair = ("reduction", "original ant", "reduced ant", BEST)
    found = verdicts(Contrast(*pair, 9, 8, 0.001), Contrast(*pair, 8, 9, 0.001))
    assert found == ["holds", "does not hold, it harms"]


def test_each_measure_of_trees_has_its_own_answer():
    def trees(*figures):
        pairs = zip(TREE_COLUMNS, figures, strict=False)
        return [Contrast("ant", "cfg-gp", "ge", measure, 5, *each) for measure, each in pairs]

    assert next(iter(TREE_COLUMNS)) == HEIGHT
    one = trees((4, 0.001), (6, 0.001), (4, 0.5))
    assert verdicts(*one) == ["holds", "does not hold", "undecided"]
    assert verdicts(*one, *trees(*[(4, 0.001)] * 3)) == [
        "holds",
        "holds in part",
        "holds where decided",
    ]


@pytest.mark.parametrize(
    ("success", "finish", "verdict"),
    [
        ((0.5, 0.6, 0.001), (0.5, 0.5, 1), "holds"),
        ((1, 1, 1), (0.4, 0.6, 0.001), "holds"),
        ((0.6, 0.5, 0.001), (0.6, 0.4, 0.001), "does not hold, it harms"),
        ((0.5, 0.6, 0.3), (0.4, 0.6, 0.3), "undecided"),
    ],
)
def test_reduction_is_judged_by_success_and_then_by_the_finish(success, finish, verdict):
    pair = ("reduction", "original ant", "reduced ant")
    found = verdicts(Contrast(*pair, SUCCESS, *success), Contrast(*pair, FINISH, *finish))
    assert found == [verdict]
