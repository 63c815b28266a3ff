"""Checked calls to this plugin's kernels."""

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

_int32s = native.pointer_to(np.int32, "int32_t")
_uint64s = native.pointer_to(np.uint64, "uint64_t")


class Builds(NamedTuple):
    unplaced: Indices
    penalties: Indices
    draws: Indices
    winner: int
    """The best build: the fewest unplaced exams, the lowest penalty, the first timetable."""
    slots: Ints
    """The winner's timetable."""


class Annealed(NamedTuple):
    slots: Ints
    penalty: int
    best: Ints
    best_penalty: int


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

    def __init__(self, instance: Instance) -> None:
        self.instance, shared = instance, instance.shared
        exams, slots, words = instance.exams, instance.slots, -(-instance.exams // 256) * 4
        shapes = (shared.shape, instance.allowed.shape, instance.sizes.shape)
        if shapes != ((exams, exams), (exams, slots), (exams,)):
            raise ValueError("the instance's arrays disagree on the number of exams or slots")
        degrees = np.diff(shared.indptr)
        keys = -np.stack([degrees, instance.sizes, shared.sum(axis=1)]).astype(np.int32)
        conflicts = np.column_stack([shared.indices, shared.data]).astype(np.int32)
        owners = np.repeat(np.arange(exams, dtype=np.int32), degrees)
        self._arrays = {
            "starts": native.int64s(shared.indptr.astype(np.int64)),
            "conflicts": ffi.from_buffer("dv_conflict[]", conflicts),
            "neighbours": _uint64s(_sets((owners, shared.indices), exams, words)),
            "allowed": _uint64s(_sets(np.nonzero(instance.allowed.T), slots, words)),
            "sizes": _int32s(instance.sizes),
            "seats": native.int64s(instance.seats),
            "keys": _int32s(keys),
            "orders": _int32s(np.argsort(keys, kind="stable").astype(np.int32)),
        }
        sizes = {"exams": exams, "slots": slots, "words": words, "restricted": instance.restricted}
        self._pointer = ffi.new("dv_instance *", sizes | self._arrays)

    def build(self, heuristics: Phenotypes, which: ArrayLike, seeds: ArrayLike) -> Builds:
        """One build for each seed, by the heuristic that `which` names for it."""
        builds = np.zeros((np.size(seeds), 5), np.int64)
        builds[:, 0], builds[:, 1] = which, np.asarray(seeds, np.uint64).view(np.int64)
        if not 0 <= builds[:, 0].min() <= builds[:, 0].max() < len(heuristics):
            raise IndexError("a build names no heuristic")
        programs, winner = language().compile(heuristics), ffi.new("int64_t *")
        slots, jobs = np.empty(self.instance.exams, np.int32), ffi.from_buffer("dv_build[]", builds)
        status = lib.dv_build_timetables(
            self._pointer, programs.pointer, jobs, len(builds), _int32s(slots), winner
        )
        if status == native.REFUSED:
            raise FitnessError(
                "A heuristic must read `while EXAM~=0 do SLOT end`, in which EXAM picks from a "
                "list of exams and SLOT from a list of slots.",
                heuristics[builds[winner[0], 0]],
            )
        native.check(status)
        return Builds(builds[:, 2], builds[:, 3], builds[:, 4], winner[0], slots)

    def anneal(self, start: Ints, temperature: float, steps: int, seed: int) -> Annealed:
        """The start must be a solution."""
        slots, best = self._copies(start, lowest=0)
        outcome = ffi.new("dv_annealed *")
        native.check(
            lib.dv_anneal(
                self._pointer, _int32s(slots), temperature, steps, seed, _int32s(best), outcome
            )
        )
        return Annealed(slots, outcome.penalty, best, outcome.best_penalty)

    def repair(self, start: Ints, weights: Indices, steps: int, seed: int) -> tuple[Ints, Ints]:
        """The last timetable and the fullest. The exams' weights grow in place."""
        slots, best = self._copies(start, lowest=lib.DV_UNPLACED)
        if weights.shape != slots.shape:
            raise ValueError("each exam needs a weight")
        native.check(
            lib.dv_repair(
                self._pointer, _int32s(slots), native.int64s(weights), steps, seed, _int32s(best)
            )
        )
        return slots, best

    def _copies(self, slots: Ints, lowest: int) -> tuple[Ints, Ints]:
        exams, limit = self.instance.exams, self.instance.slots
        if slots.shape != (exams,) or not lowest <= slots.min() <= slots.max() < limit:
            raise ValueError(f"a timetable is {exams} slots from {lowest} to {limit - 1}")
        return slots.copy(), slots.copy()
