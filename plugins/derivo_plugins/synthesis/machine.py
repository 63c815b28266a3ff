"""The binding of the machine in C."""

import sys
import threading
from collections.abc import Mapping, Sequence
from enum import IntEnum
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from derivo import FitnessError, Phenotypes, native
from derivo.data import allocate
from derivo.native import Floats, Indices, Pointer
from derivo_plugins.expressions import explain
from derivo_plugins.synthesis._kernels import ffi, lib
from derivo_plugins.synthesis.examples import Examples, type_of
from derivo_plugins.synthesis.spellings import WORDS, lexicon

MAX_STEPS: int = lib.DV_MAX_STEPS

_VALUE = np.dtype([("type", np.uint32), ("length", np.uint32), ("bits", np.int64)])
_LIST = np.dtype([("items", np.int64), ("length", np.uint32), ("room", np.uint32)])


class Ending(IntEnum):
    """Of a case that does not return."""

    RAISED = lib.DV_RAISED
    OUT_OF_STEPS = lib.DV_OUT_OF_STEPS
    UNHELD = lib.DV_UNHELD


class PythonMachine:
    """Runs programs on examples. Programs may also read the named `tables`."""

    def __init__(
        self,
        examples: Examples,
        steps: int,
        tables: Mapping[str, Any] | None = None,
        tolerances: Sequence[float] | None = None,
    ) -> None:
        tables, inputs, outputs = tables or {}, len(examples.inputs), len(examples.outputs)
        names = [*(f"in{at}" for at in range(inputs)), *tables]
        names += [f"res{at}" for at in range(outputs)]
        self.examples, self.names, self._lexicon = examples, names, lexicon(names)
        self._kept: list[NDArray[Any]] = []
        self._local, self._all = threading.local(), np.arange(len(examples))
        columns = zip(*(row.inputs + row.outputs for row in examples.rows), strict=True)
        packed = list(map(self._packed, columns, examples.inputs + examples.outputs))
        packed[inputs:inputs] = [
            self._packed([table], type_of(table)).repeat(len(examples)) for table in tables.values()
        ]
        self._kept += [np.column_stack(packed), np.array(tolerances or examples.tolerances())]
        self._pointer = pointer = ffi.new("dv_examples *")
        pointer.values = ffi.from_buffer("dv_value[]", self._kept[-2])
        pointer.tolerances, pointer.language = native.doubles(self._kept[-1]), self._lexicon.pointer
        pointer.inputs, pointer.outputs, pointer.steps = len(names) - outputs, outputs, steps
        pointer.compensates_sums = sys.version_info >= (3, 12)

    def score(
        self, phenotypes: Phenotypes, cases: Indices | None = None, by_case: bool = False
    ) -> tuple[Floats, Floats]:
        """How many of the cases each gets wrong; and if `by_case`, its error on each."""
        cases = self._all if cases is None else self._all.take(cases)
        wrong = np.empty(len(phenotypes))
        errors = np.empty((len(phenotypes), len(cases) if by_case else 0))
        outs = native.doubles(wrong), native.doubles(errors) if by_case else native.NULL
        chosen = native.int64s(cases), len(cases)
        self._call(lib.dv_score_python, phenotypes, *chosen, self._workspace(), *outs)
        return wrong, errors

    def run(self, phenotype: str) -> list[tuple[Any, ...] | Ending]:
        """For each case, the outputs, or why there are none."""
        results: list[tuple[Any, ...] | Ending] = []

        def report(ending: int, outputs: Pointer) -> None:
            values = outputs[0 : self._pointer.outputs]
            results.append(Ending(ending) if ending else tuple(map(_unpacked, values)))

        reporting = self._workspace(), ffi.callback("dv_report", report)
        self._call(lib.dv_run_python, Phenotypes([phenotype]), len(self.examples), *reporting)
        return results

    def _call(self, kernel: Any, phenotypes: Phenotypes, *arguments: Any) -> None:
        fault = ffi.new("dv_fault *")
        status = kernel(self._pointer, phenotypes.pointer, *arguments, fault)
        if status == native.REFUSED:
            text = as_python(phenotypes[fault.row])
            before, reason = explain(fault, text, [*self.names, *filter(str.isalpha, WORDS)])
            line = before.count("\n") + 1
            raise FitnessError(
                f"The grammar makes a program outside the subset of Python that `synthesis` runs: "
                f"in line {line}, {reason}",
                text,
            )
        native.check(status)

    def _workspace(self) -> Pointer:
        """Each thread keeps its own, since fresh pages would cost more than a batch does."""
        if not hasattr(self._local, "workspace"):
            words = lib.dv_workspace_bytes(self._pointer) // 16
            self._local.workspace = ffi.from_buffer(np.empty(words, np.complex128))
        return self._local.workspace

    def _packed(self, values: Sequence[Any], kind: str) -> NDArray[Any]:
        """As `dv_value`s."""
        packed = np.zeros(len(values), _VALUE)
        if kind in ("bool", "int", "float"):
            packed["type"] = getattr(lib, f"DV_{kind.upper()}")
            packed["bits"] = np.array(values, float if kind == "float" else np.int64).view(np.int64)
            return packed
        lengths = np.fromiter(map(len, values), np.int64, len(values))
        if kind == "str":
            text = np.frombuffer(
                "".join([*values, " " * lib.DV_TEXT_PADDING]).encode("utf-32-le", "surrogatepass"),
                "<u4",
            )
            packed["type"], packed["length"] = lib.DV_STR, lengths
            packed["bits"] = self._starts(text.astype(np.uint32), lengths)
            return packed
        items = self._packed(list(chain.from_iterable(values)), kind[:-1])
        lists = np.zeros(len(values), _LIST)
        lists["items"], lists["length"] = self._starts(items, lengths), lengths
        packed["type"], packed["bits"] = lib.DV_LIST, self._starts(lists, np.ones_like(lengths))
        return packed

    def _starts(self, array: NDArray[Any], lengths: Indices) -> Any:
        """The addresses of consecutive parts of an array, which is kept alive."""
        self._kept.append(array)
        return array.ctypes.data + (lengths.cumsum() - lengths) * array.itemsize


def _unpacked(value: Pointer) -> Any:
    match value.type:
        case lib.DV_BOOL:
            return bool(value.integer)
        case lib.DV_INT:
            return value.integer
        case lib.DV_FLOAT:
            return value.real
        case lib.DV_STR:
            return "".join(map(chr, value.text[0 : value.length]))
        case lib.DV_LIST:
            return list(map(_unpacked, value.list.items[0 : value.list.length]))
        case lib.DV_RANGE:
            start, step = value.range[0:2]
            return range(start, start + step * value.length, step)
    return None


def as_python(phenotype: str) -> str:
    """It differs only if it has the marks and loop guards of PonyGE2's progsys grammars."""
    given, rows = Phenotypes([phenotype]), allocate(1)
    native.check(lib.dv_as_python(rows, given.pointer))
    return str(ffi.buffer(rows.values, rows.offsets[1] - 1), "utf-8")
