from itertools import combinations, count, product

import numpy as np
import pytest

from derivo import SettingError
from derivo_plugins.timetabling import (
    Instance,
    Plan,
    Solver,
    Timetable,
    Unsolved,
    generate_instance,
    read_instance,
    solve,
)
from derivo_plugins.timetabling.demo import generate_enrolments
from derivo_plugins.timetabling.improvement import compiled
from derivo_plugins.timetabling.model import CompiledModel
from derivo_plugins.timetabling.obstacles import find_clique, find_obstacle
from timetabling.reference import check, enrolments, penalty_of, random_students, toronto_students


def steady(temperature):
    """Its unit, the median weight, is 8 with five slots."""
    move = "chains(anywhere(anySitting(t)))"
    return compiled(f"while metropolis(steady({temperature / 8})) do {move} end")


def solutions(students, slots):
    """Every clash-free timetable, with its penalty."""
    names = sorted(set().union(*students))
    for choice in product(range(slots), repeat=len(names)):
        timetable = dict(zip(names, choice, strict=True))
        if all(len({timetable[exam] for exam in exams}) == len(exams) for exams in students):
            yield choice, penalty_of(students, timetable)


@pytest.mark.parametrize(("exams", "slots"), [(2, 2), (25, 13), (70, 14), (300, 30), (150, 70)])
@pytest.mark.parametrize("restricted", [False, True])
def test_annealing_keeps_every_rule_and_its_own_account(exams, slots, restricted, rng):
    students = random_students(rng, exams, 2 * exams)
    instance, rules = Instance.of(enrolments(students), slots), {}
    if restricted:
        seats = int(1.25 * instance.sizes.sum() / slots + instance.sizes.max() / 2)
        rules = {"seats": [seats] * slots, "pinned": {"e000": [1]}, "barred": {"e001": [1]}}
        instance = instance.with_seats(seats).with_rules(rules["pinned"], rules["barred"])
    model = CompiledModel(instance)
    start = model.layout_of(solve(instance, steps=0, seed=1))
    for temperature in (1000, 10, 0.1):
        outcome = model.improve(start, steady(temperature), 3000, 1)
        assert (
            check(students, model.timetable(outcome).by_name(), slots, **rules) == outcome.penalty
        )
        assert exams == 2 or (outcome.slots != start.slots).any()
        start = outcome


def test_annealing_samples_the_boltzmann_distribution():
    students = [{"a", "b"}, {"b", "c"}, {"b", "c"}, {"c", "d"}, {"a", "c"}]
    instance, temperature = Instance.of(enrolments(students), 5), 12
    penalties = np.array([penalty for _, penalty in solutions(students, 5)])
    weights = np.exp(-penalties / temperature)
    model, heuristic, seen = CompiledModel(instance), steady(temperature), []
    layout = model.layout_of(solve(instance, steps=0))
    for seed in range(3000):
        layout = model.improve(layout, heuristic, 1, seed)
        seen.append(layout.penalty)
    assert np.mean(seen) == pytest.approx(np.average(penalties, weights=weights), abs=0.8)
    mean = model.improve(layout, heuristic, 20_000, 0).mean_penalty
    assert mean == pytest.approx(np.average(penalties, weights=weights), abs=0.8)
    assert np.mean(seen) < penalties.mean() - 5


def test_small_instances_are_solved_to_optimality(rng):
    for _ in range(4):
        students = random_students(rng, 5, 9, most=3)
        best = solve(Instance.of(enrolments(students), 6), steps=20_000, seed=1)
        assert check(students, best.by_name(), 6) == min(p for _, p in solutions(students, 6))


def test_steps_repeat_exactly_on_any_threads():
    instance, plan = generate_instance(14, 8), {"steps": 100_000}
    one, three = (solve(instance, seed=4, jobs=jobs, **plan) for jobs in (1, 3))
    assert one.by_name() == three.by_name()


def test_seconds_are_spent_and_not_overspent():
    ticks = count(step=1e-4)
    solver = Solver(generate_instance(), Plan(seconds=0.03, jobs=2, clock=lambda: next(ticks)))
    costs = []
    solver.run(lambda solver: costs.append(solver.best.cost))
    assert 0.03 <= next(ticks) <= 0.0305
    assert costs[-1] < 0.95 * costs[0]


@pytest.mark.parametrize(
    ("name", "slots", "bound"),
    [("hec-s-92", 18, 10.7), ("lse-f-91", 18, 10.7), ("yor-f-83", 21, 37)],
)
def test_a_start_full_of_clashes_is_repaired_and_improved(name, slots, bound, shared):
    path = shared / "data" / "toronto" / f"{name}.stu"
    instance, students = read_instance(path, slots), toronto_students(path)
    start = Timetable(instance, np.zeros(instance.exams, int))
    best = solve(instance, start=start, steps=300_000, seed=1)
    assert check(students, best.by_name(), slots) == best.penalty < bound * len(students)


def test_a_good_start_is_never_made_worse():
    instance = generate_instance(40)
    good = solve(instance, steps=100_000, seed=1)
    assert solve(instance, start=good, steps=100, seed=1).penalty <= good.penalty


def test_repair_packs_tight_seats(rng):
    students = random_students(rng, 100, 120)
    instance = Instance.of(enrolments(students), 12)
    seats = -(-int(instance.sizes.sum()) // 12)
    start = Timetable(instance, np.zeros(100, int))
    best = solve(instance.with_seats(seats), start=start, steps=50_000, seed=1)
    assert check(students, best.by_name(), 12, [seats] * 12) == best.penalty


@pytest.mark.slow
def test_ten_thousand_exams():
    pairs, students = generate_enrolments(10_000, 72, 0), {}
    for student, exam in pairs:
        students.setdefault(student, set()).add(exam)
    best = solve(Instance.of(pairs, 72), steps=12_000, seed=1)
    assert check(students.values(), best.by_name(), 72) == best.penalty


def test_cliques_agree_with_brute_force(rng):
    for _ in range(25):
        students = random_students(rng, 11, int(rng.integers(5, 45)), most=3)
        instance = Instance.of(enrolments(students), 3)
        edges = {pair for exams in students for pair in combinations(sorted(exams), 2)}

        def conflicting(exams, edges=edges):
            return set(combinations(sorted(exams), 2)) <= edges

        for size in range(2, 8):
            found = find_clique(instance.shared, size)
            assert bool(found) == any(map(conflicting, combinations(instance.names, size)))
            if found:
                assert len(set(found)) == size
                assert conflicting(instance.names[exam] for exam in found)


TRIO = Instance.of(enrolments([{"a", "b"}, {"a"}, {"a"}, {"c"}, {"c"}]), 2)


@pytest.mark.parametrize(
    ("instance", "reason", "exams"),
    [
        (Instance.of(enrolments([{"a", "b", "c"}, {"d"}]), 2), "more than 2 slots", "abc"),
        (TRIO.with_seats(2), "more than 2 seats", "a"),
        (TRIO.with_seats([3, 2]), "need 6 seats", ""),
        (TRIO.with_rules({"b": 0}, {"b": 0}), "leave no slot", "b"),
        (TRIO.with_rules({"a": 1, "b": 1}), "both take slot 1", "ab"),
        (TRIO.with_rules({"a": 1, "c": 1}).with_seats(4), "slot 1 has 4 seats", "ac"),
    ],
)
def test_impossible_instances_are_proved_so(instance, reason, exams):
    with pytest.raises(Unsolved, match=reason) as failure:
        solve(instance, steps=10**12)
    assert failure.value.obstacle.exams == tuple(exams)
    assert len(failure.value.timetable.unplaced) == 1


def test_failure_without_a_proof_claims_none():
    pentagon = [{f"e{corner}", f"e{(corner + 1) % 5}"} for corner in range(5)]
    with pytest.raises(Unsolved, match="may find one") as failure:
        solve(Instance.of(enrolments(pentagon), 2), steps=30_000)
    assert len(failure.value.timetable.by_name()) == 4
    check(pentagon, failure.value.timetable.by_name(), 2, complete=False)
    assert find_obstacle(TRIO) is None


def test_one_slot_and_no_conflicts():
    assert solve(Instance.of([(1, "a"), (2, "b")], 1), steps=10**12).by_name() == {"a": 0, "b": 0}


@pytest.mark.parametrize(
    "plan", [{"seconds": 1, "steps": 1}, {"seconds": float("nan")}, {"jobs": 0}]
)
def test_plans_are_checked(plan):
    with pytest.raises(SettingError):
        solve(TRIO, **plan)
