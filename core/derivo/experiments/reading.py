"""Reads an experiment file."""

import re
from pathlib import Path
from typing import Any

from derivo.errors import SettingError
from derivo.files import read_text

MAX_CHARACTERS = 4 << 20


def read_document(path: Path) -> tuple[dict[str, Any], str]:
    """The file's tables, and its text."""
    import tomllib

    text = read_text(path, MAX_CHARACTERS, SettingError)
    try:
        return tomllib.loads(text), text
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SettingError(f"{path} is not valid TOML: {error}. {_cure(error, text)}") from None


def _cure(error: Exception, text: str) -> str:
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
    if "::=" in line and '"' not in line.partition("::=")[0]:
        return "It looks like a grammar: give that with --grammar, and a --problem."
    if re.match(r"[A-Z_]+:\s", line):
        return (
            "It looks like PonyGE2's parameters. Write them as in population = 500; "
            "docs/coming-from-ponyge2.md has the names."
        )
    key = re.match(r"[\s\[]*(\w+)[.\]]", line) if "Cannot overwrite" in str(error) else None
    if key and re.search(rf"^[ \t]*{key[1]} *= *[\"']", text, re.MULTILINE):
        return f'A component with settings is a table: write {key[1]}.name = "...".'
    if odd := re.search(r"[^\S \t]|[\u200b-\u200d\ufeff]", line):
        return f"Remove the invisible character U+{ord(odd[0]):04X}, or put a space in its place."
    return (
        'Write each setting once, as key = value, with names in straight quotes ("ge"), true and '
        "false in lower case, and / in paths."
    )
