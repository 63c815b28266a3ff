"""`derivo reproduce` as a user meets it."""

import json
import re
import shlex
import shutil

import numpy as np
import pytest

import derivo
from derivo_plugins.studies.catalogue import studies


@pytest.fixture
def reproduce(cli):
    return lambda *arguments: cli("reproduce", *arguments, "--jobs", 1)


def document(result):
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_rows_and_contrasts_are_those_of_the_copied_experiment(reproduce, cli, tmp_path):
    found = document(reproduce("Regression", "--runs", 4, "--json"))
    assert [row["published"] for row in found["rows"]] == [0.999, 1, 0.992, 0.733, 0.807, 0.923]
    command = shlex.split(cli("reproduce", "regression", "--copy", tmp_path).stdout)
    runs = document(cli(*command[1:], "--runs", 4, "--jobs", 1, "--json"))["runs"]
    for row in found["rows"]:
        assert row["measured"] == np.mean([r["solved"] for r in runs if r["setup"] == row["setup"]])

    setups = derivo.Experiment.from_file(command[-1]).setups
    first, second = (
        [derivo.Run(setups[name], 42, run).finish() for run in range(4)]
        for name in ("cfg-gp 1", "ge 1")
    )
    contrasts = {each["measure"]: each for each in found["contrasts"] if each["rival"] == "ge 1"}
    assert contrasts["mean height"]["baseline"] == "cfg-gp 1"
    heights = [run.history["mean_height"][-1] for run in second]
    assert contrasts["mean height"]["of_rival"] == pytest.approx(np.mean(heights))
    ends = [
        [(r.solved_at, 0) if r.solved else (101, r.best.fitness) for r in runs]
        for runs in (first, second)
    ]
    wins = [(one < other) + (one == other) / 2 for one in ends[0] for other in ends[1]]
    assert contrasts["better finish"]["of_baseline"] == pytest.approx(np.mean(wins))


def test_one_run_of_reduction_has_no_published_figure_and_decides_nothing(reproduce):
    found = document(reproduce("reduction", "--runs", 1, "--json"))
    assert [row["published"] for row in found["rows"]] == [None] * 8
    assert [answer["verdict"] for answer in found["answers"]] == ["undecided"] * 8


@pytest.mark.slow
def test_an_interrupted_study_goes_on_and_is_reported(reproduce, tmp_path, monkeypatch):
    arguments = ("ant", "--runs", 2, "--out", tmp_path)
    with monkeypatch.context() as patch:
        original, started = derivo.Run.step, []

        def step(run, seconds):
            started.append(run.generations)
            if started.count(0) == 8:
                raise KeyboardInterrupt
            original(run, seconds)

        patch.setattr(derivo.Run, "step", step)
        stopped = reproduce(*arguments)
    assert stopped.exit_code == 130
    assert "Repeat the command" in stopped.stderr
    assert 0 < derivo.load_results(tmp_path / "ant").missing < 12

    assert reproduce(*arguments).stdout.startswith(reproduce(*arguments[:3]).stdout)
    assert 'href="ant/report.html"' in (tmp_path / "report.html").read_text()
    page = (tmp_path / "ant" / "report.html").read_text()
    assert all(text in page for text in ("Published against measured", "71.0%", "<img"))


def test_the_overview_keeps_the_studies_of_earlier_commands(reproduce, tmp_path, monkeypatch):
    def without_plots(findings, results):
        (tmp_path / findings.study.name / "report.html").touch()

    monkeypatch.setattr("derivo_plugins.studies.overview.write_study_report", without_plots)

    def linked_after(study):
        assert reproduce(study, "--runs", 1, "--out", tmp_path).exit_code == 0
        return re.findall(r'href="(.*)/report.html"', (tmp_path / "report.html").read_text())

    assert linked_after("adf") == ["adf"]
    assert linked_after("regression") == ["regression", "adf"]
    shutil.rmtree(tmp_path / "adf")
    assert linked_after("regression") == ["regression"]


def test_timetabling_without_data_says_where_to_get_it(reproduce):
    assert "cMA-ETP-Toronto" in reproduce("timetabling").stdout
    found = document(reproduce("timetabling", "--json"))
    assert (found["rows"], found["skipped"]) == ([], ["timetabling"])


def test_timetabling_rows_belong_to_their_instances(reproduce, tmp_path):
    study = studies()["timetabling"]
    (tmp_path / "toronto").mkdir()
    for name in study.instances:
        (tmp_path / "toronto" / f"{name}.stu").write_text("1 2\n2 3\n")
    found = document(reproduce("timetabling", "--runs", 1, "--data", tmp_path, "--json"))
    assert (len(found["rows"]), len(found["times"])) == (60, 6)
    published = {row["setup"]: row["published"] for row in found["rows"]}
    assert published["ge fixed original hec-s-92"] == 12.2
    experiment = study.experiment(tmp_path)
    names = [f"{setup} {instance}" for setup in study.costs for instance in study.instances]
    assert [row["setup"] for row in found["rows"]] == names
    for name, (label, setup) in zip(names, experiment.setups.items(), strict=True):
        assert name == f"{label.rpartition(' ')[0]} {setup.problem.instance.stem}"


def test_mistakes_are_refused_before_any_run(reproduce, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    (tmp_path / "ant").mkdir()
    for arguments, message in [
        (["regresion"], "'regression'"),
        (["--data", tmp_path], "lacks car-s-91.stu"),
        (["--out", tmp_path], "is another report"),
        (["--copy", tmp_path], "never overwritten"),
        (["--copy", tmp_path / "new", "--runs", 3], "--copy runs nothing"),
        (["--copy", tmp_path / "report.html" / "new"], "Cannot copy"),
    ]:
        result = reproduce(*arguments)
        assert (result.exit_code, result.stdout) == (2, "")
        assert message in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["ant", "report.html"]
    assert (tmp_path / "report.html").read_text() == "mine"
