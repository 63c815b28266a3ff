"""`derivo timetable`. The numerical modules are imported only when a subcommand runs."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import click

from derivo import SettingError
from derivo.cli import json_option
from derivo.files import read_text

if TYPE_CHECKING:
    from derivo_plugins.timetabling.instance import Instance
    from derivo_plugins.timetabling.solver import Plan

_INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
_OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)
_TABLES = {
    "calendar": "date, start, minutes, and perhaps penalty",
    "rooms": "room, seats, and perhaps penalty, shared and closed",
    "exams": "exam, minutes, and perhaps title",
    "rules": "exam, rule, and slot, date, room or other",
}


def _seats(context: click.Context, option: click.Parameter, text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(count) for count in text.split(",")]
    except ValueError:
        raise click.BadParameter("give a whole number, or one for each slot: 300,300,120") from None


def _weights(context: click.Context, option: click.Parameter, texts: list[str]) -> dict[str, int]:
    try:
        pairs = (text.split("=") for text in texts)
        return {name.strip().replace("-", "_"): int(value) for name, value in pairs}
    except ValueError:
        raise click.BadParameter("give a name and a whole number: two_in_a_day=50") from None


def _options(*options: Any) -> Callable[[Any], Any]:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


_shared_options = _options(
    click.option("--slots", type=int, help="How many there are, if there is no calendar."),
    *(
        click.option(f"--{key}", type=_INPUT, help=f"A table of {of}.")
        for key, of in _TABLES.items()
    ),
    click.option("--seats", callback=_seats, metavar="N[,N...]", help="In every or each slot."),
    click.option("--most-rooms", type=int, metavar="N", help="Split no exam over more."),
    click.option(
        "--weight", "weights", multiple=True, callback=_weights, metavar="NAME=N", help="A penalty."
    ),
    click.option("--student-column", help="Of FILE. Default: found by its name."),
    click.option("--exam-column", help="Of FILE, or two as in Subject+Number. Default: found."),
    click.option("--sheet", help="Of FILE, if it is a workbook."),
    *(click.option(f"--{key}-sheet", help=f"Of --{key}, or else of FILE.") for key in _TABLES),
    click.option("--students", type=_OUTPUT, help="Write each student's exams: .csv or .xlsx."),
    click.option("--picture", type=_OUTPUT, help="Draw it to a .png, .svg or .pdf file."),
    json_option,
)
_search_options = _options(
    click.option("--seconds", type=float, help="The budget. Default: 10."),
    click.option("--steps", type=int, help="A budget that repeats; a million take about 1 s."),
    click.option("--seed", type=int, help="Default: a fresh one, which is printed."),
    click.option("--jobs", type=int, help="Threads. Default: the cores available."),
    click.option("--out", type=_OUTPUT, help=".xlsx, .csv, .sol or .sln. Default: CSV, printed."),
)


@click.group()
def timetable() -> None:
    """Make, check and repair exam timetables.

    FILE is a CSV or Excel table of who sits which exam, a Toronto .stu file, or an .exam file of
    ITC 2007. Slots are numbered from 0. The exit status is 1 if the timetable is not a solution.
    """


@timetable.command()
@click.argument("file", type=_INPUT, required=False)
@_search_options
@click.option("--start", type=_INPUT, help="Improve this timetable. Any exam may move.")
@click.option("--heuristic", type=_INPUT, help="Search with the evolved heuristic in this file.")
@_shared_options
def solve(file: Path | None, **options: Any) -> None:
    """Make a timetable for the enrolments in FILE, or for a demo university.

    Ctrl-C writes the best timetable so far.
    """
    started = time.perf_counter()
    from derivo_plugins.timetabling.outputs import Outputs
    from derivo_plugins.timetabling.solver import Solver
    from derivo_plugins.timetabling.text_files import MAX_CHARACTERS
    from derivo_plugins.timetabling.timetable_files import read_published

    outputs = Outputs.of(options, file, *map(options.get, (*_TABLES, "heuristic")))
    instance = _instance(file, options)
    if start := options["start"]:
        published = read_published(start, instance, strict=True)
        outputs, start = outputs.keeping(published, start), published.timetable
    heuristic = options["heuristic"] and read_text(options["heuristic"], MAX_CHARACTERS).strip()
    outputs.search(Solver(instance, _plan(options, start=start, heuristic=heuristic), started))


@timetable.command()
@click.argument("file", type=_INPUT)
@click.argument("timetable_file", metavar="TIMETABLE", type=_INPUT)
@_search_options
@_shared_options
def repair(file: Path, timetable_file: Path, **options: Any) -> None:
    """Mend a published TIMETABLE after enrolments, exams, sittings or rooms have changed.

    It moves as few exams as it can, and lists them.
    """
    started = time.perf_counter()
    from derivo_plugins.timetabling.outputs import Outputs
    from derivo_plugins.timetabling.repairing import Repairer
    from derivo_plugins.timetabling.timetable_files import read_published

    outputs = Outputs.of(options, file, timetable_file, *map(options.get, _TABLES))
    published = read_published(timetable_file, instance := _instance(file, options))
    if published.additions:
        click.echo(f"{timetable_file}: {published.additions} will not be carried over.", err=True)
    if not instance.rules:
        click.echo("No --rules are given, so an exam that moves keeps none.", err=True)
    outputs.keeping(published, timetable_file).search(Repairer(published, _plan(options), started))


@timetable.command()
@click.argument("file", type=_INPUT)
@click.argument("timetable_file", metavar="TIMETABLE", type=_INPUT)
@_shared_options
def score(file: Path, timetable_file: Path, **options: Any) -> None:
    """Check a TIMETABLE: a table as solve writes it, or a .sol or .sln file.

    Without --slots or --calendar, there are as many slots as it uses.
    """
    from derivo_plugins.timetabling.instance import MAX_SLOTS
    from derivo_plugins.timetabling.outputs import Outputs
    from derivo_plugins.timetabling.timetable import Timetable
    from derivo_plugins.timetabling.timetable_files import read_published

    outputs = Outputs.of(options, file, timetable_file, *map(options.get, _TABLES))
    if options["slots"] is None and len(options["seats"] or ()) > 1:
        options["slots"] = len(options["seats"])
    unbounded = not _knows_slots(file, options)
    instance = _instance(file, options | {"slots": MAX_SLOTS} if unbounded else options)
    scored = (published := read_published(timetable_file, instance, strict=True)).timetable
    if unbounded:
        instance = attrs.evolve(instance, seats=instance.seats[: max(scored.slots.max() + 1, 1)])
        scored = Timetable(instance, scored.slots, scored.seating)
    outputs.keeping(published, timetable_file).score(scored)


@timetable.command()
@click.option("--exams", type=int, default=120, show_default=True)
@click.option("--students", type=int, help="Default: 15 for each exam.")
@click.option("--slots", type=int, default=24, show_default=True, help="So many will be enough.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write them to this new folder, with durations, a calendar, rooms and rules.",
)
def demo(exams: int, students: int | None, slots: int, seed: int, folder: Path | None) -> None:
    """Print the enrolments of a made-up university as CSV."""
    from derivo_plugins.timetabling.demo import generate_enrolments, generate_office
    from derivo_plugins.timetabling.publishing import write_tables

    enrolments = generate_enrolments(exams, slots, seed, students)
    if folder is None:
        click.echo("\n".join(["student,exam", *(f"{who},{exam}" for who, exam in enrolments)]))
        return
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise SettingError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    for name, table in generate_office(enrolments, slots).items():
        write_tables(folder / f"{name}.csv", table=table)


def _knows_slots(file: Path | None, options: dict[str, Any]) -> bool:
    from derivo_plugins.timetabling.sheets import titles_in, usual_title

    told = any(options[key] is not None for key in ("slots", "calendar", "calendar_sheet"))
    if told or file is None or file.suffix.lower() == ".exam":
        return True
    return usual_title("calendar", titles_in(file)) is not None


def _instance(file: Path | None, options: dict[str, Any]) -> "Instance":
    from derivo_plugins.timetabling.sources import Sources

    if not _knows_slots(file, options):
        raise SettingError("Give a --calendar, or say how many slots there are, as in: --slots 20")
    instance = Sources(**{key: options[key] for key in attrs.fields_dict(Sources)}).load(file)
    if instance.columns:
        click.echo(f"{file}: {instance.columns}.", err=True)
    for note in instance.notes:
        click.echo(note, err=True)
    return instance


def _plan(options: dict[str, Any], **more: Any) -> "Plan":
    from derivo_plugins.timetabling.solver import Plan

    return Plan(**{key: options[key] for key in ("seconds", "steps", "seed", "jobs")}, **more)
