import json
import sys
from pathlib import Path

import pytest

import derivo
from derivo import FitnessError, SettingError
from derivo_plugins.programs.command_problem import Command
from programs.scoring_tools import DIGITS, failures, linux_only, scored, survivors


def scripts(**settings):
    """Each phenotype is a shell script that prints its own score."""
    return Command("sh {file}", **{"timeout": 60, **settings})


@pytest.mark.parametrize("command", ["wc -c", ["sh", "-c", 'wc -c < "$0"', "{file}"]])
def test_the_phenotype_arrives_as_data(command):
    texts = "", "$(touch made); `touch made` {file}", "žluť\r\n", "x" * 200_000
    assert scored(Command(command), *texts)[0] == [len(text.encode()) for text in texts]
    assert not Path("made").exists()


def test_the_command_line_runs_a_script_of_the_working_folder(cli):
    Path("digits.bnf").write_text("<d> ::= 1 | 2 | 3")
    Path("my score.sh").write_text("echo $(( $(cat) % 2 ))")
    settings = ("problem.command=sh 'my score.sh'", "generations=1", "population=9")
    arguments = ("--problem=command", "--grammar=digits.bnf", "--json", "--seed=1")
    result = cli("run", *arguments, *(f"--set={each}" for each in settings))
    assert json.loads(result.stdout)["runs"][0]["best"]["phenotype"] == "2"


def test_it_finds_the_files_of_its_folder():
    Path("there").mkdir()
    Path("there/score").write_text("#!/bin/sh\ncat $DERIVO_FOLDER/answer")
    Path("there/answer").write_text("42")
    with pytest.raises(SettingError, match="make it executable"):
        scored(Command("./score", folder="there"), "")
    Path("there/score").chmod(0o755)
    problem = Command(["./score", "x" * 5000], folder="there")
    assert scored(problem, "")[0] == [42]
    assert problem.files() == [Path("there/score").resolve()]


def test_programs_run_apart_from_the_users_files():
    Path("notes").write_text("mine")
    Path("score.sh").write_text('sh "$1"; wc -c < "${2#--data=}"')
    problem = Command("sh score.sh {file} --data=notes")
    assert scored(problem, "echo overwritten > notes", "rm -f notes")[0] == [4, 4]
    assert (Path("notes").read_text(), len(problem.files())) == ("mine", 2)
    with pytest.raises(FitnessError, match="DERIVO_FOLDER"):
        scored(scripts(), "LC_ALL=C cat notes")


def test_each_program_gets_a_clean_folder_and_its_own_seed():
    count = 'case "$0" in */main.sh) ls "$(dirname "$0")" | wc -l; touch "$0.out";; esac'
    texts = count, count, "echo $DERIVO_SEED"
    assert scored(scripts(filename="main.sh"), *texts, seed=10)[0] == [1, 1, 12]


def test_the_last_line_is_the_score():
    texts = "echo 7; printf '\\377 noise\\n 1e-2\\t2 \\r\\n\\n'", "echo nan", "seq 100000; echo 3 4"
    scores, details = scored(scripts(objectives=2), *texts)
    assert scores == [[0.01, 2], [None, None], [3, 4]]
    assert failures(details) == {"rejected": 1}


def test_loops_and_crashes_are_counted():
    texts = "while :; do :; done", "yes", "echo 1; kill -KILL $$", "exit 139", "exit 3", "echo 5"
    scores, details = scored(scripts(timeout=0.5, crash_status=3), *texts)
    assert scores == [None] * 5 + [5]
    assert failures(details) == {"timeout": 2, "crash": 3}


@pytest.mark.slow
def test_the_memory_of_grandchildren_counts():
    hog = f"'{sys.executable}' -S -c \"import time; x = b'x' * (40 << 20); time.sleep(%d)\""
    texts = f"{hog % 0}; echo 1", f"{hog % 100} & {hog % 100} & wait; echo 1"
    scores, details = scored(scripts(memory=64), *texts)
    assert (scores, failures(details)) == ([1, None], {"memory": 1})


@linux_only
def test_children_that_hold_the_output_open_are_ended():
    note = 'echo $! >> "$DERIVO_FOLDER/pids"'
    texts = f"sleep 100 & {note}; echo 1", f"(setsid sleep 100 & {note}); echo 2"
    assert scored(scripts(), *texts)[0] == [1, 2]
    assert not survivors(Path("pids"))


def test_several_run_at_once():
    """Each waits for the other two."""
    meet = "echo >> here; until [ $(wc -l < here) -ge 3 ]; do sleep 0.02; done; echo 1"
    problem = Command(["sh", "-c", f'cd "$DERIVO_FOLDER"; {meet}'], timeout=20)
    result = derivo.evolve(
        problem, grammar=DIGITS, population=3, generations=1, threads=3, confirm=False
    )
    assert (result.evaluations, failures(result.details)) == (3, {})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("echo 1; echo no such table >&2; exit 4", r"(?s)status 4.*no such table.*crash_status=4"),
        ("echo score: 1", "printed 'score: 1' last"),
        ("echo 1,5", "printed '1,5' last"),
        ("true", "printed nothing"),
        ("echo 1 2", "has 2 number"),
    ],
)
def test_a_broken_script_stops_the_run(text, message):
    with pytest.raises(FitnessError, match=message) as caught:
        scored(scripts(), "echo 1", text)
    assert caught.value.phenotype == text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"command": ""}, "a program and its arguments"),
        ({"command": ["sleep", 1]}, "list of strings"),
        ({"command": "echo 'a"}, "quotes in pairs"),
        ({"command": "cat | wc"}, "no shell"),
        ({"command": "no-such-program"}, "on the PATH"),
        ({"command": "cat", "filename": "../x"}, "without a folder"),
        ({"command": "cat", "crash_status": 0}, "from 1 to 255"),
        ({"command": "cat", "folder": "absent"}, "not a folder"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(SettingError, match=message):
        scored(Command(**settings), "")
