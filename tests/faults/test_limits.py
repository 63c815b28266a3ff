"""Past any limit, the command ends with status 2 and one message, in 3 GB and a few CPU seconds."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

CAPS = "ulimit -v 3000000; ulimit -t 20; ulimit -c 0"  # a hang is killed, and so fails its test
QUARTIC = "run --problem quartic --seed 1"
CODONS = f"{QUARTIC} --method ge --set initialiser.name=random-codons"
FULL = f"{QUARTIC} --set initialiser.name=full"
LOGIC = f"{QUARTIC} --method logenpro"
ILP = "run --problem ilp --method grendel --set problem.examples=examples.pl"
HUGE = "--set population=10000000 --set max_nodes=100000"

FILES = {
    "endless.bnf": "<s> ::= x+<s> <weight=1000000> | x",
    "wordy.bnf": "<s> ::= " + "<a>" * 101 + "\n<a> ::= x | " + "x" * 100_000 + " <weight=1e9>",
    "range.bnf": "<s> ::= <0..2147483648>",
    "ranges.bnf": "<s> ::= <1..2000000000><2..2000000000><3..2000000000>",
    "listed.bnf": "<s> ::= GE_RANGE:99999999999",
    "doubling.bnf": "".join(f"<{n}a> ::= <{n + 1}a><{n + 1}a>\n" for n in range(60))
    + "<60a> ::= x | y",
    "doubling.dcg": "".join(f"a{n} --> a{n + 1}, a{n + 1}.\n" for n in range(60)) + "a60 --> [x].",
    "nested.bnf": "<s> ::= " + "-(" * 3000 + "x" + ")" * 3000,
    "exams.stu": "\n".join(map(str, range(30_001))),
    "pairs.stu": " ".join(map(str, range(20_000))),
    "small.bnf": "<s> ::= x | y",
    "wide.pl": "w(" + "a," * 5000 + "a).",
    "examples.pl": "pos(r(a)). neg(r(b)).",
    "small.stu": "1 2\n2 3",
}

PAST_ONE_LIMIT = [
    (f"{QUARTIC} --set population=10000001", "10,000,000"),
    (f"{QUARTIC} --set max_nodes=100001", "100,000"),
    (f"{QUARTIC} --set max_height=1000001", "1,000,000"),
    (f"{QUARTIC} --set initialiser.max_height=10001", "10,000"),
    (f"{QUARTIC} --set selection.size=1001", "1,000"),
    (f"{QUARTIC} --set threads=1025", "1,024"),
    (f"{QUARTIC} --method ge --set representation.wraps=1000001", "1,000,000"),
    (f"{CODONS} --set initialiser.length=1000001", "1,000,000"),
    (f"{QUARTIC} --grammar wordy.bnf", "10,000,000 bytes"),
    (f"{QUARTIC} --grammar range.bnf", "2,147,483,648"),
    (f"{QUARTIC} --grammar ranges.bnf", "4,294,967,295"),
    (f"{QUARTIC} --grammar listed.bnf", "1,000,000 productions"),
    (f"{QUARTIC} --grammar doubling.bnf", "100,000"),
    (f"{QUARTIC} --grammar nested.bnf", "limit of 2000"),
    (f"{QUARTIC} --grammar huge.bnf", "20,000,000 characters"),
    (f"{LOGIC} --grammar huge.bnf", "20,000,000 characters"),
    (f"{LOGIC} --grammar doubling.dcg", "131,072 nonterminals"),
    ("grammar check doubling.bnf", "5,000,000"),
    ("grammar sample endless.bnf -n 1000001", "1,000,000"),
    ("run --problem parity --set problem.bits=25", "1 to 24"),
    ("run --problem multiplexer --set problem.bits=37", "11 or 20"),
    ("run --problem ant --set problem.trail=huge.txt", "4,000,000 cells"),
    ("run huge.toml", "4,194,304 characters"),
    ("grammar map small.bnf < huge.txt", "20,000,000 characters"),
    (f"{ILP} --set problem.facts=huge.txt", "50,000,000 characters"),
    (f"{ILP} --set problem.facts=wide.pl", "limit of 20,000"),
    ("synth huge.txt", "1,000,000 characters"),
    ("import huge.txt", "1,000,000 characters"),
    ("timetable solve exams.stu --slots 9", "30,000"),
    ("timetable solve pairs.stu --slots 9", "25,000,000 pairs"),
    ("timetable solve small.stu --slots 1001", "1,?000"),
    ("timetable solve huge.stu --slots 9", "100,000,000 characters"),
    ("timetable solve small.stu --slots 9 --rooms huge.csv", "20,000,000 bytes"),
    ("run --problem regression --set problem.data=huge.csv", "not UTF-8 text"),
]
TOO_MUCH_TOGETHER = [
    (f"{CODONS} {HUGE} --set initialiser.length=1000000", "memory"),
    (f"{LOGIC} {HUGE} --grammar endless.bnf --set initialiser.max_height=5000", "memory"),
    (f"{FULL} {HUGE} --set initialiser.max_height=14", "memory"),
    (f"{FULL} --set initialiser.max_height=10000", "max_nodes"),
    (f"{LOGIC} --set initialiser.max_height=1000 --set max_height=1000", "max_nodes"),
    ("run --problem parity --set problem.bits=24 --set selection=lexicase", "100,000,000 numbers"),
]


def capped(arguments, folder):
    command = f"{CAPS}; exec {shlex.quote(sys.executable)} {arguments}"
    # Each of the linear algebra library's threads would reserve address space.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(
        ["sh", "-c", command], cwd=folder, env=environment, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    for suffix in ("bnf", "txt", "toml", "stu", "csv"):
        with (folder / f"huge.{suffix}").open("wb") as file:
            file.truncate(5 << 30)  # sparse, so it takes no room
    return folder


@pytest.mark.parametrize(("command", "cause"), PAST_ONE_LIMIT + TOO_MUCH_TOGETHER)
def test_it_is_refused(command, cause, folder):
    ended = capped(f"-m derivo {command}", folder)
    assert ended.returncode == 2, ended.stderr
    assert ended.stderr.count("Error:") == 1
    assert "Traceback" not in ended.stderr
    assert re.search(cause, ended.stderr)


def test_no_value_of_any_setting_ends_in_a_traceback(tmp_path):
    ended = capped(shlex.quote(str(Path(__file__).with_name("extremes.py"))), tmp_path)
    *tracebacks, tried = ended.stdout.splitlines()
    assert (ended.returncode, tracebacks) == (0, [])
    assert int(tried) > 2000
