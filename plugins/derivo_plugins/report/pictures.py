"""The picture that a problem draws of a program."""

from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from derivo import DataError
from derivo.experiments import Results, file_digest, files_of, is_plain, moved, relocated, revive
from derivo.protocols import defines
from derivo.registry import registry, resolve


def picture(results: Results, setup: str, phenotype: str) -> Figure | None:
    """None if the problem draws nothing."""
    live = results.setups.get(setup)
    problem = live.problem if live else _recorded_problem(results, setup)
    if not defines(problem, "draw"):
        return None
    figure = Figure(figsize=(5.6, 4.2), layout="constrained")
    problem.draw(phenotype, figure)
    if engine := figure.get_layout_engine():  # once, where saving would draw all twice to do it
        engine.execute(figure)
        figure.set_layout_engine(None)
    return figure


def _recorded_problem(results: Results, setup: str) -> Any:
    """Only an installed problem that draws is built. Nothing that the folder names is imported."""
    entry = results.entries[setup]
    name, given = entry["resolved"]["problem"].get("name"), entry["given"]["problem"]
    if name not in registry().entries("problem"):
        return None
    if not defines(registry().find("problem", name).load(), "draw"):
        return None
    if not is_plain(given):
        raise DataError("the problem was given objects in Python, which the folder does not hold.")
    settings = {**(revive(given) if isinstance(given, dict) else {}), "name": name}
    move = partial(relocated, results.manifest, results.folder or Path())
    problem = resolve("problem", moved(settings, move))
    for path in files_of(problem):
        if file_digest(path) not in results.manifest["sha256"].values():
            raise DataError(f"{path} has changed since the runs.")
    return problem
