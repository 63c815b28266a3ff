"""From an office's files to what it publishes."""

import csv
import json
from collections import Counter
from datetime import date, datetime, time
from pathlib import Path

import openpyxl
import pytest

from derivo import DataError
from derivo_plugins.timetabling import Sources, read_instance

QUICK = ("--steps", 20_000, "--seed", 1, "--jobs", 1)
OFFICE = ("--calendar", "calendar.csv", "--rooms", "rooms.csv")
FILES = {
    "e.csv": "student,exam\nann,Art\nann,Law\nbob,Law\nbob,Math 1\ncy,Math 2\ncy,Law\ndi,=1+1\n",
    "calendar.csv": "date,start,minutes\n"
    + "".join(f"2027-06-{day},{hour}:00,120\n" for day in (14, 15, 17) for hour in (9, 14)),
    "rooms.csv": "room,seats\nHall,2\nLab,2\n",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(FILES)


def write(files):
    for name, text in files.items():
        Path(name).write_text(text, encoding="utf-8")


def rows_of(name):
    return list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines()))


def loaded(**files):
    return Sources(calendar="calendar.csv", rooms="rooms.csv", **files).load("e.csv")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Student,Exam\n1,A 1;B 2\n2,B 2; C 3\n3,C 3\n", "several to a cell"),
        ("Student,Exam\n1,A 1;B 2\n2,B 2;C 3\n3,C 3;C 3\n", "several to a cell"),
        ('Student,Exams\n1,"A 1, B 2"\n2,"B 2, C 3"\n3,C 3\n', "several to a cell"),
        ("Student,Exam,Exam 2\n1,A 1,B 2\n2,B 2,C 3\n3,,C 3\n", "'Exam', 'Exam 2'"),
        ("Student,Name,A 1,B 2,C 3\n1,Li,x,x,\n2,Al,,X,x\n3,Jo,,,x\n", "ticks"),
        ("Student ID,Subject,Catalog Nbr\n1,A,1\n1,B,2\n2,B,2\n2,C,3\n3,C,3\n", "together"),
    ],
)
def test_shapes_of_export(text, words, cli):
    write({"x.csv": text})
    instance = read_instance("x.csv", 3)
    assert (instance.names, instance.sizes.tolist()) == (("A 1", "B 2", "C 3"), [1, 2, 2])
    assert instance.shared.toarray().tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    result = cli("timetable", "solve", "x.csv", "--slots", 1, *QUICK)
    assert result.exit_code == 1
    assert words in result.stderr


@pytest.mark.parametrize(
    ("rows", "pair"),
    [
        ("01,A\n1,B\n", r"'01' \(row 2\) and '1'"),
        ("1,A\n1.0,B\n", "and '1.0'"),
        ("1,A 1\n2,A1\n", r"'A 1' \(row 2\) and 'A1'"),
    ],
)
def test_lookalikes_are_named(rows, pair):
    write({"x.csv": "student,exam\n" + rows})
    with pytest.raises(DataError, match=pair):
        read_instance("x.csv", 3)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (
            'student,exam\n1,"Art, I"\n1,"Art, II"\n2,"Law, I"\n2,"Law, II"\n',
            ("Art, I", "Art, II", "Law, I", "Law, II"),
        ),
        ('student,exams\n1,"Art, Law"\n2,"Bio, Zoo"\n', ("Art", "Bio", "Law", "Zoo")),
        ("student,course,number\n1,A1,7\n2,A1,8\n", ("A1",)),
        ("student,department,course code\n1,Arts,17\n2,Law,18\n", ("17", "18")),
        ("student,exam,duration\n1,Art,one term\n", ("Art",)),
    ],
)
def test_what_only_looks_like_another_shape(text, names):
    write({"x.csv": text})
    assert read_instance("x.csv", 3).names == names


def test_a_department_may_be_the_students_or_the_exams():
    write({"x.csv": "student,dept,course code\n1,Arts,17\n2,Law,17\n"})
    with pytest.raises(DataError, match="part of the exam's name"):
        read_instance("x.csv", 3)
    assert read_instance("x.csv", 3, exam_column="dept+course code").names == ("Arts 17", "Law 17")


@pytest.mark.parametrize("seats", ["1.200", "1 200", "1200.00", "1,200.0", "1.200E+03"])
def test_spellings_of_a_number(seats):
    write({"rooms.csv": f"room;seats\nHall;{seats}\n"})
    assert loaded().rooms[0].seats == 1200


def test_a_total_is_no_room():
    write({"rooms.csv": 'Venue;Capacity;Shared\nHall;"1,200";yes\nLab;30;no\nTotal;1230;\n'})
    rooms = [(room.name, room.seats, room.exclusive) for room in loaded().rooms]
    assert rooms == [("Hall", 1200, False), ("Lab", 30, True)]


@pytest.mark.parametrize(
    ("header", "cell", "slots"),
    [
        ("closed", "2027-06-15", {2, 3}),
        ("Not available", "14/06/2027 to 15/06/2027; 17/06/2027 14:00", {0, 1, 2, 3, 5}),
        ("closed", "2027-06-14 10:00-14:00", {0}),
        ("closed", "1 June 2027 - 14 June 2027", {0, 1}),
        ("closed", "no", set()),
        ("available", "2027-06-15", {0, 1, 4, 5}),
        ("available", "2027-06-14 9am to 3pm; 2027-06-17 14:00", {1, 2, 3, 4}),
        ("available", "0", {0, 1, 2, 3, 4, 5}),
    ],
)
def test_closed_rooms(header, cell, slots):
    write({"rooms.csv": f"room,seats,{header}\nHall,2,{cell}\nLab,2,\n"})
    assert [room.closed for room in loaded().rooms] == [slots, set()]


def test_a_room_that_closes_is_a_fault_until_repaired(cli):
    write(
        {"e.csv": "student,exam\nann,Art\n", "rooms.csv": "room,seats,closed\nHall,2,2027-06-14\n"}
    )
    write({"t.csv": "exam,date,start,room\nArt,2027-06-14,9:00,Hall\n"})
    result = cli("timetable", "score", "e.csv", "t.csv", *OFFICE)
    assert "The room Hall is closed in 2027-06-14 09:00: Art." in result.stdout
    result = cli("timetable", "repair", "e.csv", "t.csv", *OFFICE, *QUICK, "--json")
    assert json.loads(result.stdout)["timetable"]["Art"] >= 2


@pytest.mark.parametrize(("weights", "near"), [({}, [3, 4]), ({"day_off": 0}, [3, 4, 5])])
def test_a_free_day_spreads_exams(weights, near):
    spread = loaded(weights=weights | {"spread_slots": 4}).proximity["spread"]
    assert spread[2].nonzero()[0].tolist() == [0, 1, *near]


def test_durations_among_the_enrolments():
    write({"e.csv": "student,exam,duration\n1,Art,1h30\n1,Law,3 hours\n2,Art,90\n"})
    assert loaded().durations.tolist() == [90, 180]
    assert loaded().allowed.any(axis=1).tolist() == [True, False]


def test_a_student_and_an_exam_on_each_line():
    write({"x.stu": "s1 0001\ns1 0003\ns2 0003\n"})
    assert read_instance("x.stu", 3).shared.toarray().tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    "text",
    [
        "Day;Start time;Duration\n14/06/2027;2 pm;1:30\n01/06/2027;9.00;2h\n",
        "date,time\n2027-06-01,09:00-11:00\n2027-06-14,2pm to 3:30pm\n",
        "date,start,minutes\n2027-06-01,09:00-11:00,120\n2027-06-14,14:00+02:00,90\n",
        "Summer\n\nDATE,START,END\n1 June 2027,09:00,11:00\n14 June 2027,14:00,15:30\n",
    ],
)
def test_calendars_as_people_type_them(text):
    write({"calendar.csv": text})
    sittings = [(each.start, each.minutes) for each in loaded().calendar.sittings]
    assert sittings == [(datetime(2027, 6, 1, 9), 120), (datetime(2027, 6, 14, 14), 90)]


@pytest.mark.parametrize(
    ("rows", "slots"),
    [
        ("Math*,pin,2027-06-15,", [2, 3]),
        ("math ?,pin,15 June 2027 to 17 June 2027,", [2, 3, 4, 5]),
        ("Math 1,bar,2027-06-14..2027-06-15,", [4, 5]),
        ("Math 1,pin,2027-06-15,2 pm\nMath 1,pin,2027-06-17 09:00,", [3, 4]),
        ("*,bar,,14:00", [0, 2, 4]),
        ("Math*,pin,1-4,\nMath 1,pin,4-5,", [4]),
    ],
)
def test_pins_and_bars(rows, slots):
    write({"rules.csv": f"exam,rule,date,start\n{rows}\n"})
    instance = loaded(rules="rules.csv")
    assert instance.allowed[instance.number_of("Math 1")].nonzero()[0].tolist() == slots


def test_one_workbook_in_and_one_out(cli):
    book = openpyxl.Workbook()
    book.active.sheet_state = "hidden"
    book.active.append(["student", "exam"])
    rules = "exam,rule,other\nArt,after,Law\nMath*,together,\nArt,alone,\nArt,apart,Math 1\n"
    for name, text in (FILES | {"rules.csv": rules}).items():
        sheet = book.create_sheet(name[:-4])
        for line in text.replace("=1+1", "Zoo").splitlines():
            sheet.append(line.split(","))
    book.create_sheet("Closures")
    book.active = 1
    book.save("all.xlsx")
    options = ["--sheet", "e", "--rooms-sheet", "rooms"]
    vague = cli("timetable", "solve", "all.xlsx", *options, "--exams", "all.xlsx")
    assert "--exams-sheet" in vague.stderr
    result = cli("timetable", "solve", "all.xlsx", *options, *QUICK, "--out", "a.xlsx", "--json")
    solved, out = json.loads(result.stdout), openpyxl.load_workbook("a.xlsx")
    slots = solved["timetable"]
    assert "did not read the sheets ['Closures']" in result.stderr
    assert slots["Law"] < slots["Art"] != slots["Math 1"] == slots["Math 2"]
    assert out.sheetnames == ["Timetable", "Students", "Summary", "By room"]
    header, *rows = out["Students"].values
    assert header == ("student", "exam", "date", "start", "end", "room")
    assert len(rows) == 7
    assert (rows[0][0], rows[0][1], rows[0][2].date()) == ("ann", "Law", date(2027, 6, 14))
    assert rows[0][3] in (time(9), time(14))
    assert sorted(Counter(row[5] for row in rows if row[1] == "Law").values()) == [1, 2]
    scored = json.loads(cli("timetable", "score", "all.xlsx", "a.xlsx", *options, "--json").stdout)
    assert (scored["valid"], scored["penalty"]) == (True, solved["penalty"])


def test_names_stay_text_in_a_workbook(cli):
    cli("timetable", "solve", "e.csv", *OFFICE, *QUICK, "--out", "a.xlsx", "--picture", "a.svg")
    cells = [row[0] for row in openpyxl.load_workbook("a.xlsx")["Timetable"].rows]
    assert [cell.data_type for cell in cells if cell.value == "=1+1"] == ["s"]
    assert "Hall (2)" in Path("a.svg").read_text()


def test_score_counts_hardships_and_names_students(cli):
    rows = ["Art,14,9", "Law,14,14", "Math 1,15,9", "Math 2,14,14", "'=1+1,17,9"]
    lines = ("{},2027-06-{},{}:00\n".format(*row.split(",")) for row in rows)
    write({"t.csv": "exam,date,start\n" + "".join(lines)})
    result = cli("timetable", "score", "e.csv", "t.csv", *OFFICE[:2], "--json")
    assert list(json.loads(result.stdout)["hardships"].values()) == [1, 1, 2, 0, 1]
    assert "Clash in 2027-06-14 14:00: Law and Math 2 are both sat by cy." in result.stderr


def test_repair_after_each_kind_of_change(cli):
    cli("timetable", "demo", "--exams", 50, "--slots", 24, "--folder", "u")
    files = ("u/enrolments.csv", "--calendar", "u/calendar.csv", "--rooms", "u/rooms.csv")
    cli("timetable", "solve", *files, *QUICK, "--out", "old.csv")
    old, enrolled = rows_of("old.csv"), Path(files[0]).read_text()

    def repaired():
        arguments = (files[0], "old.csv", *files[1:], *QUICK, "--out", "new.csv", "--json")
        report = json.loads(cli("timetable", "repair", *arguments).stdout)
        assert cli("timetable", "score", files[0], "new.csv", *files[1:]).exit_code == 0
        before, after = (
            {(row["exam"], row["date"], row["start"], row["room"]) for row in rows}
            for rows in (old, rows_of("new.csv"))
        )
        listed = {move["exam"] for move in report["moved"]}
        assert {row[0] for row in before ^ after} == {
            *listed,
            *report["added"],
            *report["cancelled"],
        }
        return report

    assert "without --rooms" in cli("timetable", "repair", files[0], "old.csv", *files[1:3]).stderr
    assert repaired()["moved"] == []
    one, other, *_ = dict.fromkeys(
        row["exam"]
        for row in old
        if (row["date"], row["start"]) == (old[0]["date"], old[0]["start"])
    )
    write({files[0]: f"{enrolled}late,{one}\nlate,{other}\n"})
    assert 1 <= len(repaired()["moved"]) <= 3
    write({files[0]: enrolled.replace(one, "NEW")})
    report = repaired()
    assert (report["moved"], report["added"], report["cancelled"]) == ([], ["NEW"], [one])
    rooms = Path(files[4]).read_text()
    write({files[0]: enrolled, files[4]: rooms.replace("Room 2", "Annex")})
    moves = repaired()["moved"]
    assert {move["exam"] for move in moves} == {r["exam"] for r in old if r["room"] == "Room 2"}
    assert all(move["from"]["when"] == move["to"]["when"] for move in moves)


def test_the_rule_in_the_way_is_named(cli):
    rules = "exam,rule,value\nMath 1,bar,0\nArt,before,Law\nLaw,pin,0\nMath 2,bar,1\n"
    write({"rules.csv": rules})
    result = cli("timetable", "solve", "e.csv", *OFFICE, "--rules", "rules.csv", *QUICK, "--json")
    assert result.exit_code == 1
    either = ["Law pin 0 (rules.csv, row 4)"], ["Art before Law (rules.csv, row 3)"]
    assert json.loads(result.stdout)["in_the_way"] in either


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("calendar", "date,start,minutes\n01/06/2027,9:00,60\n", "may be 1 June or 6 January"),
        ("calendar", "date,start,minutes\n2027-06-01,9:00,180\n2027-06-01,11:00,60\n", "overlap"),
        ("calendar", "date,start,minutes\n2027-06-01,9:00,2\n", "Write hours as in 2h"),
        ("calendar", "date,time,minutes\n2027-06-01,1:00-3:00pm,60\n", "not a time of day"),
        ("calendar", "date,minutes\n2027-06-01,60\n", "holds the start"),
        ("rooms", "room,seats\nHall,5\nhall,6\n", "row 3: 'hall' is listed twice"),
        ("rooms", "room,seats\nHall,many\n", "row 2, column 'seats'"),
        ("rooms", "room,seats,closed\nHall,5,2026-06-14\n", "row 2: no sitting falls in"),
        ("rooms", "room,seats\nHall,1.000\n", "'1.000' is not a whole number"),
        pytest.param("rooms", "room,seats\n" + "A,1\n" * 1001, "limit is 1,000", id="many"),
        pytest.param(
            "rooms", "room,seats,closed\nA,1," + "1;" * 50_001, "over 50,000 periods", id="shut"
        ),
        ("exams", "exam,length (h)\nArt,2.30\n", "are 30 minutes meant"),
        ("exams", "exam,minutes\nArt,60\n", "lacks the duration of 4 exams"),
        ("rules", "exam,rule,date\nArt,pin,2027-06-16\n", "no sitting falls in"),
        ("rules", "exam,rule,date\nBio*,pin,2027-06-15\n", "no exam fits"),
        ("rules", "exam,rule,other\nArt,before,\n", "needs another exam"),
        ("rules", "exam,rule,date,Latest\nArt,pin,2027-06-14,2027-06-15\n", "column 'Latest' say"),
        ("rules", "exam,rule,other,start\nArt,apart,Law,am\n", "'Law am' means nothing beside"),
        ("rules", "exam,rule,room\nArt,pin,Lab\n", "needs --rooms"),
        ("rooms", "room,seats,Shut\nHall,5,14/06/2027\n", "Head it 'closed' or 'available'"),
        (
            "calendar",
            "date,start,minutes\n2026-06-02,9:00,60\n2027-06-01,9:00,60\n",
            "a year mistyped",
        ),
    ],
)
def test_bad_tables_are_named(name, text, message):
    write({f"{name}.csv": text})
    with pytest.raises(DataError, match=message):
        Sources(**{"calendar": "calendar.csv", name: f"{name}.csv"}).load("e.csv")


@pytest.mark.parametrize(
    ("rows", "slots"),
    [
        ("Exam,Rule,Date,Date to\nArt,not on,14/06/2027,15/06/2027\n", [4, 5]),
        ("Exam,Rule,Date,AM/PM\nArt,fixed,15/06/2027,PM\n", [3]),
        ("Exam,Rule,Session,Notes\nArt,pin,Morning,1 May 2027\n", [0, 2, 4]),
        ("Exam,Rule,Date,Start\nArt,pin,2027-06-15,\nArt,pin,,morning\n", [2]),
        ("Course,Rule,Value\nArt,not on,Monday\nArt,not in,Thursday afternoons\n", [2, 3, 4]),
        ('Course,Rule,Value\nArt,before,6/17/2027\nArt,at,2pm\nArt,in,"Hall, Lab"\n', [1, 3]),
        ("Exam,Rule,Date\nArt,before,17/06/2027\nArt,after,14/06/2027\n", [2, 3]),
    ],
)
def test_rules_in_an_offices_words(rows, slots):
    write({"rules.csv": rows})
    instance = loaded(rules="rules.csv")
    assert instance.allowed[instance.number_of("Art")].nonzero()[0].tolist() == slots


def test_merged_dates_hours_and_titles(cli):
    exams = "".join(f"{name},On {name},1.5\n" for name in loaded().names)
    calendar = (
        "Day,Date,Start,End\nMon,14/06/2027,9:00,12:00\n,,14:00,16:00\nTue,15/06/2027,9:00,12:00\n"
    )
    write(
        {"x.csv": "Module Code,Module Title,Duration (hours)\n" + exams, "calendar.csv": calendar}
    )
    result = cli(
        "timetable", "solve", "e.csv", *OFFICE, "--exams", "x.csv", *QUICK, "--out", "a.csv"
    )
    assert "calendar.csv: read 'Date', 'Start', 'End'; ignored 'Day'." in result.stderr
    assert "Sittings: 2027-06-14 09:00 to 2027-06-15 09:00" in result.stdout
    rows = rows_of("a.csv")
    assert {(row["start"], row["end"]) for row in rows} <= {("09:00", "10:30"), ("14:00", "15:30")}
    assert all(row["title"] == "On " + row["exam"].lstrip("'") for row in rows)
    forgetful = cli("timetable", "repair", "e.csv", "a.csv", *OFFICE)
    assert (forgetful.exit_code, "with --exams" in forgetful.stderr) == (2, True)


def test_exams_are_tied_to_rooms(cli):
    rules = "exam,rule,room\nMath*,in,Lab\nArt,not in,lab\nLaw,pin,Hall;Shed\n"
    write({"rules.csv": rules, "rooms.csv": "room,seats\nHall,2\nLab,9\nShed,1\n"})
    options = ("e.csv", *OFFICE, "--rules", "rules.csv")
    cli("timetable", "solve", *options, *QUICK, "--out", "a.csv")
    rooms = {(row["exam"], row["room"]) for row in rows_of("a.csv")}
    assert rooms >= {("Math 1", "Lab"), ("Math 2", "Lab"), ("Law", "Hall"), ("Law", "Shed")}
    assert ("Art", "Lab") not in rooms
    write({"b.csv": Path("a.csv").read_text().replace("Shed", "Lab")})
    assert "is broken: Law pin Hall;Shed" in cli("timetable", "score", *options, "b.csv").stdout
    whole = cli("timetable", "solve", *options, *QUICK, "--most-rooms", 1)
    assert "may take have too few seats for: Law" in whole.stderr
    assert (
        "at most 1 room" in cli("timetable", "score", *options, "a.csv", "--most-rooms", 1).stdout
    )


@pytest.mark.parametrize(
    ("rules", "proof"),
    [
        ("Art,before,Math 1\nMath 1,before,Math 2\nArt,after,Math 2\n", "in a circle through"),
        ("Art,before,Math 2\nMath 2,pin,0\n", "cannot keep their order: Art, Math 2"),
        ("[ALM]*,pin,2027-06-14\n", "more than 2 slots that are open to them: Art, Law, Math 1"),
    ],
)
def test_impossible_rules_get_a_proof(rules, proof, cli):
    write({"rules.csv": "exam,rule,value\n" + rules, "e.csv": FILES["e.csv"] + "bob,Art\n"})
    assert (
        proof in cli("timetable", "solve", "e.csv", *OFFICE, "--rules", "rules.csv", *QUICK).stderr
    )


def test_students_keep_their_rooms_and_the_office_its_file(cli):
    def rooms_in(name):
        return {row[0]: row[-1] for row in [*openpyxl.load_workbook(name)["Students"].values][1:]}

    def enrol(students):
        write({"e.csv": "student,exam\n" + "".join(f"{each},Law\n" for each in students)})

    write({"rooms.csv": "room,seats\nHall,3\nLab,3\n"})
    enrol("cdefg")
    cli("timetable", "solve", "e.csv", *OFFICE, *QUICK, "--out", "a.xlsx")
    before, saved = rooms_in("a.xlsx"), Path("a.xlsx").read_bytes()
    for students in ("acdefg", "defg", "abefg"):
        enrol(students)
        cli("timetable", "repair", "e.csv", "a.xlsx", *OFFICE, *QUICK, "--out", "b.xlsx")
        after = rooms_in("b.xlsx")
        assert "".join(after) == students
        assert all(before.get(student, room) == room for student, room in after.items())
    enrol("cdefg")
    write({"rooms.csv": "room,seats\nHall,4\nLab,1\n"})
    mended = cli(
        "timetable", "repair", "e.csv", "a.xlsx", *OFFICE, *QUICK, "--out", "b.xlsx", "--json"
    )
    changed = [student for student, room in rooms_in("b.xlsx").items() if before[student] != room]
    assert [each["student"] for each in json.loads(mended.stdout)["notices"]] == changed != []
    for command in (("repair", "e.csv"), ("solve", "e.csv", "--start")):
        refused = cli("timetable", *command, "a.xlsx", *OFFICE, "--out", "a.xlsx")
        assert "would overwrite" in refused.stderr
    assert Path("a.xlsx").read_bytes() == saved


def test_a_repair_keeps_surviving_rooms_frees_empty_ones_and_tells_of_new_ends(cli):
    def repaired(students, rooms, minutes):
        enrolled = "student,exam,minutes\n" + "".join(
            f"{each},Law,{minutes}\n" for each in students
        )
        write({"e.csv": enrolled, "rooms.csv": "room,seats\n" + rooms})
        result = cli("timetable", "repair", "e.csv", "t.csv", *OFFICE, *QUICK, "--out", "b.csv")
        return {row["room"] for row in rows_of("b.csv")}, result.output

    rows = "".join(f"Law,2027-06-14,9:00,10:00,{room},2,Ann\n" for room in "ABC")
    write({"t.csv": "exam,date,start,end,room,students,Proctor\n" + rows})
    rooms, output = repaired("abcdef", "A,2\nC,2\nD,3\nE,3\n", 60)
    assert rooms > {"A", "C"}
    assert "['Proctor'] will not be carried over" in output
    rooms, output = repaired("abc", "A,2\nB,2\nC,2\n", 90)
    assert rooms == {"A", "B"}
    assert "Law, end: 10:00 -> 10:30" in output
