"""What the commands show and write."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import attrs
import click

from derivo import DataError, DerivoError, SettingError
from derivo.cli import INTERRUPTED
from derivo_plugins.timetabling import picture, publishing
from derivo_plugins.timetabling.repairing import Move, Notice, Repairer
from derivo_plugins.timetabling.solver import Solver, Unsolved
from derivo_plugins.timetabling.timetable import Timetable
from derivo_plugins.timetabling.timetable_files import (
    Published,
    check_format,
    read_timetable,
    write_timetable,
)

NOT_A_SOLUTION = 1
LOG_SECONDS = 5
SHOWN_NOTICES = 20
_SUFFIXES = {
    "out": (".xlsx", ".csv", ".sol", ".sln"),
    "students": (".csv", ".xlsx"),
    "picture": (".png", ".svg", ".pdf"),
}


@attrs.frozen
class Outputs:
    files: dict[str, Path]
    """By the option that names each."""
    as_json: bool
    seats: publishing.Seats = publishing.NO_SEATS

    @staticmethod
    def of(options: dict[str, Any], *inputs: Path | None) -> "Outputs":
        """Checked before the search, so that its result cannot be lost and no input overwritten."""
        taken = [path.resolve() for path in inputs if path]
        files = {key: options[key] for key in _SUFFIXES if options.get(key)}
        for key, path in files.items():
            if path.suffix.lower() not in (allowed := _SUFFIXES[key]):
                raise SettingError(f"--{key} is {path}, but must end in {' or '.join(allowed)}.")
            if path.resolve() in taken:
                raise SettingError(f"--{key} would overwrite {path}. Name another file.")
            if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
                raise DataError(f"Cannot write {path}: its folder is missing or read-only.")
            taken.append(path.resolve())
        return Outputs(files, options["as_json"])

    def keeping(self, published: Published, path: Path) -> "Outputs":
        """What the office has told its students, and what it has added to its file."""
        may_hold_more = published.additions or path.suffix.lower() == ".xlsx"
        for key, file in self.files.items():
            if file.resolve() == path.resolve() and (may_hold_more or key != "out"):
                raise SettingError(f"--{key} would overwrite {path}. Name another file.")
        return attrs.evolve(self, seats=published.seats)

    def score(self, scored: Timetable) -> NoReturn:
        for fault in (faults := list(scored.faults())):
            click.echo(fault, err=self.as_json)
        record = _record(scored) | {"faults": faults}
        click.echo(json.dumps(record) if self.as_json else _verdict(scored))
        self._write(scored)
        raise SystemExit(0 if scored.valid else NOT_A_SOLUTION)

    def search(self, solver: Solver) -> NoReturn:
        if out := self.files.get("out"):
            check_format(out, solver.instance)
        status = 0
        try:
            with _progress() as report:
                solver.run(report)
        except Unsolved as failure:
            click.echo(str(failure), err=True)
            status = NOT_A_SOLUTION
        except KeyboardInterrupt:
            found = "this is the best so far" if solver.best.valid else "no solution was found yet"
            click.echo(f"Interrupted: {found}.", err=True)
            status = INTERRUPTED
        changes = solver.changes() if isinstance(solver, Repairer) and solver.best.valid else []
        notices = solver.notices() if isinstance(solver, Repairer) and solver.best.valid else []
        sheets = {"Moves": _move_rows(changes, notices)} if isinstance(solver, Repairer) else {}
        self._harmless(solver, status)._write(solver.best, **sheets)
        if self.as_json:
            click.echo(json.dumps(_search_record(solver, changes, notices)))
        else:
            if out is None and solver.best.valid:
                click.echo(publishing.as_csv(publishing.exam_rows(solver.best)), nl=False)
            lines = _move_lines(changes, notices) if sheets and solver.best.valid else []
            click.echo(
                "\n".join([*lines, f"{_verdict(solver.best)} Seed {solver.seed}."]), err=not out
            )
        raise SystemExit(status)

    def _harmless(self, solver: Solver, status: int) -> "Outputs":
        """What is unfinished never takes the place of what may be better."""
        best, out = solver.best, self.files.get("out")
        if not best.by_name():
            return attrs.evolve(self, files={})
        if best.valid and (status != INTERRUPTED or not any(map(Path.exists, self.files.values()))):
            return self
        if best.valid and out and not isinstance(solver, Repairer) and _beats(best, out):
            return self
        mark = "interrupted" if best.valid else "partial"
        files = {key: path.with_suffix(f".{mark}{path.suffix}") for key, path in self.files.items()}
        if files:
            what = "Earlier files are kept. This" if best.valid else "What could be placed"
            click.echo(f"{what} is in {', '.join(map(str, files.values()))}.", err=True)
        return attrs.evolve(self, files=files)

    def _write(self, timetable: Timetable, **sheets: publishing.Table) -> None:
        if out := self.files.get("out"):
            write_timetable(timetable, out, self.seats, **sheets)
        if students := self.files.get("students"):
            publishing.write_tables(
                students, Students=publishing.student_rows(timetable, self.seats)
            )
        if drawing := self.files.get("picture"):
            picture.save(timetable, drawing)


def _beats(found: Timetable, path: Path) -> bool:
    try:
        earlier = read_timetable(path, found.instance)
    except DerivoError:
        return False
    return earlier.valid and found.penalty < earlier.penalty


@contextmanager
def _progress() -> Iterator[Callable[[Solver], None]]:
    """A bar on a terminal, and a line now and then in a log."""
    from rich.console import Console
    from rich.progress import Progress

    console, logged = Console(stderr=True), time.monotonic()

    def state(solver: Solver) -> str:
        left = len(solver.best.unplaced)
        return f"{solver.phase}: " + (
            f"{left} left over" if left else f"cost {solver.best.cost:.4f}"
        )

    def log(solver: Solver) -> None:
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


def _record(timetable: Timetable) -> dict[str, Any]:
    columns = timetable.instance.columns or None
    return timetable.summary() | {"hardships": publishing.hardships(timetable), "columns": columns}


def _search_record(solver: Solver, changes: list[Move], notices: list[Notice]) -> dict[str, Any]:
    best = solver.best
    record = _record(best) | {
        "left_over": [best.instance.names[exam] for exam in best.unplaced],
        "proof": solver.obstacle and attrs.asdict(solver.obstacle),
        "in_the_way": solver.in_the_way,
        "seed": solver.seed,
        "timetable": best.by_name(),
        "places": {exam: place._asdict() for exam, place in best.places().items()},
    }
    if not isinstance(solver, Repairer):
        return record | {"heuristic": solver.heuristic}
    return record | {
        "moved": [
            {"exam": exam, "from": before._asdict(), "to": after._asdict()}
            for exam, before, after in changes
            if before and after
        ],
        "notices": [
            dict(zip(("exam", "student", "from", "to"), each, strict=True)) for each in notices
        ],
        "added": [move.exam for move in changes if move.before is None],
        "cancelled": [move.exam for move in changes if move.after is None],
    }


def _move_rows(changes: list[Move], notices: list[Notice]) -> list[list[str]]:
    rows = [[exam, str(old or "new"), str(new or "cancelled")] for exam, old, new in changes]
    for exam, student, old, new in notices:
        rows.append([f"{exam}, student {student}" if student else f"{exam}, end", old, new])
    return [["exam", "from", "to"], *rows]


def _move_lines(changes: list[Move], notices: list[Notice]) -> list[str]:
    rows = _move_rows(changes, notices[:SHOWN_NOTICES])[1:]
    lines = [f"{what}: {old} -> {new}" for what, old, new in rows]
    if (more := len(notices) - SHOWN_NOTICES) > 0:
        lines.append(f"A workbook's sheet Moves, and --json, list {more:,} more.")
    return [*lines, f"Exams moved: {sum(all(move[1:]) for move in changes)}."]


def _verdict(scored: Timetable) -> str:
    instance, summary = scored.instance, scored.summary()
    if not scored.valid:
        faults = (f"{key} {summary[key]}" for key in scored.FAULTS if summary[key])
        return f"Not a solution: {', '.join(faults)}."
    hardships = publishing.hardships(scored).items()
    lines = [f"Students with {what}: {count}" for what, count in hardships]
    if len(scored.parts) > 1:
        parts = ", ".join(f"{name} {part}" for name, part in scored.parts.items())
        lines.append(f"Parts of the penalty: {parts}")
    if calendar := instance.calendar:
        lines.append(f"Sittings: {calendar.sittings[0]} to {calendar.sittings[-1]}")
    lines.append(
        f"Clash-free: {instance.exams} exams in {instance.slots} slots, penalty "
        f"{scored.penalty}, cost {scored.cost:.4f} for each of {instance.students} students."
    )
    return "\n".join(lines)
