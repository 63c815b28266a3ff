import json
import signal
import subprocess
import sys
import time

import pytest

import derivo


def test_run_compares_methods_and_repeats_python(cli):
    arguments = ["run", "--problem", "parity", "--method", "ge", "--method", "cfg-gp", "--seed", 3]
    arguments += ["--set", "problem.bits=3", "--set", "population=50", "--runs", 2]
    runs = json.loads(cli(*arguments, "--json").stdout)["runs"]
    assert [(run["setup"], run["run"]) for run in runs] == [
        (method, number) for method in ("ge", "cfg-gp") for number in (0, 1)
    ]
    best = derivo.evolve({"name": "parity", "bits": 3}, method="ge", population=50, seed=3).best
    assert (runs[0]["best"]["phenotype"], runs[0]["best"]["fitness"]) == (
        best.phenotype,
        best.fitness,
    )
    shown = cli(*arguments).stdout
    assert any(run["best"]["phenotype"] in shown for run in runs)


def test_list_shows_settings_and_packages(cli):
    listing = cli("list").stdout
    assert all(text in listing for text in ("santa-fe  (derivo)", "wraps = 0", "population = 500"))
    assert "santa-fe" not in cli("list", "operators").stdout


@pytest.mark.parametrize(
    ("arguments", "grammar", "message"),
    [
        ("--problem santafe", None, "Did you mean 'santa-fe'?"),
        ("--problem quartic --set selection.sise=3", None, "Did you mean 'size'?"),
        ("--problem quartic --set population", None, "KEY=VALUE"),
        ("--problem quartic --set population=many", None, "must be a whole number"),
        ("--problem quartic --set max_height=1", None, "Raise it to 2"),
        ("--problem quartic --grammar missing.bnf", None, "missing.bnf"),
        ("--problem quartic", "<e> ::= x\n | <exp>+x", "line 2: <exp> is not defined"),
        ("--problem quartic", "<e> ::= x | <f>\n<f> ::= (<f>)", "line 2: <f> can never terminate"),
        ("--problem quartic", "<e> ::= x | <e>+y", "'y' is not a name"),
        ("", None, "--problem"),
    ],
)
def test_a_mistake_gives_status_2_and_its_cure(arguments, grammar, message, cli, tmp_path):
    arguments = arguments.split()
    if grammar:
        (tmp_path / "g.bnf").write_text(grammar)
        arguments += ["--grammar", tmp_path / "g.bnf"]
    result = cli("run", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.slow
def test_ctrl_c_inside_c_shows_the_best_so_far(tmp_path):
    """One batch here would take minutes."""
    (tmp_path / "watch.py").write_text(
        "import pathlib, derivo.cli, derivo.engine.scheduler as s\n"
        "timed = s.Scheduler._timed\n"
        "def announcing(*arguments):\n"
        "    scores = timed(*arguments)\n"
        "    pathlib.Path('started').touch()\n"
        "    return scores\n"
        "s.Scheduler._timed = announcing\n"
        "derivo.cli.main()\n"
    )
    settings = ["problem.bits=24", "population=4000", "max_nodes=9000"]
    settings.append("initialiser={name='full', max_height=12}")
    command = [sys.executable, "watch.py", "run", "--problem", "parity"]
    command += [word for setting in settings for word in ("--set", setting)]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            while not (tmp_path / "started").exists() and process.poll() is None:
                time.sleep(0.02)
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            shown = process.communicate(timeout=30)[0]
        finally:
            process.kill()
    assert process.returncode == 130
    assert " and " in shown
