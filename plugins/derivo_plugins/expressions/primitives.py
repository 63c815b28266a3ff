"""A user's NumPy functions, which the machine calls between its own operations."""

import inspect
import threading
from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from derivo import SettingError
from derivo.native import Pointer
from derivo_plugins.expressions._kernels import ffi

MAX_ARITY = 8
_PROBED_ROWS = 1024


@attrs.frozen
class Primitive:
    """A function of arrays. Each row of its result may depend only on that row of its arguments."""

    name: str
    function: Callable[..., Any]
    arity: int

    @staticmethod
    def of(name: str, function: Any) -> "Primitive":
        """It takes as many arguments as the function requires."""
        try:
            arity = function.nin if isinstance(function, np.ufunc) else _required(function)
        except (TypeError, ValueError):
            arity = 0
        if not 1 <= arity <= MAX_ARITY:
            raise SettingError(
                f"The primitive '{name}' must be a function with 1 to {MAX_ARITY} required "
                "arguments. Wrap it in one that has them."
            )
        return Primitive(name, function, arity)

    def __call__(self, *operands: NDArray[Any]) -> NDArray[Any]:
        with np.errstate(all="ignore"):
            values = np.asarray(self.function(*operands))
        if values.shape != operands[0].shape or values.dtype.kind not in "biuf":
            raise SettingError(
                f"The primitive '{self.name}' gave {values.dtype} of shape {values.shape} for "
                f"arguments of shape {operands[0].shape}. It must give a number for each row."
            )
        return values.astype(operands[0].dtype, copy=False)

    def check_row_wise(self) -> None:
        """The machine calls it on blocks of rows, so it must not look across rows."""
        rng = np.random.default_rng(0)
        order, shape = rng.permutation(_PROBED_ROWS), (self.arity, _PROBED_ROWS)
        signed = rng.normal(size=shape) * 10.0 ** rng.integers(-2, 4, shape)
        for operands in (signed, rng.uniform(0.1, 0.9, shape), 1.0 * rng.integers(0, 3, shape)):
            try:
                whole = self(*operands.copy())[order]
                pieces = [self(*operands[:, rows]) for rows in np.split(order, [8, 400])]
            except Exception:  # it need not take these values; on real ones, its error is shown
                continue
            if not np.allclose(whole, np.concatenate(pieces), rtol=1e-5, equal_nan=True):
                raise SettingError(
                    f"The primitive '{self.name}' gives a row another value when the other rows "
                    "change, as a lag, a running total or a mean does. It may use only each row's "
                    "own arguments. Compute such a column beforehand, and add it to the table."
                )


def _required(function: Callable[..., Any]) -> int:
    return sum(
        each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD
        for each in inspect.signature(function).parameters.values()
    )


class Callback:
    """A `dv_callback`. An exception cannot cross C, so it waits until the kernel returns."""

    def __init__(self, primitives: Sequence[Primitive], dtype: np.dtype[Any]) -> None:
        for each in primitives:
            each.check_row_wise()
        self.offers = {(index, each.arity) for index, each in enumerate(primitives)}
        self._errors: dict[int, BaseException] = {}
        errors = self._errors

        def call(node: Pointer, out: Pointer, operands: Pointer, count: int) -> None:
            size, starts = count * dtype.itemsize, ffi.cast("void **", operands)[0 : node.arity]
            values = np.frombuffer(ffi.buffer(out, size), dtype)
            # Copies, since a function may change or keep its arguments.
            arguments = [np.frombuffer(ffi.buffer(start, size), dtype).copy() for start in starts]
            failed = threading.get_ident() in errors
            values[:] = np.nan if failed else primitives[node.index](*arguments)

        def keep(kind: type, error: BaseException, traceback: Any) -> None:
            errors.setdefault(threading.get_ident(), error.with_traceback(traceback))

        self.pointer = ffi.callback("dv_callback", call, onerror=keep)

    def raise_any_error(self) -> None:
        if error := self._errors.pop(threading.get_ident(), None):
            raise error
