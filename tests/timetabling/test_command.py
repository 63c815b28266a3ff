import csv
import json
from pathlib import Path

import openpyxl
import pytest

from derivo import LimitError
from derivo_plugins.timetabling import Instance, read_instance
from derivo_plugins.timetabling.annealing import Annealing
from timetabling.reference import check, penalty_of, random_students

QUICK = ("--steps", 3000, "--seed", 1)
EXPORT = "student,exam\nann,Maths\nann,Art\nbob,Maths\nbob,007\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(name, text):
    Path(name).write_text(text, encoding="utf-8", newline="")
    return name


def toronto(students):
    lines = (" ".join(exam[1:] for exam in sorted(exams)) for exams in students)
    return written("u.stu", "\n".join(lines)), [{exam[1:] for exam in exams} for exams in students]


def read_sol(name):
    return {exam: int(slot) for exam, slot in map(str.split, Path(name).read_text().splitlines())}


def test_score_gives_the_published_penalties(cli, shared):
    data = shared / "data" / "toronto"
    rows = list(csv.DictReader((data / "solutions" / "costs.csv").read_text().splitlines()))
    assert len(rows) == 13
    for row in rows:
        files = (data / f"{row['instance']}.stu", data / "solutions" / row["file"])
        result = cli("timetable", "score", *files, "--json")
        score = json.loads(result.stdout)
        assert (result.exit_code, score["clashes"], score["unplaced"]) == (0, 0, 0)
        assert score["penalty"] == int(row["total_penalty"])
        assert score["cost"] == pytest.approx(float(row["cost"]), abs=1e-6)


def test_solve_with_seats_rules_and_a_picture(cli, rng):
    file, students = toronto(random_students(rng, 40, 60))
    rules = written("rules.csv", "Exam;Rule;Slot\n1;Pin;3\n001;pin;4\n2;bar;0\n")
    options = ("--slots", 12, "--seats", 25, "--rules", rules, "--json")
    result = cli(
        "timetable", "solve", file, *QUICK, *options, "--out", "a.sol", "--picture", "a.svg"
    )
    penalty = check(students, read_sol("a.sol"), 12, [25] * 12, {"001": [3, 4]}, {"002": [0]})
    solved = json.loads(result.stdout)
    assert (result.exit_code, solved["penalty"]) == (0, penalty)
    assert solved["cost"] == penalty / len(students)
    scored = json.loads(cli("timetable", "score", file, "a.sol", *options).stdout)
    assert scored.pop("faults") == []
    assert scored.items() <= solved.items()
    assert "<svg" in Path("a.svg").read_text()


def test_score_names_every_fault(cli):
    file = written("u.stu", "1 2 3\n1 2\n4\n")
    rules = written("rules.csv", "exam,rule,slot\n3,bar,2\n")
    arguments = (file, written("t.sol", "1 0\n2 0\n3 2\n"), "--seats", 3, "--rules", rules)
    result = cli("timetable", "score", *arguments, "--json")
    faults = dict.fromkeys(["clashes", "unplaced", "misplaced", "overfull"], 1)
    expected = {"valid": False, "penalty": 16, "cost": 16 / 3, **faults}
    assert expected.items() <= json.loads(result.stdout).items()
    result = cli("timetable", "score", *arguments)
    assert result.exit_code == 1
    for words in ("1 and 2", "4 has no slot", "3 may not take", "needs 4 seats", "Not a solution"):
        assert words in result.stdout


def test_failure_leaves_an_earlier_solution_alone(cli):
    file, out = written("u.stu", "1 2\n2 3\n1 3\n4\n"), written("a.sol", "earlier")
    result = cli("timetable", "solve", file, "--slots", 2, "--out", out, "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["unplaced"], report["clashes"]) == (1, 1, 0)
    assert report["proof"]["exams"] == ["1", "2", "3"]
    assert f"left over: {report['left_over'][0]}" in result.stderr
    assert Path(out).read_text() == "earlier"
    assert len(read_sol("a.partial.sol")) == 3
    assert cli("timetable", "solve", file, "--slots", 2).stdout == ""


def test_ctrl_c_writes_the_best_so_far_but_not_over_a_better(cli, rng, monkeypatch):
    file, students = toronto(random_students(rng, 40, 80))
    solve = "timetable", "solve", file, "--slots", 14, "--seed", 1
    cli(*solve, "--steps", 100_000, "--out", "good.sol")
    good = Path("good.sol").read_text()
    advance, met = Annealing.advance, []

    def interrupted(*arguments):
        if len(met) == 3:
            raise KeyboardInterrupt
        met.append(advance(*arguments))
        return met[-1]

    monkeypatch.setattr(Annealing, "advance", interrupted)
    result = cli(*solve, "--steps", 10**5, "--out", "a.sol")
    assert result.exit_code == 130
    assert check(students, read_sol("a.sol"), 14) <= min(each.penalty for each in met)
    cli(*solve, "--steps", 10**5, "--out", "good.sol")
    assert Path("good.sol").read_text() == good
    assert check(students, read_sol("good.interrupted.sol"), 14) > 0


def test_a_saved_construction_heuristic_is_used(cli, rng):
    written("h.lua", "while firstExam(leastSlot(allExams(t)))~=0 do firstSlot(allSlots(t)) end\n")
    file, students = toronto(random_students(rng, 30, 40))
    result = cli(
        "timetable", "solve", file, "--slots", 20, *QUICK, "--heuristic", "h.lua", "--json"
    )
    report = json.loads(result.stdout)
    assert report["heuristic"] == Path("h.lua").read_text().strip()
    assert check(students, report["timetable"], 20) == report["penalty"]


@pytest.mark.parametrize("out", ["a.csv", "a.sol"])
def test_any_names_come_back_and_stay_text(cli, out):
    names = ["=1+1", "@SUM(A1)", "-x", "a;=b", 'Law, "Part" 2', "Čeština", "007", "NA", "$x^$"]
    with Path("e.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("student", "exam"), *(("ann", name) for name in names)])
    solving = ("--slots", 12, *QUICK, "--out", out, "--json", "--picture", "a.svg")
    solved = json.loads(cli("timetable", "solve", "e.csv", *solving).stdout)
    assert solved["penalty"] == penalty_of([set(names)], solved["timetable"]) > 0
    scored = json.loads(cli("timetable", "score", "e.csv", out, "--json").stdout)
    assert scored.pop("faults") == []
    assert scored.items() <= solved.items()
    if out == "a.csv":
        cells = [row[0] for row in csv.reader(Path(out).read_text("utf-8-sig").splitlines())]
        assert {"'=1+1", "'@SUM(A1)", "'-x", "Čeština"} <= set(cells)


def assert_is_the_export(instance):
    assert (instance.names, instance.students) == (("007", "Art", "Maths"), 2)
    assert instance.shared.toarray().tolist() == [[0, 0, 1], [0, 0, 1], [1, 1, 0]]
    assert instance.sizes.tolist() == [1, 1, 2]


@pytest.mark.parametrize(
    "text",
    [
        EXPORT,
        EXPORT + "ann,Art\nANN , maths\n\n,\n",
        "\ufeffSummer exams\r\n\r\n" + EXPORT.replace(",", ";").replace("\n", "\r\n"),
        "Module Code\tStudent name\tStudent ID\tExam date\nMaths\tLi\t1\tx\nArt\tLi\t1\t\n"
        "Maths\tLi\t2\tx\n007\tLi\t2\tx\n",
        EXPORT.replace("student", "Who"),
    ],
)
def test_exports_as_people_save_them(text):
    assert_is_the_export(read_instance(written("e.csv", text), 3))


def test_an_accent_typed_in_two_ways_is_one_exam():
    file = written("e.csv", "student,exam\nann,\u010cesky\nbob,C\u030cesky\n")
    assert read_instance(file, 3).sizes.tolist() == [2]


def test_workbooks_and_named_columns():
    book = openpyxl.Workbook()
    for row in [["Title"], [], ["A", "B"], [1, "Maths"], [1, "Art"], [2, "Maths"], ["2", "007"]]:
        book.active.append(row)
    book.save("e.xlsx")
    assert_is_the_export(read_instance("e.xlsx", 3, student_column="a", exam_column="B"))


def test_toronto_files_with_and_without_courses():
    file = written("u.stu", "0001 0003 0001 \r\n\r\n3\t1\r\n")
    alone = read_instance(file, 2)
    assert (alone.names, alone.students, alone.pairs[2].tolist()) == (("0001", "0003"), 2, [2])
    written("u.crs", "0001 2\n0002 0\n0003 2\n")
    assert read_instance(file, 2).sizes.tolist() == [2, 0, 2]


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({"u.stu": "1 2\n\n3 x4\n"}, "solve u.stu", "u.stu, line 3: 'x4'"),
        ({"u.stu": "\n"}, "solve u.stu", "no enrolments"),
        ({"u.stu": "1 2\n", "u.crs": "1 1\n"}, "solve u.stu", "line 1: the exam 2 is not in"),
        ({"u.stu": "1\n", "u.crs": "1 5\n"}, "solve u.stu", "has 5 students, but 1"),
        ({"u.stu": "1\n", "u.crs": "1\n"}, "solve u.stu", "u.crs, line 1"),
        ({"u.crs": "1 1\n"}, "solve u.crs", "Give the .stu"),
        ({"e.csv": EXPORT + "cy,\ncy,Art\n"}, "solve e.csv", "row 6: the column 'exam' is empty"),
        ({"e.csv": "ann,Maths\nbob,Art\n"}, "solve e.csv", "which column holds the student"),
        ({"e.csv": "student,course,module\na,b,c\n"}, "solve e.csv", "--exam-column"),
        ({}, "solve e.csv --out e.csv", "would overwrite"),
        ({}, "solve e.csv --out a.doc", "must end in"),
        ({}, "solve e.csv --out nowhere/a.csv", "folder is missing"),
        ({}, "solve e.csv --seats 5,5", "one for each of 4"),
        ({}, "solve e.csv --seats many", "whole number"),
        ({}, "solve e.csv --seconds 1 --steps 1", "not both"),
        ({"h.lua": "print(1)"}, "solve e.csv --heuristic h.lua", "'print' is not a name"),
        ({"r.csv": "exam,rule,slot\nArt,try,1\n"}, "solve e.csv --rules r.csv", "the rule 'try'"),
        ({"r.csv": "exam,rule,slot\nArt,pin,4\n"}, "solve e.csv --rules r.csv", "from 0 to 3"),
        ({"t.sol": "Art 1\nMath 2\n"}, "score e.csv t.sol", "line 2: there is no exam 'Math'"),
        ({"t.sol": "Art 1\nart 2\n"}, "score e.csv t.sol", "another slot"),
        ({"t.sol": "Art 1.5\n"}, "score e.csv t.sol", "not a whole number"),
        ({"t.csv": "exam,students\nArt,1\n"}, "score e.csv t.csv", "holds the slot"),
        ({"t.sol": "Art\n"}, "score e.csv t.sol", "expected an exam and its slot"),
    ],
)
def test_bad_input_is_named(files, arguments, message, cli):
    for name, text in ({"e.csv": EXPORT} | files).items():
        written(name, text)
    result = cli("timetable", *arguments.split(), "--slots", 4)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize(("students", "exams"), [(30_001, 30_001), (1, 8000)])
def test_limits(students, exams):
    with pytest.raises(LimitError, match="The limit is"):
        Instance.of([(exam % students, str(exam)) for exam in range(exams)], 10)
