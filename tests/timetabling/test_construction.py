import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure

import derivo
from derivo import FitnessError, Phenotypes, SettingError
from derivo_plugins.timetabling import (
    Instance,
    Timetable,
    Timetabling,
    construct,
    generate_instance,
)
from derivo_plugins.timetabling.binding import CompiledInstance
from derivo_plugins.timetabling.heuristics import grammar
from timetabling.reference import Construction, check, enrolments, random_students

PLAIN = "while firstExam(maxConflict(allExams(t)))~=0 do firstSlot(leastCost(allSlots(t))) end"
RANDOM = "while randomExam(allExams(t))~=0 do randomSlot(allSlots(t)) end"


def built(instance, heuristic, seed):
    builds = CompiledInstance(instance).build(Phenotypes([heuristic]), 0, [seed])
    return Timetable(instance, builds.slots).by_name(), builds


def short_samples(name, count):
    """Without leastForecast, whose rounding may break ties otherwise."""
    texts = (
        text.replace("leastForecast", "leastHarm") for text in grammar(name).sample(count, seed=1)
    )
    return [text for text in texts if len(text) < 600]


@pytest.mark.parametrize("name", ["original", "alternative", "rich"])
@pytest.mark.parametrize("restricted", [False, True])
def test_builder_agrees_with_plain_python(name, restricted, rng):
    samples = short_samples(name, 30)
    assert len(samples) > 10
    for seed, heuristic in enumerate(samples):
        exams, slots = int(rng.integers(2, 20)), int(rng.integers(2, 12))
        students = random_students(rng, exams, 2 * exams, most=3)
        instance, seats, allowed = Instance.of(enrolments(students), slots), None, {}
        if restricted:
            seats = rng.integers(4, 25, slots).tolist()
            allowed = {"e000": [slots - 1], "e001": list(range(0, slots, 2))}
            instance = instance.with_seats(seats).with_rules(allowed)
        timetable, builds = built(instance, heuristic, seed)
        assert timetable == Construction(students, slots, seed, seats, allowed).build(heuristic)
        penalty = check(students, timetable, slots, seats, allowed, complete=False)
        assert (builds.penalties[0], builds.unplaced[0]) == (penalty, exams - len(timetable))


@pytest.mark.parametrize(
    "exam",
    [
        "randomExam(leastSlot(allExams(t)))",
        "firstExam(not pr50(t) and (small(t) or pr20(t)) and maxStudents(allExams(t)) "
        "or before(0.9) and maxConflict(allExams(t)) or allExams(t))",
        "(pr50(t) and firstExam(allExams(t)) or randomExam(roughly(maxShared(allExams(t)), 1)))",
    ],
)
def test_several_words_of_exams_and_slots_with_any_logic(exam, rng):
    students = random_students(rng, 70, 60)
    heuristic = f"while {exam}~=0 do randomSlot(leastBusy(leastCost(allSlots(t)))) end"
    timetable, _ = built(Instance.of(enrolments(students), 66), heuristic, 5)
    assert timetable == Construction(students, 66, 5).build(heuristic)


def test_forecast_picks_a_slot_of_least_expected_penalty(rng):
    students = random_students(rng, 20, 60)
    heuristic = "while firstExam(allExams(t))~=0 do firstSlot(leastForecast(allSlots(t))) end"
    timetable, _ = built(Instance.of(enrolments(students), 16), heuristic, 0)
    replay = Construction(students, 16, 0)
    assert len(timetable) == 20
    for replay.exam, slot in timetable.items():
        replay.pending.remove(replay.exam)
        assert replay.forecast(slot) < min(map(replay.forecast, replay.open(replay.exam))) + 1.01
        replay.timetable[replay.exam] = slot


@pytest.mark.parametrize(
    "text",
    [
        "",
        "firstExam(allExams(t))",
        PLAIN + " " + PLAIN,
        PLAIN.replace("allExams", "allSlots"),
        PLAIN.replace("leastCost", "leastSlot"),
        PLAIN.replace("~=0", "~=1"),
        PLAIN.replace("allExams(t)", "pr20(t) and allExams(t)"),
        PLAIN.replace("allExams(t)", "allExams(t) or allExams(t)"),
        PLAIN.replace("allExams(t)", "roughly(allExams(t), 0.1)"),
        PLAIN.replace("allExams(t)", "chance(mid(t)) and allExams(t) or allExams(t)"),
        PLAIN.replace("maxConflict", "maxConflicts"),
        "while firstExam(allExams(t))~=0 do end",
    ],
)
def test_what_is_no_heuristic_is_refused(text):
    with pytest.raises(FitnessError) as error:
        construct(generate_instance(10), text)
    assert error.value.phenotype == text


def objective_of(**settings):
    return Timetabling(**settings).prepare(grammar("original"), np.random.default_rng(0))


def test_fitness_is_formula_two(rng):
    students = random_students(rng, 20, 80)
    instance = Instance.of(enrolments(students), 5)
    timetable = Construction(students, 5, 0).build(PLAIN)
    assert len(timetable) < 20
    expected = check(students, timetable, 5, complete=False) + 1000 * (20 - len(timetable))
    fitness = objective_of(instance=instance, alpha=1000).evaluate(Phenotypes([PLAIN]), 0)
    assert fitness.tolist() == [expected]


def test_only_the_first_of_three_builds_is_fixed():
    instance = generate_instance(30)
    first = objective_of(instance=instance, builds=1, alpha=0).evaluate(Phenotypes([RANDOM] * 2), 7)
    means = objective_of(instance=instance, alpha=0).evaluate(Phenotypes([RANDOM] * 2), 7)
    fresh = CompiledInstance(instance).build(Phenotypes([RANDOM]), 0, [22, 23, 25, 26]).penalties
    assert first[0] == first[1]
    assert means.tolist() == ((first + fresh.reshape(2, 2).sum(axis=1)) / 3).tolist()
    assert means[0] != means[1]


def test_by_default_an_incomplete_build_outranks_no_complete_one():
    # A path, which two slots hold only at a penalty of 16 for each of its many students.
    pairs = [("a", "c"), ("c", "d"), ("d", "b")]
    instance = Instance.of(enrolments([set(pair) for pair in pairs] * 9000), 2)
    naive = "while firstExam(allExams(t))~=0 do firstSlot(allSlots(t)) end"
    heuristics = Phenotypes([naive, PLAIN])
    incomplete, complete = objective_of(instance=instance).evaluate(heuristics, 0)
    assert incomplete > 3 * complete == 3 * 16 * 27000
    incomplete, complete = objective_of(instance=instance, alpha=1e5).evaluate(heuristics, 0)
    assert incomplete < complete


@pytest.mark.parametrize("method", ["gphh", "ge"])
def test_runs_repeat_on_any_threads_and_keep_the_best_timetable(method, rng):
    students = random_students(rng, 60, 150)
    problem = Timetabling(instance=Instance.of(enrolments(students), 16))
    one, three = (
        derivo.evolve(problem, method=method, population=40, generations=5, seed=1, threads=threads)
        for threads in (1, 3)
    )
    assert (one.history, one.details) == (three.history, three.details)
    penalty = check(students, one.details["best_timetable"], 16)
    assert penalty == one.details["best_penalty"] <= one.best.fitness


def test_a_resumed_run_has_the_same_best_timetable():
    setup = derivo.Setup.of(
        Timetabling(instance=generate_instance(40)), method="gphh", generations=4
    )
    whole = derivo.Run(setup, 3)
    for _ in range(3):
        whole.step()
    resumed = derivo.Run(whole.setup, whole.seed, checkpoint=whole.checkpoint())
    assert resumed.finish().details == whole.finish().details


def test_training_on_several_instances_and_applying_to_another(rng):
    training = [generate_instance(30, seed=1), generate_instance(50, seed=2)]
    each = [objective_of(instance=one).evaluate(Phenotypes([PLAIN]), 0)[0] for one in training]
    both = objective_of(instance=training).evaluate(Phenotypes([PLAIN]), 0)[0]
    assert both == pytest.approx((each[0] / 450 + each[1] / 750) / 2)
    result = derivo.evolve(Timetabling(instance=training), method="gphh", generations=3, seed=1)
    assert [len(one["best_timetable"]) for one in result.details["instances"]] == [30, 50]
    students = random_students(rng, 30, 50)
    applied = construct(Instance.of(enrolments(students), 20), result.best.phenotype)
    assert check(students, applied.by_name(), 20) == applied.penalty


def test_settings_are_checked(tmp_path):
    (path := tmp_path / "a.stu").write_text("1 2\n")
    with pytest.raises(SettingError, match="slots is missing"):
        Timetabling(instance=path)
    with pytest.raises(SettingError, match="one for each of 2"):
        Timetabling(instance=[path, path], slots=[3, 4, 5])
    assert [one.slots for one in Timetabling(instance=[path] * 2, slots=[3, 4]).instances] == [3, 4]


def test_the_problem_draws_and_pickles():
    figure, problem = Figure(), Timetabling()
    problem.draw(PLAIN, figure)
    assert len(figure.axes) == 2
    assert pickle.loads(pickle.dumps(problem)) == problem
