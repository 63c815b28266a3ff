"""`derivo fit`, `derivo predict` and `derivo export`."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from derivo import SettingError
from derivo.cli import INTERRUPTED, assigned, json_option
from derivo.files import write_atomically

if TYPE_CHECKING:
    from derivo.engine import Callback, Run

_FILE = click.Path(dir_okay=False, path_type=Path)
_primitive_option = click.option(
    "--primitive",
    "primitives",
    multiple=True,
    metavar="NAME=MODULE:FUNCTION",
    help="A NumPy function of your own for the formulas.",
)
_sheet_option = click.option("--sheet", help="Of a workbook that has several tables.")
_column_option = partial(click.option, metavar="COLUMN", multiple=True)


@click.command()
@click.argument("table", type=_FILE)
@_sheet_option
@click.option("--target", required=True, metavar="COLUMN", help="The column to predict.")
@click.option("--test", type=_FILE, help="A table to score on, in place of held-back rows.")
@click.option("--test-share", default=0.25, help="Of the rows, to hold back. Default: 0.25.")
@_column_option("--group", multiple=False, help="Hold back whole subjects, which this names.")
@_column_option("--order", multiple=False, help="Hold back the latest rows by this.")
@_column_option("--weight", multiple=False, help="How much each row counts.")
@_column_option("--ignore", help="A column that is no input.")
@_column_option("--keep", help="An input that looks like names or row numbers.")
@_column_option("--category", "categories", help="An input whose numbers or codes are categories.")
@_column_option("--rises", help="The target never falls as this rises.")
@_column_option("--falls", help="The target never rises as this rises.")
@click.option("--classify", is_flag=True, help="The target's numbers are classes.")
@click.option("--grammar", help="A BNF file. Default: one built from the columns.")
@_primitive_option
@click.option("--seconds", type=float, help="For the search. Default: a number of generations.")
@click.option("--seed", type=click.IntRange(0), help="Default: a fresh one, which is printed.")
@click.option("--jobs", type=click.IntRange(1), help="Threads. Default: the cores available.")
@click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="KEY=VALUE",
    help="A setting, such as max_size=30, parsimony=3, generations=50 or search.method=ge.",
)
@click.option("--save", type=_FILE, help="Keep the model here, for `predict` and `export`.")
@click.option("--size", type=click.IntRange(1), help="Take the best model within this size.")
@json_option
def fit(
    table: Path,
    primitives: tuple[str, ...],
    jobs: int | None,
    assignments: tuple[str, ...],
    save: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Find a formula for a column of a table."""
    from derivo_plugins.fit import holdout, printing
    from derivo_plugins.fit.options import FitOptions

    settings = {key: given.pop(key) for key in ("grammar", "seconds", "rises", "falls")}
    settings = assigned(settings | {"threads": jobs, "primitives": _named(primitives)}, assignments)
    FitOptions.of(**settings)
    _check_output(save, [table, given["test"], settings["grammar"]])
    with _progress() as callbacks, redirect_stdout(sys.stderr):
        report = holdout.fit_table(table, callbacks=callbacks, **given, **settings)
    try:
        if save is not None:
            report.model.save(_beside(save) if report.interrupted and save.is_file() else save)
    finally:
        click.echo(printing.as_json(report) if as_json else str(report))
    if report.interrupted:
        click.echo("Interrupted: these are the results so far.", err=True)
        raise SystemExit(INTERRUPTED)


@click.command()
@click.argument("saved", metavar="MODEL", type=_FILE)
@click.argument("table", type=_FILE)
@click.option("--out", type=_FILE, help="A CSV file. Default: standard output.")
@_sheet_option
@click.option("--outside", is_flag=True, help="Add whether each row lies outside the fitted data.")
@click.option("--probabilities", is_flag=True, help="Add each class's probability.")
@_primitive_option
@json_option
def predict(
    saved: Path,
    table: Path,
    out: Path | None,
    sheet: str | None,
    outside: bool,
    probabilities: bool,
    primitives: tuple[str, ...],
    as_json: bool,
) -> None:
    """Apply a model that `derivo fit` saved to each row of a table."""
    import numpy as np

    from derivo_plugins.fit import printing
    from derivo_plugins.fit.model import Model

    _check_output(out, [saved, table])
    model = Model.load(saved, _named(primitives))
    if probabilities and not model.classes:
        raise SettingError(f"{saved} predicts a number, so it has no probabilities.")
    frame = model.table(table, sheet)
    cells = model.cells(frame)
    with redirect_stdout(sys.stderr):
        outputs = model.outputs(cells, len(frame))
    columns = {"row": frame.index.to_numpy(), "prediction": model.predictions(outputs)}
    if probabilities:
        chances = np.exp(model.log_chances(outputs)).T
        columns |= {f"p({label})": each for label, each in zip(model.classes, chances, strict=True)}
    if outside or as_json:
        columns["outside"] = model.outside(frame)
    if as_json:
        lists = {name: values.tolist() for name, values in columns.items()}
        text = json.dumps(printing.finite(lists)) + "\n"
    else:
        text = printing.as_csv(columns)
    if out is None:
        click.echo(text, nl=False)
    else:
        write_atomically(out, text)
    for remark in printing.remarks(model, frame, cells):
        click.echo(remark, err=True)
    if len(rows := frame.index.to_numpy()[~np.isfinite(outputs).all(1)]):
        click.echo(
            f"The formula has no finite value on {len(rows):,} row(s), first {rows[0]}.", err=True
        )


@click.command()
@click.argument("saved", metavar="MODEL", type=_FILE)
@click.option(
    "--to",
    "form",
    type=click.Choice(["numpy", "sympy", "latex"], case_sensitive=False),
    default="numpy",
    help="A Python module with a function or an expression, or LaTeX. Default: numpy.",
)
@_primitive_option
def export(saved: Path, form: str, primitives: tuple[str, ...]) -> None:
    """Print a model that `derivo fit` saved, for use elsewhere."""
    from derivo_plugins.fit import exports
    from derivo_plugins.fit.model import Model

    write = {
        "numpy": exports.numpy_source,
        "sympy": exports.sympy_source,
        "latex": exports.latex_source,
    }
    click.echo(write[form](Model.load(saved, _named(primitives))).rstrip())


def _named(primitives: Sequence[str]) -> dict[str, str]:
    """NAME= may be left out where it is the function's own name."""
    parts = (each.rpartition("=") for each in primitives)
    return {name or function.rpartition(":")[2]: function for name, _, function in parts}


def _beside(earlier: Path) -> Path:
    """The model of an unfinished search replaces none that is there."""
    names = (f"{earlier.stem}.unfinished{number or ''}{earlier.suffix}" for number in count())
    path = next(each for each in map(earlier.with_name, names) if not each.exists())
    click.echo(f"{earlier} is left as it was. This unfinished model goes to {path}.", err=True)
    return path


def _check_output(path: Path | None, inputs: Sequence[Any]) -> None:
    """Before the work is done rather than after."""
    if path is None:
        return
    if not path.parent.is_dir():
        raise SettingError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.suffix.lower().startswith(".xls"):
        raise SettingError(f"{path} would hold text, not a workbook. Give it another ending.")
    if any(each and Path(str(each)).resolve() == path.resolve() for each in inputs):
        raise SettingError(f"{path} is an input. Write to another file.")


@contextmanager
def _progress() -> Iterator[list["Callback"]]:
    if not sys.stderr.isatty():
        yield []
        return
    from rich.console import Console

    with Console(stderr=True).status("Reading") as status:
        generations = 0

        def advance(run: "Run") -> None:
            nonlocal generations
            generations += 1
            status.update(f"Searching: {generations} generations. Ctrl-C shows the best so far.")

        yield [advance]
