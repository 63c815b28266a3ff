"""The checked way into C, for the core's kernels and any plugin's."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from derivo._kernels import ffi, lib
from derivo.errors import LimitError, PluginError

if TYPE_CHECKING:
    from derivo.data import Derivations, Rows

_Rows = TypeVar("_Rows", bound="Rows")

Pointer: TypeAlias = Any
Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]
Rng: TypeAlias = np.random.Generator

NULL: Pointer = ffi.NULL
MAX_NODES: int = lib.DV_MAX_NODES
MAX_TEXT: int = lib.DV_MAX_TEXT
REFUSED: int = lib.DV_REFUSED
WRITE: Pointer = ffi.addressof(lib, "dv_write")
"""For a kernel that needs the text of derivations."""

_FAILURES = {
    lib.DV_NO_MEMORY: (
        LimitError,
        "The population does not fit in memory. Lower population, max_nodes or max_height.",
    ),
    lib.DV_TEXT_TOO_LONG: (
        LimitError,
        f"A phenotype is longer than the limit of {MAX_TEXT:,} bytes. Lower max_nodes.",
    ),
    lib.DV_TREE_TOO_LARGE: (
        LimitError,
        "The initial trees have more choice nodes than max_nodes allows. "
        "Lower the initialiser's max_height, or raise max_nodes.",
    ),
    lib.DV_BAD_INDEX: (PluginError, "an index lies outside the population"),
    lib.DV_BAD_DERIVATION: (PluginError, "a row is not a leftmost derivation of the grammar"),
    lib.DV_REFUSED: (PluginError, "a kernel refused its input, or gave too few rows"),
}


def check(status: int) -> None:
    """Raise the error that a kernel's status stands for, if any."""
    if status:
        error, message = _FAILURES[status]
        raise error(message)


def pointer_to(dtype: DTypeLike, c_type: str) -> Callable[[NDArray[Any]], Pointer]:
    """Make a function that points into contiguous arrays of one type, and refuses others."""
    wanted, array_type, from_buffer = np.dtype(dtype), ffi.typeof(f"{c_type}[]"), ffi.from_buffer

    def point(array: NDArray[Any]) -> Pointer:
        if array.dtype is not wanted and array.dtype != wanted:
            raise TypeError(f"expected an array of {wanted}, not of {array.dtype}")
        return from_buffer(array_type, array)  # NumPy refuses unless it is contiguous

    return point


doubles = pointer_to(np.float64, "double")
int64s = pointer_to(np.int64, "int64_t")
uint32s = pointer_to(np.uint32, "uint32_t")
booleans = pointer_to(np.bool_, "bool")


def seed_from(rng: Rng) -> int:
    """A seed for a kernel's own generator."""
    return rng.bit_generator.random_raw()


def generator_of(rng: Rng) -> Pointer:
    """As a `dv_generator *`, which lasts as long as the generator does."""
    return ffi.cast("dv_generator *", rng.bit_generator.ctypes.bit_generator.value)


class Kernel:
    """A component's step as a C function and its settings, in one of the forms of `dv_kernel`.

    Neighbouring steps that all offer one run without coming back to Python. The methods call it
    alone, so a component need not write its step a second time.
    """

    def __init__(
        self,
        function: Pointer,
        settings: Pointer,
        *kept: object,
        width: int = 1,
        in_place: bool = False,
        picks: bool = False,
    ) -> None:
        """`function` is `ffi.addressof(lib, name)`. `kept` is whatever the settings point to.
        An operator needs values of at least `width` bytes. For the rest, see `dv_kernel`.
        """
        self.struct = ffi.new("dv_kernel *")[0]
        self.struct.address, self.struct.settings = ffi.cast("void *", function), settings
        self.struct.in_place, self.struct.picks = in_place, picks
        self.width, self._kept = width, (settings, kept)

    def select(self, costs: Floats, count: int, rng: Rng) -> Indices:
        step, chosen = self.struct, np.empty(count, np.int64)
        entrants = doubles(costs), _entrants(costs)
        check(step.select(step.settings, int64s(chosen), count, *entrants, generator_of(rng)))
        return chosen

    def vary(self, genomes: _Rows, rng: Rng, trees: "Derivations | None" = None) -> _Rows:
        """`trees` are the genomes' own derivations, if those are at hand."""
        if trees is not None and len(trees) != len(genomes):
            raise ValueError("there must be one derivation for each genome")
        if genomes.width < self.width:
            genomes = type(genomes)(genomes.values, genomes.offsets, self.width)
        step = self.struct
        out = genomes.copy_of(genomes.pointer) if step.in_place else genomes.blank_like()
        given = step.settings, out.pointer, genomes.pointer, trees.pointer if trees else NULL
        if step.picks:
            check(step.vary_picked(*given, NULL, len(genomes), generator_of(rng)))
        else:
            check(step.vary(*given, generator_of(rng)))
        return out

    def decode(self, genomes: "Rows", out: "Derivations") -> "Derivations":
        check(self.struct.decode(self.struct.settings, out.pointer, genomes.pointer))
        return out

    def survivors(self, parents: Floats, offspring: Floats) -> Indices:
        size, step = _entrants(parents), self.struct
        members = int64s(kept := np.arange(size)), doubles(parents.copy()), size
        brood = doubles(offspring), _entrants(offspring)
        turnover = ffi.new("dv_turnover *", (*members, *brood, size, True))
        check(step.replace(step.settings, turnover))
        return kept


def _entrants(costs: Floats) -> int:
    if costs.ndim != 1 or not costs.size:
        raise ValueError("fitness must be a flat array with at least one value")
    return costs.size


def view(owner: object, start: Pointer, count: int, dtype: DTypeLike) -> NDArray[Any]:
    """A read-only array over C memory, which keeps the memory's owner alive."""
    dtype, holder = np.dtype(dtype), ffi.gc(start, lambda _: owner)
    content = memoryview(ffi.buffer(holder, count * dtype.itemsize)) if count else memoryview(b"")
    return np.frombuffer(content.toreadonly(), dtype)
