"""The scorer and the search, on instances with every kind of rule, against the plain checker."""

import csv
import json
from datetime import datetime
from types import SimpleNamespace

import attrs
import numpy as np
import pytest

import derivo
from derivo import FitnessError
from derivo_plugins.timetabling import (
    Calendar,
    Instance,
    Room,
    Sitting,
    Timetable,
    TimetableSearch,
    generate_instance,
    improvement,
    read_instance,
    repair,
    solve,
    write_itc,
)
from derivo_plugins.timetabling.model import CompiledModel
from derivo_plugins.timetabling.rules import ExamRule
from derivo_plugins.toolkit.parsing import parse
from timetabling.checker import assess, read_exam_file, read_sln_file
from timetabling.reference import enrolments, random_students

EXAMS, SLOTS = 30, 15
MOVES = [
    *(f"{move}(anywhere(anySitting(t)))" for move in ("singles", "chains", "swaps", "sittings")),
    *(f"{move}(anyExam(t))" for move in ("rooms", "repack", "rebuild", "eject")),
    "swaps(vacant(costlyExam(t)))",
    "chains(nearby(largeExam(t)))",
]


def office(rng):
    """As the plugin has it, and as the checker does."""
    students = random_students(rng, EXAMS, 60, most=3)
    students += [{"e010"}] * 25
    instance = Instance.of(enrolments(students), SLOTS)
    sitters = [{at for at, own in enumerate(students) if name in own} for name in instance.names]
    partner = next(exam for exam in range(11, EXAMS) if not sitters[exam] & sitters[0])
    periods = [(slot // 3, 120 if slot % 3 == 2 else 180, slot % 4) for slot in range(SLOTS)]
    problem = SimpleNamespace(
        students=sitters,
        minutes=rng.choice([60, 120, 180], EXAMS).tolist(),
        periods=periods,
        rooms=[(16, 0, False), (12, 3, False), (8, 0, True), (6, 7, False)],
        ties=[(0, "EXAM_COINCIDENCE", partner), (1, "EXCLUSION", 2), (4, "AFTER", 3)],
        alone={5},
        barred={(6, slot) for slot in range(5)},
        closed={(3, 0), (4, 0), (7, 2)},
        forbidden={(2, 0), (2, 3), (4, 0), (10, 2)},
        places=[*range(9), *range(12, 18)],  # the fourth day is free
        weights={"TWOINAROW": [30], "TWOINADAY": [20], "THREEINADAY": [9], "PERIODSPREAD": [5]}
        | {"NONMIXEDDURATIONS": [10], "FRONTLOAD": [3, 3, 20], "SPLIT": [20]},
    )
    rules = [("together", 0, [partner]), ("apart", 1, [2]), ("before", 3, [4]), ("alone", 5, [])]
    rules += [("bar", 6, range(5)), ("in", 2, [1, 2]), ("not in", 4, [0]), ("not in", 10, [2])]
    sittings = (
        Sitting(datetime(2027, 6, 1 + day + (day > 2), 8 + 4 * (slot % 3)), minutes, penalty)
        for slot, (day, minutes, penalty) in enumerate(periods)
    )
    instance = attrs.evolve(
        instance.with_calendar(Calendar(sittings)).with_weights(three_in_a_day=9),
        durations=np.array(problem.minutes),
        rooms=tuple(
            Room(f"r{at}", *room, [slot for slot, shut in problem.closed if shut == at])
            for at, room in enumerate(problem.rooms)
        ),
        rules=tuple(ExamRule(kind, (exam,), tuple(rest), kind) for kind, exam, rest in rules),
    )
    return instance, problem


def plainly(timetable):
    rooms = [{} for _ in timetable.slots]
    for exam, room, students in timetable.seating.tolist():
        rooms[exam][room] = students
    return list(zip(timetable.slots.tolist(), rooms, strict=True))


def verdict(summary):
    faults = {kind for kind in Timetable.FAULTS if summary[kind]}
    return faults, {name: part for name, part in summary["parts"].items() if part}


def test_score_gives_every_published_part(cli, shared):
    data = shared / "data" / "itc2007"
    rows = list(csv.DictReader((data / "solutions" / "penalties.csv").read_text().splitlines()))
    assert len(rows) == 8
    for row in rows:
        number, parts = row.pop("set"), {name: int(part) for name, part in row.items()}
        files = data / f"exam_comp_set{number}.exam", data / f"solutions/set{number}.leite2018.sln"
        score = json.loads(cli("timetable", "score", *files, "--json").stdout)
        assert (score["valid"], score["penalty"]) == (True, parts.pop("penalty"))
        assert parts.items() <= score["parts"].items()


@pytest.mark.parametrize("number", [3, 4, 6])
def test_competition_files_are_solved_and_written(number, cli, shared, tmp_path):
    path, out = shared / f"data/itc2007/exam_comp_set{number}.exam", tmp_path / "a.sln"
    write_itc(read_instance(path), copy := tmp_path / "copy.exam")
    options = ("--steps", 100_000, "--seed", 1, "--jobs", 1, "--out", out, "--json")
    solved, problem = (
        json.loads(cli("timetable", "solve", copy, *options).stdout),
        read_exam_file(path),
    )
    assert assess(problem, read_sln_file(out.read_text(), problem)) == verdict(solved)
    assert solved["valid"]


@pytest.mark.parametrize("move", MOVES)
def test_each_move_keeps_every_rule_and_its_own_account(move, rng):
    instance, problem = office(rng)
    first = solve(instance, steps=10**6, seed=1, improve=False)
    model, seen = CompiledModel(instance), set()
    layout = model.layout_of(first)
    for heat in (1000, 20, 0.1):
        heuristic = improvement.compiled(f"while metropolis(steady({heat})) do {move} end")
        layout = model.improve(layout, heuristic, 1500, 1)
        faults, parts = assess(problem, plainly(timetable := model.timetable(layout)))
        assert (faults, parts.total()) == (set(), layout.penalty)
        assert verdict(timetable.summary()) == (faults, parts)
        seen.add(str(plainly(timetable)))
    assert seen != {str(plainly(first))}


def test_the_scorer_agrees_on_broken_timetables(rng):
    instance, problem = office(rng)
    good, kinds = solve(instance, steps=2000, seed=1), set()
    for _ in range(150):
        slots, seating = good.slots.copy(), good.seating.copy()
        slots[rng.integers(8)] = rng.integers(SLOTS)
        row = rng.integers(len(seating))
        if (seating[:, 0] == seating[row, 0]).sum() == 1:
            seating[row, 1] = rng.integers(4)
        seating[row, 2] += rng.random() < 0.1
        broken = Timetable(instance, slots, seating)
        faults, parts = assess(problem, plainly(broken))
        assert verdict(broken.summary()) == (faults, parts)
        assert broken.valid == (not faults) == (not list(broken.faults()))
        kinds |= faults
    assert kinds == {"clashes", "misplaced", "unseated", "crowded", "broken"}


def test_a_repair_moves_one_exam_where_one_is_enough(rng):
    instance, problem = office(rng)
    good = solve(instance, steps=5000, seed=1)
    slot = int(good.slots[7])
    barred = instance.with_rules(barred={"e007": slot})
    mended, moves = repair(Timetable(barred, good.slots, good.seating), steps=100_000, seed=1)
    problem.barred.add((7, slot))
    assert not assess(problem, plainly(mended))[0]
    assert [move.exam for move in moves] == ["e007"]
    alternatives = []
    for other in range(SLOTS):
        for room in range(4):
            trial = plainly(good)
            trial[7] = other, {room: len(problem.students[7])}
            faults, parts = assess(problem, trial)
            alternatives += [] if faults else [parts.total()]
    assert mended.penalty == min(alternatives)


def test_any_sentence_of_the_grammar_gives_a_solution(rng):
    instance, problem = office(rng)
    model = CompiledModel(instance)
    start = model.layout_of(solve(instance, steps=10**6, seed=1, improve=False))
    for text in improvement.grammar().sample(40, seed=1):
        layout = model.improve(start, improvement.compiled(text), 300, 1)
        faults, parts = assess(problem, plainly(model.timetable(layout)))
        assert (faults, parts.total()) == (set(), layout.penalty), text


@pytest.mark.parametrize("text", [improvement.ANNEALER, improvement.EVOLVED])
def test_the_defaults_are_sentences(text):
    assert parse(improvement.grammar(), text).phenotype == text


@pytest.mark.parametrize(
    ("heat", "progress", "expected"),
    [
        ("steady(2)", 0.5, lambda hot, cold: 2 * cold),
        ("cooling(3, 2)", 0, lambda hot, cold: 3 * hot),
        ("cooling(3, 2)", 0.5, lambda hot, cold: (6 * hot * cold) ** 0.5),
        ("fade(steady(2), 0.2)", 0.7, lambda hot, cold: 2 * cold),
        ("fade(steady(2), 0.2)", 0.95, lambda hot, cold: cold / 2),
        ("cycles(cooling(3, 2), 2)", 0.5, lambda hot, cold: 3 * hot),
        ("before(0.4) and steady(1) or reheat(steady(2), 5)", 0.5, lambda hot, cold: 10 * cold),
    ],
)
def test_temperatures(heat, progress, expected):
    instance = Instance.of([(student, exam) for student in range(100) for exam in "ab"], 6)
    model = CompiledModel(instance)
    heuristic = improvement.compiled(f"while threshold({heat}) do rooms(anyExam(t)) end")
    start = model.layout_of(Timetable(instance, [0, 1]))
    mean = 2 * (5 * 16 + 4 * 8 + 3 * 4 + 2 * 2 + 1) / 36
    outcome = model.improve(start, heuristic, 1, 0, (progress, progress))
    assert outcome.temperature == pytest.approx(expected(100 * mean / 2, 8))


@pytest.mark.parametrize(
    "text", ["while steady(1) do rooms(anyExam(t)) end", "while threshold(steady(1)) do 3 end", ""]
)
def test_what_is_no_heuristic_is_refused(text):
    with pytest.raises(FitnessError):
        improvement.compiled(text)


@pytest.mark.parametrize("method", ["gphh", "ge"])
def test_an_evolved_heuristic_serves_another_instance(method):
    problem = TimetableSearch(instance=[generate_instance(30, 12, s) for s in (1, 2)], steps=500)
    result = derivo.evolve(problem, method=method, population=12, generations=2, seed=1, threads=1)
    unseen = generate_instance(40, 12, 3)
    improved = solve(unseen, heuristic=result.best.phenotype, steps=5000, seed=1)
    assert improved.penalty < solve(unseen, improve=False, seed=1).penalty
