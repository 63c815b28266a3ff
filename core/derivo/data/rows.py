"""Sequences of unequal length, such as the genomes of a population."""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from derivo import native
from derivo._kernels import ffi, lib
from derivo.errors import PluginError
from derivo.native import Indices, Pointer, check

_TYPES: dict[int, type[np.unsignedinteger[Any]]] = {1: np.uint8, 2: np.uint16, 4: np.uint32}
_new, _free, _own = lib.dv_rows_new, lib.dv_rows_free, ffi.gc


def allocate(width: int, shaped: bool = False) -> Pointer:
    """An empty `dv_rows` for a kernel to fill, freed with its last reference."""
    if pointer := _new(width, shaped):
        return _own(pointer, _free)
    raise MemoryError


def width_for(largest: int) -> int:
    """The bytes that values up to `largest` need."""
    return 1 if largest < 1 << 8 else 2 if largest < 1 << 16 else 4


def replacing(count: int, indices: Indices, newcomers: int) -> Indices:
    """The order that puts newcomers, numbered on from `count`, at the indices."""
    numbers = np.arange(count + newcomers)
    (order := numbers[:count])[indices] = numbers[count:]
    return order


class Rows:
    """Immutable rows of unsigned integers: row i is `values[offsets[i]:offsets[i + 1]]`.

    They are checked once and then live in C memory, so handing them to a kernel costs nothing.
    """

    __slots__ = ("pointer", "width")
    pointer: Pointer
    width: int
    """The bytes in one value."""

    def __init__(self, values: ArrayLike, offsets: ArrayLike, width: int = 4) -> None:
        """Copy the arrays, keeping each value in `width` bytes: 1, 2 or 4."""
        values, offsets = np.asarray(values), np.asarray(offsets)
        if offsets.ndim != 1 or offsets.dtype.kind not in "iu" or not offsets.size:
            raise PluginError("offsets must be a flat array of integers")
        if offsets[0] != 0 or offsets[-1] != values.size or (offsets[1:] < offsets[:-1]).any():
            raise PluginError("offsets must rise from 0 to the number of values")
        self._fill(values, native.int64s(np.ascontiguousarray(offsets, np.int64)), width)

    def _fill(self, values: NDArray[Any], offsets: Pointer, width: int) -> None:
        if values.ndim != 1 or (values.size and values.dtype.kind not in "iub"):
            raise PluginError("values must be a flat array of integers")
        if width not in _TYPES:
            raise PluginError("the width of values must be 1, 2 or 4 bytes")
        narrow = values.astype(_TYPES[width], "C")
        if np.count_nonzero(narrow != values):
            raise PluginError(f"values must lie from 0 to {256**width - 1}")
        content = ffi.from_buffer("uint8_t[]", narrow)
        source = ffi.new("dv_rows *", (content, offsets, native.NULL, len(offsets) - 1, width))
        self.pointer, self.width = allocate(width), width
        check(lib.dv_rows_extend(self.pointer, source, 0, source.count))

    @staticmethod
    def of(rows: Iterable[ArrayLike], width: int = 4) -> "Rows":
        """Rows from one list or array each."""
        arrays, made = list(map(np.asarray, rows)), object.__new__(Rows)
        if not {array.ndim for array in arrays} <= {1}:
            raise PluginError("each row must be a flat sequence of integers")
        offsets = ffi.new("int64_t[]", [0, *accumulate(map(len, arrays))])
        made._fill(np.concatenate([*filter(len, arrays)] or [np.empty(0)]), offsets, width)
        return made

    @staticmethod
    def join(parts: Iterable["Rows"]) -> Any:
        """Rows of one kind, one after another."""
        joiner = RowsJoiner()
        for part in parts:
            joiner.add(part)
        return joiner.finish()

    @staticmethod
    def blank(width: int) -> "Rows":
        """No rows yet, for a kernel to fill."""
        rows = object.__new__(Rows)
        rows.pointer, rows.width = allocate(width), width
        return rows

    def blank_like(self) -> Self:
        """No rows yet, of the same kind as these."""
        rows = object.__new__(type(self))
        rows.pointer, rows.width = allocate(self.width), self.width
        return rows

    def copy_of(self, source: Pointer) -> Self:
        """What a kernel holds in a `dv_rows` of the same kind as these."""
        out = self.blank_like()
        check(lib.dv_rows_extend(out.pointer, source, 0, source.count))
        return out

    def is_like(self, other: object) -> bool:
        """Whether the two can be stored together."""
        return type(other) is type(self) and other.width == self.width

    @property
    def offsets(self) -> Indices:
        return native.view(self, self.pointer.offsets, len(self) + 1, np.int64)

    @property
    def values(self) -> NDArray[np.unsignedinteger[Any]]:
        count = self.pointer.offsets[len(self)]
        return native.view(self, self.pointer.values, count, _TYPES[self.width])

    @property
    def lengths(self) -> Indices:
        return np.diff(self.offsets)

    def __len__(self) -> int:
        return self.pointer.count  # type: ignore[no-any-return]

    def __getitem__(self, index: int) -> NDArray[np.unsignedinteger[Any]]:
        rows = self.pointer
        index, width = range(rows.count)[index], rows.width
        start, stop = rows.offsets[index] * width, rows.offsets[index + 1] * width
        return np.frombuffer(ffi.buffer(rows.values + start, stop - start)[:], _TYPES[width])

    def __iter__(self) -> Iterator[NDArray[np.unsignedinteger[Any]]]:
        values, offsets = self.values, self.offsets.tolist()
        return map(values.__getitem__, map(slice, offsets, offsets[1:]))

    def __repr__(self) -> str:
        return f"<{len(self)} {type(self).__name__}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, (self.values, self.offsets, self.width)

    def take(self, indices: Indices, more: "Rows | None" = None) -> Self:
        """The rows that the indices name. Those of `more` are numbered on from these."""
        second = native.NULL if more is None else self._matching(more)
        out, chosen = self.blank_like(), native.int64s(indices)
        check(lib.dv_rows_gather(out.pointer, self.pointer, second, chosen, len(chosen)))
        return out

    def part(self, start: int, stop: int) -> Self:
        out = self.blank_like()
        check(lib.dv_rows_extend(out.pointer, self.pointer, start, stop))
        return out

    def replace(self, indices: Indices, rows: "Rows") -> Self:
        """A copy with the given rows at the indices."""
        return self.take(replacing(len(self), indices, len(rows)), rows)

    def differences(self, other: "Rows") -> Indices:
        """The places at which two sets of as many rows differ."""
        if len(other) != len(self):
            raise PluginError(f"{len(other)} rows cannot be compared with {len(self)}")
        differ = np.empty(len(self), bool)
        lib.dv_rows_differ(self.pointer, self._matching(other), native.booleans(differ))
        return differ.nonzero()[0]

    def _matching(self, other: "Rows") -> Pointer:
        if not self.is_like(other):
            raise PluginError("rows of different kinds, widths or grammars cannot be combined")
        return other.pointer


class RowsJoiner:
    """Joins rows part by part, so that each part can be dropped as soon as it is added."""

    def __init__(self) -> None:
        self._rows: Rows | None = None

    def add(self, part: Rows) -> None:
        if self._rows is None:
            self._rows = part.blank_like()
        check(lib.dv_rows_extend(self._rows.pointer, self._rows._matching(part), 0, len(part)))

    def finish(self) -> Any:
        """The joined rows, of the kind of the parts."""
        rows, self._rows = self._rows, None
        return rows
