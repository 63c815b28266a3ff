"""Workers, guards and later sessions score with the user's own function, or say that they can't."""

import importlib
import json
import os
import random
import shutil
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

import derivo
from derivo import DataError, Experiment, FitnessError, SettingError
from derivo.agreement import stand_apart
from derivo.experiments import Payload, executor
from derivo.experiments.batches import Batch
from derivo.modules import ship, with_neighbours

TINY = {"grammar": "<s> ::= a | b<s>", "population": 6, "generations": 2, "seed": 1, "threads": 1}
LOCKED = """
import threading
class Store:
    def __init__(self): self.lock, self.offset = threading.Lock(), 0
STORE = Store()
def score(text): return len(text) + STORE.offset
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes importable files, and forgets the modules among them afterwards."""
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        importlib.invalidate_caches()

    yield write
    forget(tmp_path)


def forget(folder):
    for name, module in list(sys.modules.items()):
        if str(folder) in repr(module):
            del sys.modules[name]


def fitnesses(problem, place):
    if place == "guard":
        guarded = {"name": "function", "function": problem, "timeout": 60}
        return {derivo.evolve(guarded, **TINY).best.fitness}
    return {each.fitness for each in Experiment.of(problem, runs=2, **TINY).run(jobs=2).outcomes}


@pytest.mark.parametrize(
    ("place", "by_name"), [("guard", True), ("guard", False), ("workers", True)]
)
def test_what_was_assigned_to_modules_goes_along(project, place, by_name):
    score = "def score(text):\n  import aide\n  return SCALE * aide.TABLE['k']"
    project({"scoring.py": f"SCALE = 0\n{score}", "aide.py": "TABLE = {'k': 0}"})
    scoring = importlib.import_module("scoring")
    scoring.SCALE, importlib.import_module("aide").TABLE["k"] = 6, 7
    assert fitnesses("scoring:score" if by_name else scoring.score, place) == {42}


@pytest.mark.parametrize("place", ["guard", "workers"])
def test_state_that_cannot_go_along_is_refused_with_both_scores(project, place):
    project({"locked.py": LOCKED})
    locked = importlib.import_module("locked")
    locked.STORE.offset = 100
    with pytest.raises(FitnessError, match="in this process") as caught:
        fitnesses(locked.score, place)
    size = len(caught.value.phenotype)
    assert f"scored {100 + size} in this process, but {size} " in caught.value.reason


def test_a_guards_threads_get_the_same_data_or_are_refused(project):
    def run(draw):
        source = f"import numpy, time\nK = {draw}\ndef score(text): return time.sleep(0.02) or K"
        project({"drawn.py": source})
        problem = {"name": "function", "function": "drawn:score", "timeout": 60}
        return derivo.evolve(problem, **TINY | {"threads": 2, "population": 16, "generations": 4})

    assert len(set(run("numpy.random.rand()").population.costs)) == 1
    with pytest.raises(FitnessError, match="in one guarded process"):
        run("numpy.random.default_rng().random()")


def test_a_notebooks_function_takes_along_what_its_programs_name():
    notebook = {"__name__": "__main__"}
    exec("x, other = 5, 1\ndef twice(v): return 2 * v\ndef score(t): return eval(t)", notebook)
    copy = ship(notebook["score"], vocabulary="<e> ::= twice(<e>) | x").open()
    assert (copy("twice(x)"), "other" in copy.__globals__) == (10, False)


def test_each_process_keeps_its_own_scratch_folder_and_connection(project, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    project({
        "own.py": "import lazy, tempfile\nWORK, K = tempfile.mkdtemp(), 0\ndef score(t): ...",
        "lazy.py": "connection, is_open = None, False",
    })  # fmt: skip
    old, lazy = importlib.import_module("own"), importlib.import_module("lazy")
    old.K, lazy.connection, lazy.is_open = 1, sys.__stderr__, True
    shipment = ship(old.score)
    forget(tmp_path)
    fresh = shipment.open().__globals__
    shipment.restore()
    assert (fresh["K"], fresh["WORK"] == old.WORK, fresh["lazy"].is_open) == (1, False, False)


@pytest.mark.parametrize(
    ("statement", "files"),
    [
        ("import aide", {"aide.py": "import second, aide", "second.py": ""}),
        ("def later():\n  from aide import K", {"aide.py": ""}),
        ("from kit import (\n  part,\n)", {"kit/__init__.py": "", "kit/part.py": ""}),
        ("import kit.deep.a", {"kit/deep/a.py": "from ..part import K", "kit/part.py": ""}),
    ],
)
def test_only_the_neighbours_that_a_script_imports_are_sent(project, tmp_path, statement, files):
    project({**files, "main.py": f"import json\nunused = 1\n{statement}", "unused.py": ""})
    found = with_neighbours([tmp_path / "main.py"])
    assert {str(file.relative_to(tmp_path)) for file in found} == {"main.py", *files}


def test_a_function_object_brings_its_modules_to_a_machine_that_lacks_them(project, tmp_path):
    source = "from aide import K\nSCALE = 1\ndef score(text): return K * SCALE"
    project({"home/scoring.py": source, "home/aide.py": "K = 6"})
    sys.path.append(str(tmp_path / "home"))
    scoring = importlib.import_module("scoring")
    scoring.SCALE = 7
    packed = Payload(Experiment.of(scoring.score, **TINY).setups, 1, 1).pack(with_files=True)
    forget(tmp_path)
    shutil.rmtree(sys.path.pop())
    with closing(Payload.open(packed, threads=1)) as state:
        assert Batch("cfg-gp", [0], False)(state).finished[0].fitness == 42
    del sys.modules["scoring"], sys.modules["aide"]


def test_a_worker_on_another_python_is_named(monkeypatch):
    packed = Payload(Experiment.of(len, **TINY).setups, 1, 1).pack(with_files=False)
    monkeypatch.setattr(executor, "_PYTHON", "3.99")
    with pytest.raises(SettingError, match=r"A worker has Python 3\.99"):
        Payload.open(packed, threads=1)


def test_a_named_function_is_loaded_again_after_an_edit(project):
    project({"edited.py": "from aide import K\ndef score(text): return K"})
    for value in (1, 20):
        project({"aide.py": f"K = {value}"})
        os.utime("aide.py", (value, value))
        assert derivo.evolve("edited:score", **TINY).best.fitness == value


def offset_from_file(text):
    return len(text) + int(Path("offset").read_text())


@pytest.mark.parametrize("is_older", [False, True], ids=["known programs", "only saved bests"])
def test_resuming_scores_programs_again(project, tmp_path, is_older):
    project({"offset": "100"})
    Experiment.of(offset_from_file, **TINY).run("out")
    manifest = json.loads(Path("out/experiment.json").read_text())
    if is_older:
        manifest["setups"][0]["code"] = {"the module gone.py": "0"}
        del manifest["setups"][0]["known"]
        project({"out/experiment.json": json.dumps(manifest)})
    project({"offset": "200"})
    with pytest.raises(DataError, match=r"(?s)scored 10\d .*, but 20\d now.*phenotype was:\nb*a"):
        derivo.resume("out", runs=2, jobs=1)
    project({"offset": " 100 "})
    assert len(derivo.resume("out", runs=2, jobs=1).outcomes) == 2
    manifest["setups"][0]["known"] = None
    project({"offset": "200", "out/experiment.json": json.dumps(manifest)})
    assert len(derivo.resume("out", runs=3, jobs=1).outcomes) == 3


def test_a_noisy_function_resumes_unless_it_has_moved_far(tmp_path):
    rng = random.Random(1)

    def run(offset, runs):
        experiment = Experiment.of(lambda text: offset + rng.gauss(0, 1), runs=runs, **TINY)
        return experiment.run(tmp_path, resume=True, jobs=1)

    assert [len(run(0, runs).outcomes) for runs in range(1, 6)] == [1, 2, 3, 4, 5]
    with pytest.raises(DataError, match="has changed"):
        run(2027, 6)


def test_rounding_and_rare_outliers_are_no_difference():
    assert not stand_apart([[1.0]], [[1.0 + 1e-9]])
    assert not stand_apart([[0.0], [0.0]], [[1.0], [1.0]], others=[[[5.0], [6.0]]])
    assert stand_apart([[2027.0], [2027.0]], [[2028.0], [2028.0]], others=[[[5.0], [5.0]]])
    assert stand_apart([[1.0, 2.0]], [[1.0, float("nan")]])


def test_a_slow_function_scores_one_known_program(tmp_path, monkeypatch):
    monkeypatch.setattr("derivo.experiments.known_programs.SECONDS", 0)
    calls = []
    results = Experiment.of(lambda text: calls.append(text) or 1, **TINY).run(tmp_path)
    assert len(calls) == results.outcomes[0].evaluations + 2


def distance(text, wanted=3):
    return abs(len(text) - wanted)


class Partial(partial):
    """As from Python 3.14, where `inspect.isroutine` is true of it."""

    def __get__(self, instance, owner): ...


@pytest.mark.parametrize("kind", [partial, Partial])
def test_a_setting_that_had_no_value_may_not_gain_one(tmp_path, kind):
    Experiment.of(kind(distance), **TINY).run(tmp_path)
    with pytest.raises(DataError, match="wanted was None, and is now 9"):
        Experiment.of(kind(distance, wanted=9), **TINY).run(tmp_path, resume=True)


def test_an_edited_operator_is_refused(project):
    def run(step):
        source = f"class Turn:\n  def apply(self, g, context, rng): return g if {step} else g"
        project({"turning.py": source})
        turn = importlib.reload(importlib.import_module("turning")).Turn()
        Experiment.of(len, operators=[turn], **TINY).run("out", resume=True)

    run(1)
    run(1)
    with pytest.raises(DataError, match=r"Turn\.apply has been edited"):
        run(22)


def test_an_edit_to_what_an_installed_component_calls_is_refused(project, monkeypatch):
    def run(step, unused=0):
        source = (
            f"def helper(g): return g if {step} else g\n"
            f"def unused(): return {unused}\n"
            "class Turning:\n  def apply(self, g, context, rng): return helper(g)\n"
            "class Turn:\n  def start(self, context, rng): return Turning()\n"
        )
        (folder / "installed_turn.py").write_text(source)
        turn = importlib.reload(importlib.import_module("installed_turn")).Turn()
        Experiment.of(len, operators=[turn], **TINY).run("out", resume=True)

    (folder := Path("site-packages").absolute()).mkdir()
    monkeypatch.syspath_prepend(folder)
    run(1)
    run(1, unused=333)
    with pytest.raises(DataError, match="helper has been edited"):
        run(22)
