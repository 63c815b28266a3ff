"""Puts an instance together from an office's files."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import attrs

from derivo import SettingError
from derivo_plugins.timetabling.demo import DEMO_SLOTS, generate_instance
from derivo_plugins.timetabling.instance import MAX_ROOMS, MAX_SLOTS, Instance
from derivo_plugins.timetabling.office import read_calendar, read_exams, read_rooms
from derivo_plugins.timetabling.reading import read_instance
from derivo_plugins.timetabling.sheets import MAX_SHORT_ROWS, Sheet, plain, titles_in, usual_title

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
        book = Path(enrolments) if isinstance(enrolments, Path | str) else None
        places, unread = self._places(book)
        tables = {
            key: Sheet.short(*places[key], key, most)
            for key, most in _MOST_ROWS.items()
            if key in places
        }
        calendar = read_calendar(tables["calendar"]) if "calendar" in tables else None
        slots = len(calendar.sittings) if calendar and self.slots is None else self.slots
        if enrolments is None:
            instance = generate_instance(slots=DEMO_SLOTS if slots is None else slots)
        elif isinstance(enrolments, Instance):
            instance = enrolments
        else:
            columns = self.student_column, self.exam_column
            durations = bool(calendar or "rooms" in tables) and "exams" not in tables
            instance = read_instance(
                enrolments, slots, *columns, places["enrolments"][1], durations
            )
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
        notes = (*(table.account() for table in tables.values()), *unread)
        instance = attrs.evolve(instance.with_weights(**self.weights), notes=notes)
        return instance if self.seats is None else instance.with_seats(self.seats)

    def _places(self, book: Path | None) -> tuple[dict[str, tuple[Path, str | None]], list[str]]:
        """Each table's file and sheet, and a note on the sheets that are left. A table without a
        file is looked for in the workbook of the enrolments, unless there are only `slots`.
        """
        titles, places = cache(titles_in), {}
        for key in ("enrolments", *_MOST_ROWS):
            given = book if key == "enrolments" else getattr(self, key)
            named = getattr(self, "sheet" if key == "enrolments" else f"{key}_sheet")
            if (path := given or book) is None:
                if named and key != "enrolments":
                    raise SettingError(f"--{key}-sheet needs --{key} to name the workbook.")
                continue
            sheet = named or usual_title(key, titles(path := Path(path)))
            if given or named or (sheet and self.slots is None):
                places[key] = path, sheet
        notes = []
        for path in dict.fromkeys(path for path, _ in places.values()):
            read = [sheet for file, sheet in places.values() if file == path]
            left = [
                each for each in titles(path) if plain(each) not in map(plain, filter(None, read))
            ]
            if len(left) > read.count(None):
                notes.append(f"{path}: did not read {'all of ' * (None in read)}the sheets {left}.")
        return places, notes
