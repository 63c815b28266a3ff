"""Checks a command's settings, and runs it under guard."""

import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Any

import attrs

from derivo import Grammar, Objective, SettingError, settings
from derivo.native import Rng
from derivo_plugins.programs.command import CommandJob
from derivo_plugins.programs.scoring import Scored, folder_setting, memory_setting, timeout_setting

_SHELL_WORDS = {"|", "||", "&&", "<", ">", ">>", "2>", "2>&1"}


def _words(value: Any) -> tuple[str, ...]:
    if isinstance(value, str):
        try:
            value = shlex.split(value)
        except ValueError as error:
            raise ValueError(f"a command with its quotes in pairs ({error}).") from None
        if operator := next((word for word in value if word in _SHELL_WORDS), None):
            raise ValueError(f"one command: no shell reads it, so put '{operator}' in a script.")
    if isinstance(value, list | tuple) and value:
        words = tuple(os.fspath(word) if isinstance(word, os.PathLike) else word for word in value)
        if all(isinstance(word, str) and "\0" not in word for word in words):
            return words
    raise ValueError("a program and its arguments, as one string or a list of strings.")


def _filename(value: Any) -> str:
    if not isinstance(value, str) or value in ("", "..") or Path(value).name != value:
        raise ValueError("a file's name, without a folder.")
    return value


def _statuses(value: Any) -> tuple[int, ...]:
    several = value if isinstance(value, list | tuple | range) else [value]
    if not all(type(status) is int and 1 <= status <= 255 for status in several):
        raise ValueError("an exit status from 1 to 255, or a list of them.")
    return tuple(several)


@attrs.frozen
class Command(Scored):
    """A command that reads a phenotype and prints its fitness on its last line. No shell is
    involved. A program that loops, crashes or eats memory gets the worst fitness.
    """

    command: tuple[str, ...] = settings.field(
        settings.REQUIRED,
        "The program and its arguments. The phenotype is on its standard input, and in the file "
        "that {file} stands for.",
        _words,
    )
    filename: str = settings.field("program", "The name of that file, such as main.c.", _filename)
    crash_status: tuple[int, ...] = settings.field(
        (),
        "Exit statuses that blame the evolved program. Any other but 0 stops the run.",
        _statuses,
    )
    timeout: float = timeout_setting(10)
    memory: int = memory_setting(1024)
    folder: Path | None = folder_setting("Where the files that the command names are.")
    test: tuple[str, ...] | None = settings.field(
        None, "Another command, for the best program's test fitness.", _words
    )

    def files(self) -> list[Path]:
        """The files in the folder that the command names."""
        folder = (self.folder or Path()).resolve()
        words = (*self.command, *(self.test or ()))
        named = (path for word in words if (path := self._named(word)[1]))
        return [file for file in named if file.is_relative_to(folder) and file.is_file()]

    def _named(self, word: str) -> tuple[str, Path | None]:
        """The path that a word stands for, if any, after an option such as `--data=`."""
        option = match[0] if (match := re.match(r"-[\w-]+=", word)) else ""
        name = word.removeprefix(option)
        path = (self.folder or Path()).resolve() / name
        # Unlike Path's, this test takes an argument that is too long for a file's name.
        exists = name not in ("", self.filename) and os.path.exists(path)  # noqa: PTH110
        return option, path if exists else None

    def prepare(self, grammar: Grammar, rng: Rng) -> Objective:
        test = self._job(self.test) if self.test else None
        return self.guarded(self._job(self.command), self.timeout, self.memory, test=test)

    def _job(self, command: tuple[str, ...]) -> CommandJob:
        """It runs in a private folder, so the user's files are named in full."""
        folder, (program, *arguments) = (self.folder or Path()).resolve(), command
        if not folder.is_dir():
            raise SettingError(f"The command's files cannot be in {folder}, which is not a folder.")
        if not (found := shutil.which(folder / program if os.sep in program else program)):
            cure = "Name a program on the PATH, or give its path."
            if (folder / program).is_file():
                cure = (
                    f"Put its interpreter first, or make it executable and write ./{Path(program)}."
                )
            raise SettingError(f"The command '{program}' cannot be run from {folder}. {cure}")
        words = [str(Path(found).absolute())]
        for word in arguments:
            option, path = self._named(word)
            words.append(f"{option}{path}" if path else word)
        return CommandJob(tuple(words), folder, self.filename, self.crash_status)
