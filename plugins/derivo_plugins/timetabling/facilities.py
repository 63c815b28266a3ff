"""When and where exams can be held, and what is unwelcome."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any

import attrs
import numpy as np

from derivo import DataError, settings
from derivo.native import Indices

MAX_WEIGHT = 1_000_000


def checked_penalty(penalty: int) -> int:
    if not 0 <= penalty <= MAX_WEIGHT:
        raise DataError(f"the penalty {penalty:,} is not from 0 to {MAX_WEIGHT:,}.")
    return penalty


def _slots(slots: Iterable[int]) -> frozenset[int]:
    return frozenset(slots)


@attrs.frozen
class Sitting:
    start: datetime
    minutes: int
    penalty: int = attrs.field(default=0, converter=checked_penalty)
    """For each exam that takes it."""

    @property
    def end(self) -> datetime:
        return self.start + timedelta(minutes=self.minutes)

    def end_of(self, duration: int) -> datetime:
        """An exam whose duration is unknown, and so 0, takes the whole sitting."""
        return self.start + timedelta(minutes=int(duration) or self.minutes)

    def __str__(self) -> str:
        return f"{self.start:%Y-%m-%d %H:%M}"


def _in_order(sittings: Iterable[Sitting]) -> tuple[Sitting, ...]:
    for earlier, later in pairwise(sittings := tuple(sittings)):
        if later.start.date() < earlier.start.date():
            raise DataError(f"The sitting of {later} is listed after that of {earlier}.")
    return sittings


@attrs.frozen
class Calendar:
    """A sitting for each slot, in the order of time."""

    sittings: tuple[Sitting, ...] = attrs.field(converter=_in_order)

    @cached_property
    def days(self) -> Indices:
        """Each sitting's, numbered from 0 without gaps."""
        dates = groupby(sitting.start.date() for sitting in self.sittings)
        return np.array([day for day, (_, same) in enumerate(dates) for _ in same])

    def positions(self, day_off: int | None) -> Indices:
        """The sittings' numbers if each free day had so many: by default, as the fullest day."""
        dates = np.array([sitting.start.toordinal() for sitting in self.sittings])
        skipped = dates - dates[0] - self.days
        each = np.bincount(self.days).max() if day_off is None else day_off
        return np.asarray(np.arange(len(dates)) + each * skipped)


@attrs.frozen
class Room:
    name: str
    seats: int
    penalty: int = attrs.field(default=0, converter=checked_penalty)
    """For each exam that uses it."""
    exclusive: bool = False
    """It holds one exam at a time."""
    closed: frozenset[int] = attrs.field(default=(), converter=_slots)
    """The slots in which it cannot be used."""


def _weight(default: int | None, doc: str) -> Any:
    return settings.integer(default, doc, low=0, high=MAX_WEIGHT)


@attrs.frozen(kw_only=True)
class Weights:
    """The penalties. All but the last two need a calendar."""

    two_in_a_row: int = _weight(30, "For a student's exams in adjacent sittings of a day.")
    two_in_a_day: int = _weight(20, "For a student's exams in other sittings of a day.")
    three_in_a_day: int = _weight(100, "For each three exams of a student on a day.")
    spread: int = _weight(1, "For a student's exams within spread_slots of each other.")
    spread_slots: int = _weight(5, "Sittings, counted across days too.")
    day_off: int | None = _weight(None, "The sittings that a free day counts for in spread.")
    front_load: int = _weight(20, "For each of the large_exams in one of the late_slots.")
    large_exams: int | None = _weight(None, "How many. Default: a tenth of the exams.")
    late_slots: int | None = _weight(None, "How many. Default: a quarter of the sittings.")
    mixed_durations: int = _weight(10, "For each further duration in a room and sitting.")
    split: int = _weight(20, "For each further room of an exam.")
