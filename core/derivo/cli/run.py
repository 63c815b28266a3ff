"""`derivo run` and `derivo resume`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from derivo import experiments
from derivo.cli.executing import execute, execution_options
from derivo.cli.options import changes_in, json_option, set_option
from derivo.cli.summary import conclude
from derivo.errors import SettingError
from derivo.experiments import Experiment
from derivo.registry.overrides import with_settings

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("file", required=False, type=_PATH)
@click.option("--problem", help="What to solve. `derivo list problems` shows the names.")
@click.option("--method", "methods", multiple=True, help="Such as ge. Repeat it to compare.")
@click.option("--grammar", help="A file of BNF, or a logic grammar. Default: the problem's own.")
@click.option("--dialect", help="The tool that the grammar was written for, such as ponyge2.")
@set_option
@click.option("--runs", type=click.IntRange(1), help="Independent runs of each setup. Default: 1.")
@click.option("--seed", type=click.IntRange(0), help="Default: a fresh one, which is printed.")
@click.option("--out", type=_PATH, help="A new folder for the results, which can be resumed.")
@click.option("--setup", "only", multiple=True, help="Run only this setup of FILE. Repeatable.")
@click.option("--data", type=_PATH, help="A folder with the files that are not beside FILE.")
@execution_options
@json_option
def run(
    file: Path | None,
    problem: str | None,
    methods: tuple[str, ...],
    grammar: str | None,
    dialect: str | None,
    assignments: tuple[str, ...],
    runs: int | None,
    seed: int | None,
    out: Path | None,
    only: tuple[str, ...],
    data: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Evolve programs with one setup or several, and compare them.

    FILE is an experiment in TOML. The options win over what it says.
    """
    named = {"problem": problem, "grammar": grammar, "runs": runs, "seed": seed}
    changes = with_settings(named, {"grammar.dialect": dialect} if dialect else {})
    changes = with_settings(changes, changes_in(assignments))
    for key in changes.keys() & {"data", "only"}:
        raise SettingError(f"There is no setting '{key}'. A problem's own is problem.{key}.")
    if len(methods) > 1:
        changes = with_settings(changes, {"grid.method": list(dict.fromkeys(methods))})
    elif methods:
        changes = with_settings({"method": methods[0]}, changes)
    if file is not None:
        experiment = Experiment.from_file(file, data=data, only=only, **changes)
    elif only or data:
        raise SettingError("--setup and --data go with an experiment file. Name one.")
    else:
        experiment = Experiment.of(**changes)
    conclude(*execute(partial(experiment.run, out, history=False), **options), as_json)


@click.command()
@click.argument("folder", type=_PATH)
@click.option("--runs", type=click.IntRange(1), help="Raise the runs of each setup to this many.")
@execution_options
@json_option
def resume(folder: Path, runs: int | None, as_json: bool, **options: Any) -> None:
    """Finish a stopped experiment, or add runs to it.

    FOLDER is the --out of an earlier run.
    """
    conclude(*execute(partial(experiments.resume, folder, runs=runs), **options), as_json)
