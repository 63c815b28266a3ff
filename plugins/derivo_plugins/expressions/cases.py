"""Fitness cases, laid out for the machines that run compiled programs on them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from derivo import DataError
from derivo.native import Floats, Kernel, Pointer, check, doubles
from derivo_plugins.expressions._kernels import ffi, lib
from derivo_plugins.expressions.language import Language, Programs
from derivo_plugins.expressions.primitives import Callback, Primitive

_LOSSES = {
    "squared": lib.DV_SQUARED_ERROR,
    "absolute": lib.DV_ABSOLUTE_ERROR,
    "log": lib.DV_LOG_LOSS,
    "wrong-side": lib.DV_WRONG_SIDE,
    "wrong-class": lib.DV_WRONG_CLASS,
}
_NONE: frozenset[tuple[int, int]] = frozenset()
_ALIGNMENT = 64
_WORTH_SHARING_BYTES = 2048  # in a column


class _Cases:
    def __init__(
        self,
        inputs: Sequence[ArrayLike],
        target: ArrayLike,
        dtype: DTypeLike,
        machine: str,
        components: int,
    ) -> None:
        self.inputs, self._length = len(inputs), np.size(target)
        if not self._length:
            raise ValueError("there must be at least one case")
        step = lib.DV_LANES * components
        stride = -(-self._length // step) * step
        self._store = _aligned((self.inputs + 1, stride), np.dtype(dtype))
        for row, values in zip(self._store, [*inputs, target], strict=True):
            row[: self._length] = np.reshape(values, self._length)
            row[self._length :] = row[self._length - 1]  # real values keep off the slow paths
        starts = ffi.from_buffer(self._store), ffi.from_buffer(self._store[-1])
        self._table = ffi.new("dv_table *", (*starts, self._length, stride, components))
        self._callback: Callback | None = None
        self._shares = self._store.strides[0] >= _WORTH_SHARING_BYTES
        self._losses = ffi.addressof(lib, f"dv_losses_{machine}")
        self._outputs = getattr(lib, f"dv_outputs_{machine}")

    def table_for(self, programs: Programs, spare_inputs: int = 0) -> Pointer:
        """The `dv_table`, once it is known to have all that the programs may ask for."""
        language, offered = programs.language, self._callback.offers if self._callback else _NONE
        enough = programs.inputs <= self.inputs + spare_inputs and language.primitives <= offered
        if not enough or language.vocabulary.commands:
            raise ValueError("the programs' language has names that these cases cannot give")
        return self._table

    def check(self, status: int) -> None:
        """After a kernel has used the table, raise its error or that of a primitive."""
        if self._callback:
            self._callback.raise_any_error()
        check(status)

    def _runnable(self, programs: Programs) -> Any:
        self.table_for(programs)
        if not self._shares:
            return programs.pointer
        shared = Programs(programs.language).pointer
        check(lib.dv_share_subtrees(shared, programs.pointer))
        return shared

    def _measure(self, loss: str, divisor: float, root: bool) -> Pointer:
        fields = self._table, self._losses, _LOSSES[loss], self._shares, divisor, root
        return ffi.new("dv_measure *", fields)

    def losses(
        self, programs: Programs, loss: str = "squared", divisor: float = 1, root: bool = False
    ) -> Floats:
        """Each program's loss, summed over the cases and divided, or else the root of that.

        `dv_loss` describes the kinds.
        """
        self.table_for(programs)
        measure, totals = self._measure(loss, divisor, root), np.empty(programs.pointer.count)
        self.check(lib.dv_measure_programs(measure, programs.pointer, doubles(totals)))
        return totals

    def machine(
        self, language: Language, loss: str = "squared", divisor: float = 1, root: bool = False
    ) -> Kernel | None:
        """`losses` as a `dv_machine`, for a `Scorer`. None if it would have to call Python."""
        self.table_for(Programs(language))
        function = ffi.addressof(lib, "dv_measure_programs")
        return (
            None if self._callback else Kernel(function, self._measure(loss, divisor, root), self)
        )

    def _raw_outputs(self, programs: Programs) -> NDArray[Any]:
        outputs = np.empty((len(programs), self._length), self._store.dtype)
        self.check(self._outputs(self._runnable(programs), self._table, ffi.from_buffer(outputs)))
        return outputs


def _aligned(shape: tuple[int, int], dtype: np.dtype[Any]) -> NDArray[Any]:
    size = shape[0] * shape[1] * dtype.itemsize
    memory = np.empty(size + _ALIGNMENT, np.uint8)
    skip = -memory.ctypes.data % _ALIGNMENT
    return memory[skip : skip + size].view(dtype).reshape(shape)


class RealCases(_Cases):
    """Columns of numbers and their target.

    With `components`, each column holds one vector after another, and a scalar (the target too)
    stands in every component. `primitive(i, arity)` in a vocabulary calls `primitives[i]`.
    """

    def __init__(
        self,
        inputs: Sequence[ArrayLike],
        target: ArrayLike,
        precision: str = "float64",
        components: int = 1,
        primitives: Sequence[Primitive] = (),
    ) -> None:
        if components < 1 or np.size(target) % components:
            raise ValueError("the columns must hold whole vectors")
        try:
            with np.errstate(over="raise"):
                super().__init__(inputs, target, precision, precision, components)
        except FloatingPointError:
            raise DataError(
                f"The data has values too large for {precision}. Use float64, or scale them down."
            ) from None
        if primitives:
            self._callback = Callback(primitives, self._store.dtype)
            self._table.callback = self._callback.pointer
        self.columns, self.target = (
            self._store[:-1, : self._length],
            self._store[-1, : self._length],
        )

    def outputs(self, programs: Programs) -> NDArray[np.floating[Any]]:
        """A row for each program, with its value on each case."""
        return self._raw_outputs(programs)

    def errors(self, programs: Programs, loss: str = "absolute") -> NDArray[np.floating[Any]]:
        """A row for each program, with its absolute error on each case, or its loss of classes."""
        errors = self.outputs(programs)
        with np.errstate(all="ignore"):
            if loss == "log":
                return np.asarray(np.logaddexp(0, errors) - self.target * errors)
            if loss == "wrong-side":
                return np.asarray(((errors > 0) != (self.target > 0.5)) + 0 * errors)
            if loss == "wrong-class":
                return np.asarray((np.abs(errors - self.target) >= 0.5) + 0 * errors)
            errors -= self.target
        np.abs(errors, out=errors)
        return errors


class BooleanCases(_Cases):
    """Columns of truth values and their target. A loss counts the wrong cases."""

    def __init__(self, inputs: Sequence[NDArray[np.bool_]], target: NDArray[np.bool_]) -> None:
        self._count = len(target)
        super().__init__(list(map(_packed, inputs)), _packed(target), np.uint64, "boolean", 1)
        self._table.last_word = int(_packed(np.ones(self._count % 64 or 64, bool))[0])

    def outputs(self, programs: Programs) -> NDArray[np.bool_]:
        """A row for each program, with its value on each case."""
        return self._unpacked(self._raw_outputs(programs))

    def errors(self, programs: Programs) -> NDArray[np.bool_]:
        """A row for each program, true where it is wrong."""
        return self._unpacked(self.failures(programs))

    def failures(self, programs: Programs) -> NDArray[np.uint8]:
        """A row for each program, with a bit for each case that it gets wrong."""
        words: NDArray[np.uint64] = self._raw_outputs(programs)
        words ^= self._store[-1, : self._length]
        words[:, -1] &= np.uint64(self._table.last_word)
        return words.view(np.uint8)

    def _unpacked(self, words: NDArray[Any]) -> NDArray[np.bool_]:
        return np.unpackbits(words.view(np.uint8), axis=1, count=self._count).view(bool)


def _packed(truths: NDArray[np.bool_]) -> NDArray[np.uint64]:
    packed = np.packbits(truths)
    return np.pad(packed, (0, -len(packed) % 8)).view(np.uint64)
