"""Keeps the grammar that a run learns in a file of its own."""

import hashlib
import itertools
import os
import re
from pathlib import Path
from typing import Any

import attrs

from derivo import DataError, Grammar, Run, settings
from derivo.files import write_atomically

_FILE, _MARK = "saved-grammar.file", "saved-grammar.mark"
_ADDRESS = re.compile(r" at 0x\w+")


def save_setting() -> Any:
    def convert(value: Any) -> Path:
        if not isinstance(value, str | os.PathLike) or Path(value).is_file():
            raise ValueError("the path of a folder.")
        return Path(value)

    return settings.field(None, "A folder in which each run keeps its learnt grammar.", convert)


def save_grammar(
    run: Run, folder: Path, finished: bool = False, grammar: Grammar | None = None
) -> None:
    """Until it is finished, a hidden mark lets the same run find its file if it starts again."""
    state = run.context.state
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if _FILE not in state:
            state[_FILE], state[_MARK] = _claim(folder, run)
        write_atomically(folder / state[_FILE], (grammar or run.context.grammar).to_text())
        if finished:
            (folder / state[_MARK]).unlink(missing_ok=True)
    except OSError as error:
        raise DataError(f"Cannot save the learnt grammar in {folder}: {error.strerror}.") from None


def _claim(folder: Path, run: Run) -> tuple[str, str]:
    """The names of its file and of its mark. Another run's file is never written over."""
    stem, identity = f"seed-{run.seed}-run-{run.number}", _identity(run)
    for number in itertools.count(1):
        name = f"{stem}.bnf" if number == 1 else f"{stem}-{number}.bnf"
        mark = folder / f".{name}.{identity}.unfinished"
        try:
            (folder / name).touch(exist_ok=mark.exists())
            break
        except FileExistsError:
            continue
    mark.touch()
    return name, mark.name


def _identity(run: Run) -> str:
    """A digest of its settings and its first generation, the same in any process."""
    given = attrs.asdict(run.setup, recurse=False) | {"threads": None}
    costs = None if run.population is None else run.population.costs.tolist()
    text = _ADDRESS.sub("", repr((given, run.setup.grammar.to_text(), costs)))
    return hashlib.sha256(text.encode()).hexdigest()[:16]
