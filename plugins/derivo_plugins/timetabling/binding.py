"""Checked calls to the kernel that builds timetables."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from derivo import FitnessError, Phenotypes, native
from derivo.native import Indices
from derivo_plugins.expressions import Language
from derivo_plugins.timetabling._kernels import ffi, lib
from derivo_plugins.timetabling.heuristics import VOCABULARY
from derivo_plugins.timetabling.instance import Instance, Ints

int32s = native.pointer_to(np.int32, "int32_t")
_uint64s = native.pointer_to(np.uint64, "uint64_t")


class Builds(NamedTuple):
    unplaced: Indices
    penalties: Indices
    draws: Indices
    winner: int
    """The best build: the fewest unplaced exams, the lowest penalty, the first timetable."""
    slots: Ints
    """The winner's timetable."""


class Conflicts(NamedTuple):
    """Of exams, or of groups of them. The members are as in an `Instance`."""

    shared: Any
    sizes: Ints
    allowed: NDArray[np.bool_]
    seats: Indices
    restricted: bool = False
    """There are further rules."""


@cache
def language() -> Language:
    return Language(VOCABULARY, "lua")


def _sets(members: tuple[Any, ...], count: int, words: int) -> NDArray[np.uint64]:
    """`count` sets, given the set and the exam of each member."""
    owners, exams = members
    sets = np.zeros((count, words), np.uint64)
    np.bitwise_or.at(sets, (owners, exams >> 6), np.uint64(1) << (exams & 63).astype(np.uint64))
    return sets


class CompiledInstance:
    """An instance as C reads it. Every method releases the GIL and may run on several threads."""

    def __init__(self, instance: Instance, conflicts: Conflicts | None = None) -> None:
        """`conflicts` take the place of the instance's own."""
        self.instance = instance
        own = instance.shared, instance.sizes, instance.allowed, instance.seats
        shared, sizes, allowed, seats, restricted = conflicts or Conflicts(*own)
        exams, slots, words = len(sizes), len(seats), -(-len(sizes) // 256) * 4
        if (shared.shape, allowed.shape) != ((exams, exams), (exams, slots)):
            raise ValueError("the instance's arrays disagree on the number of exams or slots")
        restricted = restricted or not allowed.all() or bool((seats < sizes.sum()).any())
        degrees = np.diff(shared.indptr)
        keys = -np.stack([degrees, sizes, shared.sum(axis=1)]).astype(np.int32)
        pairs = np.column_stack([shared.indices, shared.data]).astype(np.int32)
        owners = np.repeat(np.arange(exams, dtype=np.int32), degrees)
        self._arrays = {
            "starts": native.int64s(shared.indptr.astype(np.int64)),
            "conflicts": ffi.from_buffer("dv_conflict[]", pairs),
            "neighbours": _uint64s(_sets((owners, shared.indices), exams, words)),
            "allowed": _uint64s(_sets(np.nonzero(allowed.T), slots, words)),
            "sizes": int32s(sizes),
            "seats": native.int64s(seats),
            "keys": int32s(keys),
            "orders": int32s(np.argsort(keys, kind="stable").astype(np.int32)),
        }
        counts = {"exams": exams, "slots": slots, "words": words, "restricted": restricted}
        self.pointer = ffi.new("dv_instance *", counts | self._arrays)

    def build(self, heuristics: Phenotypes, which: ArrayLike, seeds: ArrayLike) -> Builds:
        """One build for each seed, by the heuristic that `which` names for it."""
        builds = np.zeros((np.size(seeds), 5), np.int64)
        builds[:, 0], builds[:, 1] = which, np.asarray(seeds, np.uint64).view(np.int64)
        if not 0 <= builds[:, 0].min() <= builds[:, 0].max() < len(heuristics):
            raise IndexError("a build names no heuristic")
        programs, winner = language().compile(heuristics), ffi.new("int64_t *")
        slots, jobs = np.empty(self.pointer.exams, np.int32), ffi.from_buffer("dv_build[]", builds)
        status = lib.dv_build_timetables(
            self.pointer, programs.pointer, jobs, len(builds), int32s(slots), winner
        )
        if status == native.REFUSED:
            raise FitnessError(
                "A heuristic must read `while EXAM~=0 do SLOT end`, in which EXAM picks from a "
                "list of exams and SLOT from a list of slots.",
                heuristics[builds[winner[0], 0]],
            )
        native.check(status)
        return Builds(builds[:, 2], builds[:, 3], builds[:, 4], winner[0], slots)
