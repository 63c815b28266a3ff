"""Puts an instance together from an office's files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import attrs

from derivo import SettingError
from derivo_plugins.timetabling.demo import DEMO_SLOTS, generate_instance
from derivo_plugins.timetabling.instance import MAX_ROOMS, MAX_SLOTS, Instance
from derivo_plugins.timetabling.office import read_calendar, read_exams, read_rooms
from derivo_plugins.timetabling.reading import read_instance
from derivo_plugins.timetabling.sheets import MAX_SHORT_ROWS, Sheet

_MOST_ROWS = {"calendar": MAX_SLOTS, "rooms": MAX_ROOMS, "exams": MAX_SHORT_ROWS, "rules": 50_000}


@attrs.frozen(kw_only=True)
class Sources:
    """The options of `derivo timetable solve` that describe the instance, by the same names."""

    slots: int | None = None
    seats: int | Sequence[int] | None = None
    calendar: Path | None = None
    rooms: Path | None = None
    exams: Path | None = None
    rules: Path | None = None
    most_rooms: int | None = None
    weights: Mapping[str, int] = attrs.field(factory=dict)
    student_column: str | None = None
    exam_column: str | None = None
    sheet: str | None = None
    calendar_sheet: str | None = None
    rooms_sheet: str | None = None
    exams_sheet: str | None = None
    rules_sheet: str | None = None

    def load(self, enrolments: Instance | Path | str | None) -> Instance:
        """With None, a demo university's."""
        book = enrolments if isinstance(enrolments, Path | str) else None
        tables = {key: table for key in _MOST_ROWS if (table := self._table(key, book))}
        calendar = read_calendar(tables["calendar"]) if "calendar" in tables else None
        slots = len(calendar.sittings) if calendar and self.slots is None else self.slots
        if enrolments is None:
            instance = generate_instance(slots=DEMO_SLOTS if slots is None else slots)
        elif isinstance(enrolments, Instance):
            instance = enrolments
        else:
            columns = self.student_column, self.exam_column
            durations = bool(calendar or "rooms" in tables) and "exams" not in tables
            instance = read_instance(enrolments, slots, *columns, self.sheet, durations)
        if calendar:
            instance = instance.with_calendar(calendar)
        if "rooms" in tables:
            instance = read_rooms(tables["rooms"], instance)
        if "exams" in tables:
            instance = read_exams(tables["exams"], instance)
        if "rules" in tables:
            from derivo_plugins.timetabling.rule_files import read_rules  # pandas is slow to import

            instance = read_rules(tables["rules"], instance)
        if self.most_rooms is not None:
            instance = instance.with_most_rooms(self.most_rooms)
        notes = tuple(table.account() for table in tables.values())
        instance = attrs.evolve(instance.with_weights(**self.weights), notes=notes)
        return instance if self.seats is None else instance.with_seats(self.seats)

    def _table(self, key: str, book: Path | str | None) -> Sheet | None:
        """A sheet that is named without its file is in the workbook of the enrolments."""
        path, sheet = getattr(self, key), getattr(self, f"{key}_sheet")
        if sheet and not (path := path or book):
            raise SettingError(f"--{key}-sheet needs --{key} to name the workbook.")
        return Sheet.short(path, sheet, key, _MOST_ROWS[key]) if path else None
