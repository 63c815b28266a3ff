"""The texts of many programs."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from derivo._kernels import ffi
from derivo.data.rows import Rows
from derivo.errors import LimitError, PluginError
from derivo.native import MAX_TEXT, Indices, Pointer

if TYPE_CHECKING:
    from derivo.data.derivations import Derivations


class Request(NamedTuple):
    """What a run wants to know of some phenotypes."""

    generation: int = 0
    cases: Indices | None = None
    """Only these fitness cases, in this order. None for all."""
    columns: tuple[str, ...] = ()
    """Those of the objective's `columns` that some component needs."""


_PLAIN = Request()


class Phenotypes:
    """Strings to Python; to a kernel, rows of UTF-8 bytes that each end in a zero byte."""

    __slots__ = ("_written", "count", "origin", "request")
    count: int
    origin: "tuple[Derivations, Indices] | None"
    """Where their derivations are, for a problem that can do without the text."""
    request: Request
    _written: Rows | None

    def __init__(self, texts: Iterable[str], request: Request = _PLAIN) -> None:
        encoded = [text.encode() + b"\0" for text in texts]
        content = b"".join(encoded)
        if content.count(0) != len(encoded):
            raise PluginError("a phenotype cannot hold a zero byte")
        if any(len(text) > MAX_TEXT for text in encoded):
            raise LimitError(f"A phenotype is longer than the limit of {MAX_TEXT:,} bytes.")
        offsets = np.cumsum([0, *map(len, encoded)])
        self._written = Rows(np.frombuffer(content, np.uint8), offsets, 1)
        self.count, self.origin, self.request = len(encoded), None, request

    @staticmethod
    def of(
        derivations: "Derivations",
        indices: Indices,
        text: Rows | None = None,
        request: Request = _PLAIN,
    ) -> "Phenotypes":
        """Unless given, the text is written when first read. The indices must not change."""
        phenotypes = object.__new__(Phenotypes)
        phenotypes._written, phenotypes.origin = text, (derivations, indices)
        phenotypes.count, phenotypes.request = len(indices), request
        return phenotypes

    @property
    def _rows(self) -> Rows:
        if self._written is None:
            assert self.origin is not None
            self._written = self.origin[0].write(self.origin[1])
        return self._written

    @property
    def pointer(self) -> Pointer:
        return self._rows.pointer

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> str:
        return self._rows[index][:-1].tobytes().decode()

    def __iter__(self) -> Iterator[str]:
        return iter(self.tolist())

    def tolist(self) -> list[str]:
        rows = self.pointer
        texts = str(ffi.buffer(rows.values, rows.offsets[self.count]), "utf-8").split("\0")
        del texts[-1]
        return texts

    def __repr__(self) -> str:
        return f"<{self.count} Phenotypes>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Phenotypes, (list(self), self.request)

    def part(self, start: int, stop: int) -> "Phenotypes":
        if self.origin is None:
            return Phenotypes(map(self.__getitem__, range(start, stop)), self.request)
        return Phenotypes.of(self.origin[0], self.origin[1][start:stop], None, self.request)
