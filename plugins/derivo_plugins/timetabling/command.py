"""`derivo timetable`. The numerical modules are imported only when a subcommand runs."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import click

from derivo import DataError, SettingError
from derivo.cli import INTERRUPTED, json_option

if TYPE_CHECKING:
    from derivo_plugins.timetabling.instance import Instance
    from derivo_plugins.timetabling.solver import Solver
    from derivo_plugins.timetabling.timetable import Timetable

NOT_A_SOLUTION = 1
LOG_SECONDS = 5
_INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
_OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)
_TIMETABLES, _PICTURES = (".csv", ".sol"), (".png", ".svg", ".pdf")


def _seats(context: click.Context, option: click.Parameter, text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(count) for count in text.split(",")]
    except ValueError:
        raise click.BadParameter("give a whole number, or one for each slot: 300,300,120") from None


def _shared_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option("--seats", callback=_seats, metavar="N[,N...]", help="In every or each slot."),
        click.option("--rules", type=_INPUT, help="A table of exam, rule (pin or bar) and slot."),
        click.option("--student-column", help="Of a table. Default: found by its name."),
        click.option("--exam-column", help="Of a table. Default: found by its name."),
        click.option("--picture", type=_OUTPUT, help="Draw it to a .png, .svg or .pdf file."),
        json_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.group()
def timetable() -> None:
    """Make and check exam timetables.

    FILE is a Toronto .stu file, or a CSV or Excel table with a row for each student and exam.
    Slots are numbered from 0. The exit status is 1 if the timetable is not a solution.
    """


@timetable.command()
@click.argument("file", type=_INPUT, required=False)
@click.option("--slots", type=int, help="How many there are. Required with a FILE.")
@click.option("--seconds", type=float, help="The budget. Default: 10.")
@click.option("--steps", type=int, help="A budget that repeats exactly; a million take about 1 s.")
@click.option("--seed", type=int, help="Default: a fresh one, which is printed.")
@click.option("--jobs", type=int, help="Threads. Default: the cores available.")
@click.option("--out", type=_OUTPUT, help="A .csv or .sol file. Default: CSV on standard output.")
@click.option("--start", type=_INPUT, help="Repair and improve this timetable.")
@click.option("--heuristic", type=_INPUT, help="Construct with the heuristic in this file.")
@click.option("--save-heuristic", type=_OUTPUT, help="Write the best heuristic to this file.")
@click.option("--construction", type=float, help="Its share of the budget. Default: 0.02.")
@_shared_options
def solve(file: Path | None, slots: int | None, **options: Any) -> None:
    """Make a timetable for the enrolments in FILE, or for a demo university.

    Ctrl-C writes the best timetable so far.
    """
    started = time.perf_counter()
    from derivo_plugins.timetabling.solver import Unsolved

    if file is not None and slots is None:
        raise SettingError("Say how many slots there are, as in: --slots 20")
    outputs = {"out": _TIMETABLES, "picture": _PICTURES, "save_heuristic": ()}
    _check_outputs(options, outputs, [file, options["rules"]])
    solver, status = _solver(_instance(file, slots, options), options, started), 0
    try:
        with _progress() as report:
            solver.run(report)
    except Unsolved as failure:
        click.echo(str(failure), err=True)
        status = NOT_A_SOLUTION
    except KeyboardInterrupt:
        verdict = "this is the best so far" if solver.best.valid else "no solution was found yet"
        click.echo(f"Interrupted: {verdict}.", err=True)
        status = INTERRUPTED
        if (out := options["out"]) and solver.best.valid and not _improves(solver.best, out):
            options["out"] = out.with_suffix(f".interrupted{out.suffix}")
            click.echo(f"{out} is left alone. This one is in {options['out']}.", err=True)
    _deliver(solver, options)
    raise SystemExit(status)


@timetable.command()
@click.argument("file", type=_INPUT)
@click.argument("timetable_file", metavar="TIMETABLE", type=_INPUT)
@click.option("--slots", type=int, help="How many there are. Default: as many as it uses.")
@_shared_options
def score(file: Path, timetable_file: Path, slots: int | None, **options: Any) -> None:
    """Check a TIMETABLE: `exam slot` lines in a .sol file, or a table with those columns."""
    from derivo_plugins.timetabling.instance import MAX_SLOTS
    from derivo_plugins.timetabling.timetable import Timetable
    from derivo_plugins.timetabling.timetable_files import read_timetable

    _check_outputs(options, {"picture": _PICTURES}, [file, timetable_file])
    if slots is None and len(options["seats"] or ()) > 1:
        slots = len(options["seats"])
    instance = _instance(file, MAX_SLOTS if slots is None else slots, options)
    scored = read_timetable(timetable_file, instance)
    if slots is None:
        used = max(scored.slots.max() + 1, 1)
        trimmed: dict[str, Any] = {
            "allowed": instance.allowed[:, :used],
            "seats": instance.seats[:used],
        }
        scored = Timetable(attrs.evolve(instance, **trimmed), scored.slots)
    for fault in scored.faults():
        click.echo(fault, err=options["as_json"])
    click.echo(json.dumps(scored.summary()) if options["as_json"] else _verdict(scored))
    _draw(scored, options["picture"])
    raise SystemExit(0 if scored.valid else NOT_A_SOLUTION)


@timetable.command()
@click.option("--exams", type=int, default=120, show_default=True)
@click.option("--slots", type=int, default=24, show_default=True, help="So many will be enough.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def demo(exams: int, slots: int, seed: int) -> None:
    """Print the enrolments of a made-up university as CSV."""
    from derivo_plugins.timetabling.demo import generate_enrolments

    rows = (f"{student},{exam}" for student, exam in generate_enrolments(exams, slots, seed))
    click.echo("\n".join(["student,exam", *rows]))


def _check_outputs(
    options: dict[str, Any], suffixes: dict[str, tuple[str, ...]], inputs: list[Path | None]
) -> None:
    """Before the search, so that its result cannot be lost and no input overwritten."""
    taken = [path.resolve() for path in inputs if path]
    for key, allowed in suffixes.items():
        if (path := options[key]) is None:
            continue
        option = "--" + key.replace("_", "-")
        if allowed and path.suffix.lower() not in allowed:
            raise SettingError(f"{option} is {path}, but must end in {' or '.join(allowed)}.")
        if path.resolve() in taken:
            raise SettingError(f"{option} would overwrite {path}. Name another file.")
        if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise DataError(f"Cannot write {path}: its folder is missing or read-only.")
        taken.append(path.resolve())


def _instance(file: Path | None, slots: int | None, options: dict[str, Any]) -> "Instance":
    from derivo_plugins.timetabling.problem import Timetabling

    given = {key: options[key] for key in ("seats", "rules", "student_column", "exam_column")}
    instance = Timetabling(instance=file, slots=slots, **given).instances[0]
    if instance.columns:
        click.echo(f"{file}: {instance.columns}.", err=True)
    return instance


def _solver(instance: "Instance", options: dict[str, Any], started: float) -> "Solver":
    from derivo_plugins.timetabling.reading import read_text
    from derivo_plugins.timetabling.solver import Plan, Solver
    from derivo_plugins.timetabling.timetable_files import read_timetable

    keys = ("seconds", "steps", "seed", "jobs", "construction")
    given = {key: options[key] for key in keys if options[key] is not None}
    if options["start"]:
        if options["save_heuristic"]:
            raise SettingError("With --start nothing is constructed, so no heuristic can be saved.")
        given["start"] = read_timetable(options["start"], instance)
    if options["heuristic"]:
        given["heuristic"] = read_text(options["heuristic"]).strip()
    return Solver(instance, Plan(**given), started)


@contextmanager
def _progress() -> Iterator[Callable[["Solver"], None]]:
    """A bar on a terminal, and a line now and then in a log."""
    from rich.console import Console
    from rich.progress import Progress

    console, logged = Console(stderr=True), time.monotonic()

    def state(solver: "Solver") -> str:
        left = len(solver.best.unplaced)
        return f"{solver.phase}: " + (
            f"{left} left over" if left else f"cost {solver.best.cost:.4f}"
        )

    def log(solver: "Solver") -> None:
        nonlocal logged
        if time.monotonic() >= logged + LOG_SECONDS:
            logged = time.monotonic()
            click.echo(f"{solver.progress:4.0%} {state(solver)}", err=True)

    if not console.is_terminal:
        yield log
        return
    with Progress(console=console, transient=True) as bar:
        task = bar.add_task("Constructing", total=1)
        yield lambda solver: bar.update(task, description=state(solver), completed=solver.progress)


def _improves(found: "Timetable", path: Path) -> bool:
    from derivo_plugins.timetabling.timetable_files import read_timetable

    try:
        earlier = read_timetable(path, found.instance)
    except DataError:
        return not path.exists()
    return earlier.valid and found.penalty < earlier.penalty


def _deliver(solver: "Solver", options: dict[str, Any]) -> None:
    """What is no solution never takes the place of one."""
    from derivo_plugins.timetabling.timetable_files import as_csv, write_text, write_timetable

    best, out = solver.best, options["out"]
    if out is not None and best.valid:
        write_timetable(best, out)
    elif out is not None and best.by_name():
        write_timetable(best, partial := out.with_suffix(f".partial{out.suffix}"))
        click.echo(f"The exams that could be placed are in {partial}.", err=True)
    if options["as_json"]:
        obstacle = solver.obstacle and attrs.asdict(solver.obstacle)
        left = [best.instance.names[exam] for exam in best.unplaced]
        record = {"seed": solver.seed, "heuristic": solver.heuristic, "timetable": best.by_name()}
        click.echo(json.dumps(best.summary() | {"left_over": left, "proof": obstacle} | record))
    else:
        if out is None and best.valid:
            click.echo(as_csv(best), nl=False)
        click.echo(f"{_verdict(best)} Seed {solver.seed}.", err=out is None)
    if options["save_heuristic"] and solver.heuristic:
        write_text(options["save_heuristic"], solver.heuristic + "\n")
    _draw(best, options["picture"])


def _verdict(scored: "Timetable") -> str:
    instance, summary = scored.instance, scored.summary()
    if scored.valid:
        return (
            f"Clash-free: {instance.exams} exams in {instance.slots} slots, penalty "
            f"{scored.penalty}, cost {scored.cost:.4f} for each of {instance.students} students."
        )
    faults = (f"{key} {summary[key]}" for key in scored.FAULTS if summary[key])
    return f"Not a solution: {', '.join(faults)}."


def _draw(drawn: "Timetable", path: Path | None) -> None:
    if path is not None:
        from derivo_plugins.timetabling.picture import save

        save(drawn, path)
