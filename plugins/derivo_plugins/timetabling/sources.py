"""Puts an instance together from an office's files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import attrs

from derivo import SettingError
from derivo_plugins.timetabling.demo import DEMO_SLOTS, generate_instance
from derivo_plugins.timetabling.instance import Instance
from derivo_plugins.timetabling.office import read_calendar, read_durations, read_rooms
from derivo_plugins.timetabling.reading import read_instance


@attrs.frozen(kw_only=True)
class Sources:
    """The options of `derivo timetable solve` that describe the instance, by the same names."""

    slots: int | None = None
    seats: int | Sequence[int] | None = None
    calendar: Path | None = None
    rooms: Path | None = None
    exams: Path | None = None
    rules: Path | None = None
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
        for key in ("calendar", "rooms", "exams", "rules"):
            if getattr(self, f"{key}_sheet") and not getattr(self, key):
                raise SettingError(f"--{key}-sheet needs --{key} to name the workbook.")
        calendar = read_calendar(self.calendar, self.calendar_sheet) if self.calendar else None
        slots = len(calendar.sittings) if calendar and self.slots is None else self.slots
        if enrolments is None:
            instance = generate_instance(slots=DEMO_SLOTS if slots is None else slots)
        elif isinstance(enrolments, Instance):
            instance = enrolments
        else:
            columns = self.student_column, self.exam_column
            durations = bool(calendar or self.rooms) and not self.exams
            instance = read_instance(enrolments, slots, *columns, self.sheet, durations)
        if calendar:
            instance = instance.with_calendar(calendar)
        if self.rooms:
            instance = read_rooms(self.rooms, instance, self.rooms_sheet)
        if self.exams:
            instance = read_durations(self.exams, instance, self.exams_sheet)
        if self.rules:
            from derivo_plugins.timetabling.rule_files import read_rules  # pandas is slow to import

            instance = read_rules(self.rules, instance, self.rules_sheet)
        instance = instance.with_weights(**self.weights)
        return instance if self.seats is None else instance.with_seats(self.seats)
