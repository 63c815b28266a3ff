"""Remembers the latest scores by derivation, and turns them into costs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from derivo import native
from derivo._kernels import ffi, lib
from derivo.data import Columns, Derivations
from derivo.native import Floats, Indices, doubles

BATCH = 4096
"""Individuals that are bred and evaluated together: few enough to stay in the processor's cache."""
SMALLEST_BATCH = 256
CACHED_GENERATIONS = 32
CACHE_BYTES = 32 << 20
PROBES = 32


class Cache:
    """It has a fixed size. For a problem that is not deterministic, it holds only one batch."""

    def __init__(
        self, population: int, signs: tuple[float, ...], width: int, keeps: bool, budget: int = 0
    ) -> None:
        """`width` counts the numbers in an individual's further columns. Given a `budget` of
        evaluations, it takes the time to lose none of them, as far as its memory goes.
        """
        affordable = CACHE_BYTES // (8 * (len(signs) + width) + ffi.sizeof("dv_cache_slot")) // 2
        self.batch = min(max(population + population % 2, min(SMALLEST_BATCH, affordable)), BATCH)
        wanted = min(max(CACHED_GENERATIONS * population, 2 * budget), affordable) if keeps else 0
        self._size = size = 1 << max(wanted, self.batch).bit_length()
        self._ring, self._signs = np.zeros((size, len(signs))), doubles(np.array(signs))
        self._slots = np.zeros((size if keeps else 0, 3), np.int64)
        self._columns: dict[str, NDArray[Any]] = {}
        self._tickets, self._unseen = np.empty((2, self.batch), np.int64)
        slots = ffi.from_buffer("dv_cache_slot[]", self._slots) if keeps else native.NULL
        batch = native.int64s(self._tickets), native.int64s(self._unseen)
        self.pointer = ffi.new(
            "dv_cache *", (slots, doubles(self._ring), size, size, len(signs), 0, *batch)
        )
        self.pointer.probes = PROBES if budget else 0

    def look_up(self, derivations: Derivations) -> Indices:
        """Those that must be evaluated. `redeem` or `forget` must follow."""
        if derivations.pointer.count > self.batch:
            raise ValueError(f"a batch holds at most {self.batch} derivations")
        return self.unseen(lib.dv_cache_look_up(self.pointer, derivations.pointer))

    def unseen(self, count: int) -> Indices:
        unseen: Indices = self._unseen[:count].copy()
        return unseen

    def redeem(self, fresh: Columns, count: int) -> tuple[Floats, dict[str, NDArray[Any]]]:
        """From what the unseen were given, the costs and further columns of the whole batch."""
        fitness, scores = fresh["fitness"], np.empty((count, self.pointer.columns))
        lib.dv_cache_redeem(
            self.pointer, doubles(fitness), len(fitness), self._signs, count, doubles(scores)
        )
        return scores, {n: self._column(n, fresh[n], count) for n in fresh if n != "fitness"}

    def _column(self, name: str, fresh: NDArray[Any], count: int) -> NDArray[Any]:
        """The row past the ring's end stands for an invalid individual."""
        ring, last, size = self._columns.get(name), self.pointer.issued, self._size
        if ring is None or ring.shape[1] != fresh.shape[1]:
            ring = self._columns[name] = np.zeros((size + 1, fresh.shape[1]), fresh.dtype)
            ring[size] = {"failures": 255, "errors": np.inf}.get(name, np.nan)
        start = (last + 1 - len(fresh)) % size
        fitting = min(len(fresh), size - start)
        ring[start : start + fitting], ring[: len(fresh) - fitting] = (
            fresh[:fitting],
            fresh[fitting:],
        )
        tickets = self._tickets[:count]
        return ring.take(np.where(tickets, tickets & size - 1, size), 0)

    def forget(self) -> None:
        self.pointer.forgotten = self.pointer.issued

    def state(self) -> dict[str, Any]:
        """Without it, a restored run would count other evaluations."""
        arrays = {"slots": self._slots, "ring": self._ring, "columns": self._columns}
        tickets = self.pointer.issued, self.pointer.forgotten
        return {"tickets": tickets, **arrays} if len(self._slots) else {}

    def restore(self, saved: Mapping[str, Any]) -> None:
        if saved:
            self.pointer.issued, self.pointer.forgotten = saved["tickets"]
            self._columns = saved["columns"]
            self._slots[:], self._ring[:] = saved["slots"], saved["ring"]
