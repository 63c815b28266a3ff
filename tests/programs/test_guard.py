"""The limits, through a guarded Python function. Every program here is harmless without them."""

import ctypes.util
import random
import signal
import subprocess
import sys
import threading
import time
import types
from pathlib import Path

import numpy as np
import psutil
import pytest

import derivo
from derivo import FitnessError, SettingError
from derivo_plugins.programs.function_problem import Function
from programs.scoring_tools import DIGITS, failures, linux_only, scored, survivors

SCORING = """
kept = []

def run(text):
    names = {"kept": kept}
    exec(text, names)
    return names["f"]() if "f" in names else names["y"]
"""
SLEEPER = """
import os, subprocess
child = subprocess.Popen(["sleep", "100"], start_new_session=True)
print(os.getpid(), child.pid, file=open("pids", "a"), flush=True)
"""


@pytest.fixture
def guarded():
    Path("guarded.py").write_text(SCORING)
    return lambda **limits: Function("guarded:run", **{"timeout": 60, **limits})


def test_failing_programs_score_worst_and_spare_their_neighbours(guarded):
    crashes = [
        "y = 1 / 0",
        "def f(): return [][0]",
        "y = (",
        "def f(): return f()",
        "raise SystemExit",
        "import os; os._exit(0)",
        "import os; os.kill(os.getpid(), 9)",
        "y = input()",
    ]
    texts = [text for place, crash in enumerate(crashes) for text in (crash, f"y = {place}")]
    scores, details = scored(guarded(), *texts, "y = float('nan')")
    assert scores == [score for place in range(len(crashes)) for score in (None, place)] + [None]
    assert failures(details) == {"crash": len(crashes), "rejected": 1}
    assert details["failure_examples"]["crash"]["phenotype"] == "y = ("


def test_the_time_limit_is_for_each_program_even_inside_c(guarded):
    naps = ["import time; time.sleep(0.1); y = 2"] * 6
    texts = "y = 1", "while True: pass", *naps, "y = sum(range(10**11))", "y = 3"
    scores, details = scored(guarded(timeout=0.5), *texts)
    assert scores == [1, None, *[2] * 6, None, 3]
    assert failures(details) == {"timeout": 2}


@pytest.mark.slow
def test_memory_hogs(guarded):
    texts = (
        "y = len(b'x' * (5 << 20))",
        "y = len(b'x' * (50 << 20))",
        "import time; x = b'x' * (50 << 20); time.sleep(100)",
        "raise MemoryError",
        "y = 1",
    )
    scores, details = scored(guarded(memory=30), *texts)
    assert scores == [5 << 20, None, None, None, 1]
    assert failures(details) == {"memory": 3}


@pytest.mark.slow
def test_a_program_is_not_blamed_for_what_others_leaked(guarded):
    scores, _ = scored(guarded(memory=30), *["kept.append(b'x' * (8 << 20)); y = 1"] * 12)
    assert scores == [1] * 12


@linux_only
@pytest.mark.parametrize("ending", ["y = 1", "1 / 0", "os._exit(1)", "while True: pass"])
def test_a_programs_processes_are_gone_before_the_next_starts(guarded, ending):
    look = "import os; y = sum(os.path.exists(f'/proc/{p}') for p in open('pids').read().split())"
    assert scored(guarded(timeout=0.5), SLEEPER + ending, look)[0][1] == 0


def test_a_programs_fork_does_not_answer_for_the_next(guarded):
    forking = "import os\nif os.fork(): os.wait()\ny = 1"
    assert scored(guarded(), forking, "y = 2")[0] == [1, 2]


def test_a_fault_in_the_script_stops_the_run_and_shows_the_phenotype(guarded):
    with pytest.raises(FitnessError, match=r"KeyError.*guarded.py, line 7") as caught:
        scored(guarded(), "y = 1", "z = 1", "y = 2")
    assert caught.value.phenotype == "z = 1"


def test_an_import_that_fails_in_the_script_is_no_crash():
    Path("late.py").write_text("1 / 0")
    Path("lazy.py").write_text("def f(text):\n  import late")
    with pytest.raises(FitnessError, match="ZeroDivisionError"):
        scored(Function("lazy:f", timeout=60), "")


def test_a_script_under_which_everything_fails_stops_the_run():
    def misspelt(text):
        return eval(text + " + x", {"X": 1})

    with pytest.raises(FitnessError, match=r"(?s)first 500 programs.*name 'x' is not defined"):
        derivo.evolve(Function(misspelt, timeout=60), grammar=DIGITS, threads=1)
    problem = Function(misspelt, timeout=60, patience=0)
    result = derivo.evolve(problem, grammar=DIGITS, generations=2, threads=1)
    assert failures(result.details) == {"crash": 1000}


def test_a_function_of_a_module_that_cannot_be_imported(monkeypatch):
    module = types.ModuleType("loaded_by_hand")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    exec("SIZE = 4\ndef f(text): return SIZE", vars(module))
    assert scored(Function(module.f, timeout=60), "")[0] == [4]


def test_what_cannot_be_pickled_is_explained():
    lock = threading.Lock()
    with pytest.raises(SettingError, match="module:function"):
        scored(Function(lambda text: lock.locked(), timeout=1), "")


def test_programs_cannot_write_among_the_results(guarded, capfd):
    scored(guarded(), "print('noise', flush=True); y = 1")
    assert capfd.readouterr().out == ""


def test_numpy_is_seeded_however_late_it_is_imported(guarded):
    draw = "import numpy; y = numpy.random.rand()"
    expected = [np.random.RandomState(seed).rand() for seed in (7, 8)]
    assert scored(guarded(), draw, draw, seed=7)[0] == expected


QUICK = """
import os, random, time, numpy

def f(text):
    if text == "draw": return random.random() + numpy.random.rand()
    if text == "gamble" and random.random() != random.Random(50).random(): time.sleep(100)
    if text == "hang": time.sleep(100)
    if text == "die": os._exit(1)
    if text == "swell": return len(b"x" * (50 << 20))
    return 1
"""


@pytest.mark.parametrize("rare", ["draw", "gamble", "hang", "die", "swell"])
def test_a_rare_program_among_quick_ones_gets_its_own_seed_and_its_own_blame(rare):
    Path("quick.py").write_text(QUICK)
    place = 50
    drawn = random.Random(place).random() + np.random.RandomState(place).rand()
    texts = [*["plain"] * place, rare, *["plain"] * 20]
    scores, _ = scored(Function("quick:f", timeout=0.2, memory=30), *texts)
    assert scores == [*[1] * place, {"draw": drawn, "gamble": 1}.get(rare), *[1] * 20]


def test_a_later_run_has_the_folder_and_the_environment_of_its_own_time(guarded, monkeypatch):
    problem = Function("guarded:run", timeout=60, folder=Path.cwd())
    look = "import os; y = int(os.environ['SIZE']) + 10 * os.getcwd().endswith('inner')"
    Path("inner").mkdir()
    for size, folder, expected in (("1", ".", 1), ("2", ".", 2), ("2", "inner", 12)):
        monkeypatch.setenv("SIZE", size)
        monkeypatch.chdir(folder)
        assert scored(problem, look)[0] == [expected]


def test_a_launcher_that_was_killed_is_replaced(guarded):
    look = "import psutil; y = psutil.Process().parent().ppid()"
    first = scored(guarded(), look)[0]
    assert scored(guarded(), look)[0] == first
    (launcher := psutil.Process(int(first[0]))).kill()
    while launcher.status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.01)
    assert scored(guarded(), look)[0] != first


def test_threads_and_a_restart_change_nothing_even_with_noise():
    def noisy(text):
        import random

        return eval(f"1 / ({text} % 4)") + random.random() + hash(text) % 3

    def run(threads):
        problem = Function(noisy, timeout=60)
        settings = {"population": 60, "generations": 4, "threads": threads}
        return derivo.Run(derivo.Setup.of(problem, grammar=DIGITS, **settings), seed=1)

    whole, first, second = run(1).finish(), run(3), run(2)
    first.step()
    first.close()
    second = derivo.Run(first.setup, first.seed, checkpoint=first.checkpoint())
    resumed = second.finish()
    assert whole.details["failures"]["crash"] > 0
    assert resumed.details == whole.details
    assert resumed.history["mean_fitness"] == whole.history["mean_fitness"]


@linux_only
def test_seconds_end_a_run_in_the_middle_of_its_programs(guarded):
    """The programs would sleep for 100 s and then score."""
    grammar = derivo.Grammar.from_text("<p> ::= 'exec(open(\"sleeper\").read())'")
    Path("sleeper").write_text(SLEEPER + "child.wait(); y = 1")
    run = derivo.Run(derivo.Setup.of(guarded(timeout=200), grammar=grammar, seconds=1.5, threads=2))
    run.objective.evaluate(derivo.Phenotypes(["y = 1"]), 0)  # so that start-up takes none of them
    result = run.finish()
    assert (result.stopped_by, result.evaluations) == ("seconds", 0)
    assert not survivors(Path("pids"))


@linux_only
@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_the_run(guarded, stop):
    Path("sleeper").write_text(SLEEPER + "child.wait(); y = 1")
    Path("g.bnf").write_text("<p> ::= 'exec(open(\"sleeper\").read())'")
    Path("pids").touch()
    settings = ("problem.function=guarded:run", "problem.timeout=200", "threads=2")
    command = [sys.executable, "-m", "derivo", "run", "--problem=function", "--grammar=g.bnf"]
    with subprocess.Popen(
        [*command, *(f"--set={each}" for each in settings)],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        while len(Path("pids").read_text().split()) < 4:
            assert run.poll() is None
            time.sleep(0.02)
        family = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(stop)
        assert run.wait(30) != 0
    assert len(family) >= 6
    alive = psutil.wait_procs(family, 0 if stop == signal.SIGINT else 10)[1]
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


@linux_only
@pytest.mark.skipif(not ctypes.util.find_library("gomp"), reason="GNU OpenMP is not installed")
def test_a_script_may_use_openmp_while_it_loads():
    Path("threaded.py").write_text(
        "import ctypes\n"
        "gomp, nothing = ctypes.CDLL('libgomp.so.1'), ctypes.CDLL(None).getpid\n"
        "def f(text): gomp.GOMP_parallel(nothing, None, 2, 0); return 1\n"
        "f('')"
    )
    assert scored(Function("threaded:f", timeout=20), "")[0] == [1]
