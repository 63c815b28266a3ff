"""Options that several commands share."""

from collections.abc import Iterable
from typing import Any

import click

from derivo.errors import SettingError
from derivo.registry.overrides import with_settings

set_option = click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="KEY=VALUE",
    help="A setting, such as population=500 or problem.bits=5. `derivo list` shows them all.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def assigned(settings: dict[str, Any], assignments: Iterable[str]) -> dict[str, Any]:
    """The settings with each KEY=VALUE laid over them. A dotted key reaches into a component."""
    return with_settings(settings, changes_in(assignments))


def changes_in(assignments: Iterable[str]) -> dict[str, Any]:
    """The value of each dotted key."""
    changes = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise SettingError(
                f"--set takes KEY=VALUE, such as population=500, not '{assignment}'."
            )
        changes[key.strip()] = _value(text.strip())
    return changes


def _value(text: str) -> Any:
    """A TOML value; anything else is a string, so names and paths need no quotes."""
    import tomllib

    try:
        literal = text.lower() if text.lower() in ("true", "false") else text
        return tomllib.loads(f"value = {literal}")["value"]
    except tomllib.TOMLDecodeError as error:
        if text.startswith(("[", "{")):
            raise SettingError(
                f"--set cannot read {text} as a TOML list or table: {error}"
            ) from None
        return text
