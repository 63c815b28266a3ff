"""Seeds `random` and `numpy.random` for the user's code, in the caller's own process."""

import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from derivo_plugins.programs.draws import DrawMarker

LOCK_SECONDS = 10.0

_borrowing = threading.RLock()


def seed_all(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002


class Generators:
    """The two global generators, as one run sees them."""

    def __init__(self) -> None:
        self._takes_turns = True
        self._save()

    def mark(self) -> object:
        """A value that changes with every draw."""
        return self._marker.mark()

    def watch(self, work: Callable[[], None]) -> bool:
        """Whether the work drew from them. If it did, they are put back."""
        if self.mark() != self._saved_at:
            self._save()
        try:
            work()
        except Exception:
            if self.mark() == self._saved_at:
                raise
        finally:
            if drew := self.mark() != self._saved_at:
                self._restore()
        return drew

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """They may be seeded meanwhile. Runs in other threads wait their turn, though not for
        ever, as it may be the function itself that waits for them.
        """
        self._takes_turns = self._takes_turns and _borrowing.acquire(timeout=LOCK_SECONDS)
        try:
            if self.mark() != self._saved_at:
                self._save()
            try:
                yield
            finally:
                self._restore()
        finally:
            if self._takes_turns:
                _borrowing.release()

    def _save(self) -> None:
        self._states = random.getstate(), np.random.get_state(legacy=False)  # noqa: NPY002
        self._marker = DrawMarker()
        self._saved_at = self.mark()

    def _restore(self) -> None:
        random.setstate(self._states[0])
        np.random.set_state(self._states[1])  # noqa: NPY002
        self._saved_at = self.mark()
