"""What a results folder holds, and what protects it."""

import gc
import hashlib
import json
import shutil
import tracemalloc
from pathlib import Path

import pandas as pd
import pytest

import derivo
from derivo import DataError, Experiment, Grammar
from derivo_plugins.report.writing import write_report

FORMAT_1 = Path(__file__).with_name("format-1")
TINY = {"population": 10, "generations": 3, "seed": 1}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_folder_is_plain_files_that_load_back(study, tmp_path, assert_same):
    out = tmp_path / "out"
    results = Experiment.from_file(study).run(out, jobs=1)
    assert_same(derivo.load_results(out), results)
    assert len(pd.read_json(out / "runs.jsonl", lines=True)) == 8
    assert len(pd.read_csv(out / "history.csv")) == results.runs.generations.sum()
    manifest = json.loads((out / "experiment.json").read_text())
    drift = manifest["setups"][0]
    assert (manifest["format"], manifest["seed"]) == (1, 5)
    assert manifest["environments"][0]["packages"].keys() >= {"derivo", "numpy"}
    assert manifest["sha256"][drift["files"][0]] == hashlib.sha256(b"20").hexdigest()
    assert drift["resolved"]["selection"]["name"] == "tournament"
    saved, given = (
        Grammar.from_file(f) for f in (out / drift["grammar"], drift["given"]["grammar"])
    )
    assert saved.rules == given.rules


def test_format_1_opens():
    """The folder is never regenerated: every later version must read it as it is."""
    results = derivo.load_results(FORMAT_1)
    assert (results.title, results.seed, results.missing) == ("Format 1", 1, 1)
    assert results.groups == [["ge", "cfg-gp"], ["length"]]
    assert [failure.run for failure in results.failures] == [1]
    records = [json.loads(line) for line in (FORMAT_1 / "runs.jsonl").read_text().splitlines()]
    assert len(records) == 8
    for record in records:
        row = results.runs.set_index(["setup", "run"]).loc[record["setup"], record["run"]]
        assert [row.phenotype, row.fitness] == list(record["best"].values())
    assert results.history.query("setup == 'ge'").best_fitness.min() == min(
        record["best"]["fitness"] for record in records if record["setup"] == "ge"
    )
    assert len(results.comparisons) == 1


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "experiment.json").write_text('{"format": 2}')
    with pytest.raises(DataError, match="newer derivo"):
        derivo.load_results(tmp_path)


@pytest.mark.parametrize("name", ["NA", "1", 'a "b", c', "naïve inf"])
def test_any_name_and_any_fitness_come_back(tmp_path, name):
    options = {"grammar": "<s> ::= a | a<s>", "setups": {name: {}}, **TINY}
    Experiment.of(lambda phenotype: float("nan"), **options).run(tmp_path)
    results = derivo.load_results(tmp_path)
    assert set(results.history.setup) == {name}
    assert set(results.history.best_fitness) == {float("inf")}
    assert results.history.mean_fitness.isna().all()
    assert results.outcomes[0].fitness is None


def test_nothing_that_exists_is_overwritten(tmp_path, cli):
    Experiment.of("quartic", **TINY).run(tmp_path / "results")
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "history.csv").write_text("mine")
    before = contents(tmp_path)
    for out in ("results", "notes", "notes/history.csv"):
        result = cli("run", "--problem", "quartic", "--out", tmp_path / out)
        assert (result.exit_code, "never overwritten" in result.stderr) == (2, True)
    assert contents(tmp_path) == before


def test_a_second_process_can_read_but_not_write(tmp_path, command):
    seen = []

    def intrude(done, total):
        if not seen:
            seen.append((command("resume", tmp_path), derivo.load_results(tmp_path)))

    Experiment.of("quartic", runs=3, **TINY).run(tmp_path, jobs=1, progress=intrude)
    intruder, partial = seen[0]
    assert (intruder.returncode, "Another process" in intruder.stderr) == (2, True)
    assert 0 < partial.missing <= 3
    assert derivo.load_results(tmp_path).missing == 0


@pytest.mark.parametrize("name", ["experiment.json", "runs.jsonl", "history.csv"])
@pytest.mark.parametrize("command_name", ["resume", "report"])
def test_a_damaged_file_is_named_and_left_alone(tmp_path, cli, name, command_name):
    Experiment.of("quartic", runs=3, **TINY).run(tmp_path, jobs=1)
    (tmp_path / name).write_text("damaged\n")
    before = contents(tmp_path)
    result = cli(command_name, tmp_path)
    assert (result.exit_code, name in result.stderr) == (2, True)
    assert contents(tmp_path).items() >= before.items()


def test_a_folder_with_windows_line_endings_goes_on(tmp_path, assert_same):
    Experiment.of("quartic", runs=2, **TINY).run(tmp_path, jobs=1)
    for path, content in contents(tmp_path).items():
        path.write_bytes(content.replace(b"\n", b"\r\n"))
    expected = Experiment.of("quartic", runs=4, **TINY).run(jobs=1)
    assert_same(derivo.resume(tmp_path, runs=4, jobs=1), expected)


def test_loading_and_reporting_run_nothing_that_the_folder_names(tmp_path, monkeypatch):
    out = shutil.copytree(FORMAT_1, tmp_path / "out")
    (tmp_path / "named.py").write_text("import pathlib; pathlib.Path(__file__).unlink()")
    monkeypatch.syspath_prepend(tmp_path)
    manifest = json.loads((out / "experiment.json").read_text())
    problems = [
        {"name": "quartic", "syntax": {"$import": "named:f"}},
        {"name": "function", "function": "named:f"},
        {"$import": "named:Problem", "$instance": True},
    ]
    for setup, problem in zip(manifest["setups"], problems, strict=True):
        setup["given"]["problem"] = setup["resolved"]["problem"] = problem
        setup |= {"group": 0, "grammar": "../named.py"}
    (out / "experiment.json").write_text(json.dumps(manifest))
    for panels in ("FITNESS", "TREES"):  # slow, and beside the point
        monkeypatch.setattr(f"derivo_plugins.report.figures.{panels}", ())
    write_report(derivo.load_results(out), figures=())
    assert (tmp_path / "named.py").exists()
    assert "unlink" not in (out / "report.html").read_text()


@pytest.mark.slow
def test_the_coordinator_keeps_only_summaries(tmp_path):
    def held(runs):
        settings = {"population": 2, "generations": 60, "max_nodes": 30, "stop_when_solved": False}
        experiment = Experiment.of("quartic", runs=runs, seed=1, **settings)
        tracemalloc.start()
        results = experiment.run(tmp_path / str(runs), jobs=1)
        gc.collect()
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        assert len(results.outcomes) == runs
        return size

    held(1)
    one_history = (tmp_path / "1" / "history.csv").stat().st_size
    assert (held(35) - held(5)) / 30 < one_history / 2


def test_a_released_folder_goes_on_as_that_release_would_have(tmp_path):
    """Its classes have moved, and GE would now complete the genomes of its grammar."""
    released = FORMAT_1.with_name("format-1-hybrid")
    out = shutil.copytree(released, tmp_path / "out", ignore=shutil.ignore_patterns("runs.*", "h*"))
    derivo.resume(out, jobs=1)
    derivo.resume(out, runs=2, jobs=1)
    again, first = (pd.read_csv(each / "history.csv").query("run == 0") for each in (out, released))
    for column in ("invalid", "best_fitness", "mean_choice_nodes"):
        assert list(again[column]) == list(first[column])
