"""`derivo report`."""

import gc
import warnings
from pathlib import Path

import click

import derivo

_PATH = click.Path(path_type=Path)


def _point(text: str) -> list[float]:
    try:
        return [float(each) for each in text.strip("()[] ").split(",")]
    except ValueError:
        raise ValueError("give a number for each objective, as in 30,2.5.") from None


@click.command()
@click.argument("folder", type=_PATH)
@click.option(
    "--figures",
    type=click.Choice(["svg", "pdf", "png"], case_sensitive=False),
    multiple=True,
    default=["svg"],
    help="The format of the files in figures/. Repeatable. Default: svg.",
)
@click.option(
    "--tables",
    type=click.Choice(["csv", "latex"], case_sensitive=False),
    multiple=True,
    default=["csv"],
    help="The format of the files in tables/. Repeatable. Default: csv.",
)
@click.option(
    "--control", metavar="METHOD", help="Mark the other methods as better or worse than this one."
)
@click.option(
    "--reference",
    metavar="X,Y",
    type=_point,
    help="The point to measure hypervolume from. Default: just beyond the worst of all fronts.",
)
@click.option("--out", type=_PATH, help="The folder to write to. Default: FOLDER.")
def report(
    folder: Path,
    figures: tuple[str, ...],
    tables: tuple[str, ...],
    control: str | None,
    reference: list[float] | None,
    out: Path | None,
) -> None:
    """Write a page of results, and figures and tables for a paper.

    FOLDER is the --out of `derivo run`. The page is FOLDER/report.html.
    """
    results = derivo.load_results(folder)
    if reference is not None:
        results = results.with_reference(reference)
    from derivo_plugins.report.writing import write_report  # Matplotlib is slow to import

    gc.freeze()  # the libraries last as long as the process, so collections may skip them
    with warnings.catch_warnings(record=True) as caught:
        click.echo(write_report(results, out, figures=figures, tables=tables, control=control))
    for message in dict.fromkeys(str(each.message) for each in caught):
        click.echo(f"Warning: {message}", err=True)
