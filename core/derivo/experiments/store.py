"""Where finished runs go when there is no results folder."""

import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from derivo.errors import SettingError
from derivo.experiments import histories
from derivo.experiments.checkpoints import Checkpoint
from derivo.experiments.outcomes import Outcome, RunFailure

SPOOLED_BYTES = 1 << 20


class Store:
    """Holds only the summaries in memory. Histories go to a temporary file."""

    def __init__(self, keeps_history: bool = True) -> None:
        self.keeps_history = keeps_history
        self.outcomes: list[Outcome] = []
        self.failures: list[RunFailure] = []
        self._history = tempfile.SpooledTemporaryFile(SPOOLED_BYTES)  # noqa: SIM115
        self._history.write(histories.HEADER)
        self._header, self._is_widening = histories.HEADER, False
        weakref.finalize(self, self._history.close)

    def add(
        self, outcomes: list[Outcome], history: list[bytes], failures: list[RunFailure]
    ) -> None:
        for outcome, table in zip(outcomes, history, strict=False):
            if self.keeps_history:
                self._history.write(self._rows([table]))
            self.outcomes.append(outcome)
        self.failures += failures

    def _rows(self, tables: list[bytes]) -> bytes:
        """Runs' histories as rows of the file, which first gains any columns that they bring."""
        header = histories.header_for(self._header, tables)
        if header != self._header or self._is_widening:  # Ctrl-C may have cut in
            self._header, self._is_widening = header, True
            with self.open_history() as file:
                rows = sum(outcome.generations for outcome in self.outcomes)
                self._rewrite_history(histories.widened(file, rows, header))
            self._is_widening = False
        return histories.rows_under(header, tables)

    def _rewrite_history(self, content: bytes) -> None:
        self._history.seek(0)
        self._history.write(content)

    @contextmanager
    def open_history(self) -> Iterator[IO[bytes]]:
        if not self.keeps_history:
            raise SettingError("These runs were made with history=False.")
        self._history.seek(0)
        yield self._history

    def has_checkpoint(self, setup: str, run: int) -> bool:
        return False

    def checkpoint(self, setup: str, run: int) -> Checkpoint | None:
        return None

    def save_checkpoint(self, setup: str, run: int, checkpoint: Checkpoint) -> None:
        """Only a folder keeps them."""
