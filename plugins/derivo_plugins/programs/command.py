"""Runs an external command as a guarded job."""

import os
import selectors
import shlex
import shutil
import signal
import subprocess
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from derivo_plugins.programs.jobs import MEGABYTE, ProgramFailure, Score, ScriptError, ending

PLACEHOLDER = "{file}"
KEPT_BYTES = 32 * MEGABYTE  # room for a last line of a million errors
SHOWN_CHARACTERS = 2000
POLL_SECONDS = 0.01
SHELL_SIGNALLED = 128
"""A shell script whose last command was killed exits with this plus the signal."""
_FATAL = ("SIGILL", "SIGTRAP", "SIGABRT", "SIGBUS", "SIGFPE", "SIGKILL", "SIGSEGV")


class CommandJob(NamedTuple):
    words: tuple[str, ...]
    folder: Path
    filename: str
    crash_status: tuple[int, ...]

    def start(self, scratch: Path) -> Score:
        return partial(self._score, scratch / "program" / self.filename)

    def _score(
        self, file: Path, phenotype: str, seed: int, **told: Any
    ) -> list[float] | ProgramFailure:
        # What the last program left, such as its compiled form, must not be scored again.
        shutil.rmtree(file.parent, ignore_errors=True)
        file.parent.mkdir()
        file.write_bytes(phenotype.encode())
        os.environ.update(
            DERIVO_SEED=str(seed), DERIVO_FOLDER=str(self.folder), PWD=str(file.parent)
        )
        if "generation" in told:
            os.environ["DERIVO_GENERATION"] = str(told["generation"])
        if "cases" in told:  # in a file, as the environment has no room for many
            os.environ["DERIVO_CASES"] = str(listing := file.parent.with_name("cases"))
            listing.write_text("".join(f"{case}\n" for case in told["cases"]))
        status, output, errors = self._run(file)
        errors = errors.replace(f"{file.parent}{os.sep}", "").strip()[-SHOWN_CHARACTERS:]
        said = f"\n{errors}" if errors else ""
        if status - SHELL_SIGNALLED in (getattr(signal, name) for name in _FATAL):
            status = SHELL_SIGNALLED - status
        if status < 0 or status in self.crash_status:
            return ProgramFailure("crash", ending(status) + said)
        command = f"The command `{shlex.join(self.words)}`"
        if "No such file" in errors or "not found" in errors:
            said += "\nIt runs in a private folder, and finds your files in $DERIVO_FOLDER."
        if status:
            raise ScriptError(
                f"{command} {ending(status)}.{said}\nIf that is the evolved program's fault, "
                f"set problem.crash_status={status}."
            )
        last = output.rstrip().rpartition("\n")[2]
        with suppress(ValueError):
            if numbers := [float(word) for word in last.split()]:
                return numbers
        printed = f"printed {last[:200]!r} last" if last else "printed nothing"
        raise ScriptError(
            f"{command} {printed}, but must end with a line that holds the fitness: "
            f"a number such as 1.5, or several with spaces between them.{said}"
        )

    def _run(self, file: Path) -> tuple[int, str, str]:
        try:
            with file.open("rb") as source:
                process = subprocess.Popen(
                    [word.replace(PLACEHOLDER, str(file)) for word in self.words],
                    stdin=source,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    cwd=file.parent,
                )
        except OSError as error:
            raise ScriptError(
                f"The command '{self.words[0]}' cannot be started: {error.strerror}. If it is a "
                "script, check its #! line and its line endings, or put its interpreter first."
            ) from None
        with process:
            output, errors = (tail.decode(errors="replace") for tail in _tails(process))
        return process.returncode, output, errors


def _tails(process: "subprocess.Popen[bytes]") -> list[bytearray]:
    """The end of its output and of its errors.

    `communicate` would keep an endless output, and wait for any child that holds the pipes open.
    """
    tails = [bytearray(), bytearray()]
    with selectors.DefaultSelector() as pipes:
        for pipe, tail in zip((process.stdout, process.stderr), tails, strict=True):
            assert pipe is not None
            pipes.register(pipe, selectors.EVENT_READ, tail)
        ended = False
        while pipes.get_map() and not ended:
            ended = process.poll() is not None  # then one more read empties each pipe
            for key, _ in pipes.select(0 if ended else POLL_SECONDS):
                if chunk := os.read(key.fd, MEGABYTE):
                    key.data.extend(chunk)
                    del key.data[:-KEPT_BYTES]
                else:
                    pipes.unregister(key.fd)
    return tails
