"""Checks dated, roomed timetables in plain Python. It shares no code with the plugin."""

from collections import Counter, defaultdict
from itertools import combinations
from types import SimpleNamespace


def read_exam_file(path):
    sections = []
    for line in filter(str.strip, path.read_text().splitlines()):
        if line.startswith("["):
            sections.append([])
        else:
            sections[-1].append([field.strip() for field in line.split(",") if field.strip()])
    exams, periods, rooms, ties, alone, weights = sections
    weights = {key: list(map(int, values)) for key, *values in weights}
    students = [set(row[1:]) for row in exams]
    ties = [(int(a), rule, int(b)) for a, rule, b in ties]
    return SimpleNamespace(
        students=students,
        minutes=[int(row[0]) for row in exams],
        periods=[(day, int(minutes), int(penalty)) for day, _, minutes, penalty in periods],
        rooms=[(int(seats), int(penalty), False) for seats, penalty in rooms],
        ties=[(a, r, b) for a, r, b in ties if r[:4] != "EXAM" or not students[a] & students[b]],
        alone={int(exam) for exam, _ in alone},
        barred=set(),
        closed=set(),
        forbidden=set(),
        places=range(len(periods)),
        weights=weights | {"THREEINADAY": [0], "SPLIT": [0]},
    )


def read_sln_file(text, problem):
    """For each exam, its period and its students in each room."""
    rows = [map(int, line.split(",")) for line in text.splitlines() if line.strip()]
    return [(slot, {room: len(problem.students[at])}) for at, (slot, room) in enumerate(rows)]


def assess(problem, timetable):
    """The kinds of fault that it has, and the parts of its penalty."""
    faults, parts, weights = set(), Counter(), problem.weights
    slots = [slot for slot, _ in timetable]
    diaries, halls = defaultdict(list), defaultdict(list)
    for exam, (slot, rooms) in enumerate(timetable):
        for student in problem.students[exam]:
            diaries[student].append(slot)
        for room, students in rooms.items():
            halls[slot, room].append((exam, students))
            if (exam, room) in problem.forbidden:
                faults.add("broken")
            parts["room"] += problem.rooms[room][1]
        parts["split"] += weights["SPLIT"][0] * (len(rooms) - 1)
        parts["period"] += problem.periods[slot][2]
        if problem.minutes[exam] > problem.periods[slot][1] or (exam, slot) in problem.barred:
            faults.add("misplaced")
        if sum(rooms.values()) != len(problem.students[exam]):
            faults.add("unseated")
    for diary in diaries.values():
        for early, late in combinations(sorted(diary), 2):
            if early == late:
                faults.add("clashes")
                continue
            parts["spread"] += (
                problem.places[late] - problem.places[early] <= weights["PERIODSPREAD"][0]
            )
            if problem.periods[early][0] == problem.periods[late][0]:
                part = "two_in_a_row" if late == early + 1 else "two_in_a_day"
                parts[part] += weights[part.replace("_", "").upper()][0]
        for three in combinations(diary, 3) if weights["THREEINADAY"][0] else ():
            if len({problem.periods[slot][0] for slot in three}) == 1:
                parts["three_in_a_day"] += weights["THREEINADAY"][0]
    for (slot, room), there in halls.items():
        exams, (seats, _, exclusive) = {exam for exam, _ in there}, problem.rooms[room]
        lengths = {problem.minutes[exam] for exam in exams}
        parts["mixed_durations"] += weights["NONMIXEDDURATIONS"][0] * (len(lengths) - 1)
        unshared = exclusive or exams & problem.alone
        if sum(students for _, students in there) > seats or (unshared and len(exams) > 1):
            faults.add("crowded")
        if (slot, room) in problem.closed:
            faults.add("crowded")
    large, last, weight = weights["FRONTLOAD"]
    for exam in sorted(range(len(slots)), key=lambda exam: -len(problem.students[exam]))[:large]:
        parts["front_load"] += weight * (slots[exam] >= len(problem.periods) - last)
    for one, rule, other in problem.ties:
        gap = slots[one] - slots[other]
        if not {"AFTER": gap > 0, "EXCLUSION": gap != 0, "EXAM_COINCIDENCE": gap == 0}[rule]:
            faults.add("broken")
    return faults, +parts
