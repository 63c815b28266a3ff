"""The errors that a user can cause and cure. The command line shows them without a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class DerivoError(Exception):
    """A mistake in what derivo was given."""

    def __init__(self, *args: object, key: str = "") -> None:
        super().__init__(*args)
        self.key = key
        """The setting at fault, if that is known, such as `selection.size`."""


class SettingError(DerivoError, ValueError):
    """A name or setting is unknown, out of range or at odds with another."""


class UnknownSetting(SettingError):
    """Its `key` names no setting."""


class GrammarError(DerivoError, ValueError):
    """A grammar cannot be read or used."""


class DataError(DerivoError, ValueError):
    """A data file cannot be read or used."""


class LimitError(DerivoError):
    """Something outgrew a documented limit, or the memory."""


class PluginError(DerivoError):
    """A plugin failed to load or broke its protocol."""


class FitnessError(DerivoError):
    """A phenotype could not be evaluated."""

    def __init__(self, reason: str, phenotype: str) -> None:
        super().__init__(reason, phenotype)
        self.reason, self.phenotype = reason, phenotype

    def __str__(self) -> str:
        shown = self.phenotype if len(self.phenotype) <= 2000 else self.phenotype[:2000] + " ..."
        if ":{:" in shown and ":}" in self.phenotype:
            shown += "\nFor {: and :} to indent, name the grammar's file .pybnf, or set `indented`."
        return f"{self.reason}\nThe phenotype was:\n{shown}"


@contextmanager
def within(key: str, preface: str = "") -> Iterator[None]:
    """Put an error below a setting's key, and a preface before a `SettingError`'s message."""
    try:
        yield
    except DerivoError as error:
        error.key = f"{key}.{error.key}".strip(".")
        if preface and isinstance(error, SettingError):
            error.args = (f"{preface}{error}",)
        raise


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or lists them."""
    import difflib

    names = {candidate.lower(): candidate for candidate in sorted(known)}
    if nearest := difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.7):
        return f"Did you mean '{names[nearest[0]]}'?"
    if not names:
        return "There are none."
    listed = list(names.values())
    return f"Choose from: {', '.join(listed[:30])}{', ...' if len(listed) > 30 else ''}."
