"""Checked calls to this plugin's kernels."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from derivo import Context, Derivations, Grammar
from derivo.grammar.analysis import min_choice_nodes
from derivo.native import (
    MAX_NODES,
    NULL,
    Floats,
    Indices,
    Kernel,
    Pointer,
    Rng,
    check,
    doubles,
    int64s,
    seed_from,
)
from derivo_plugins.standard._kernels import ffi, lib

_NODES_PER_CALL = 1 << 20  # Ctrl-C is noticed between calls
_COMPARISONS_PER_CALL = 1 << 27
_INDEXED_KINDS, _INDEXED_PICKS_PER_CASE = 512, 10  # from here, sorting each case repays itself

GROW, FULL, PI_GROW, PTC2 = map(int, (lib.DV_GROW, lib.DV_FULL, lib.DV_PI_GROW, lib.DV_PTC2))


class Tallest:
    """How high a grammar's trees can be."""

    def __init__(self, context: Context, highest: int) -> None:
        tables, least = context.grammar.tables, context.grammar.min_height
        self._table = ffi.new("uint16_t[]", (highest + 1) * len(tables.counts))
        self.pointer = ffi.new("dv_tallest *", (self._table, len(tables.counts)))
        whole = ffi.new("uint16_t[]", highest + 1)
        lib.dv_find_tallest(self.pointer, whole, tables.pointer, least, highest)
        self.within: list[int] = list(whole)
        """For each height, that of the tallest tree which is no higher."""


def grow_trees(
    count: int,
    recipes: Sequence[tuple[int, int]],
    extents: range,
    patience: int | None,
    context: Context,
    rng: Rng,
    min_height: int | None = None,
) -> Derivations:
    """Trees from each (extent, growth) in turn. A recipe's extent may move within `extents`."""
    heights = [min(extent, extents.start) for extent, growth in recipes if growth != PTC2]
    context.grammar.require_height(min(heights, default=context.limits.height))
    sizes = _min_nodes(context.grammar) if len(heights) < len(recipes) else []
    min_nodes = ffi.new("uint32_t[]", sizes)
    slots = 2 << count.bit_length()
    seen = NULL if patience is None else ffi.new("uint64_t[]", slots)
    table = ffi.new("dv_recipe[]", recipes)
    nursery = ffi.new(
        "dv_nursery *",
        (table, len(table), extents.start, extents[-1], patience or 0, seen, slots, min_nodes),
    )
    if min_height is not None:
        tallest = context.cached(Tallest, extents[-1])
        nursery.min_height, nursery.tallest = min_height, tallest.pointer[0]
    out, grammar = Derivations.blank_for(context.grammar), context.grammar.tables.pointer
    while len(out) < count:
        limits, seed = context.limits.struct, seed_from(rng)
        check(
            lib.dv_grow_trees(out.pointer, grammar, limits, nursery, count, _NODES_PER_CALL, seed)
        )
    return out


def _min_nodes(grammar: Grammar) -> list[int]:
    named = min_choice_nodes(grammar.rules)
    return [
        min(named[rule], MAX_NODES + 1) if isinstance(rule, str) else 1
        for rule in grammar.tables.rule_numbers
    ]


@lru_cache
def tournament(size: int) -> Kernel:
    return Kernel(ffi.addressof(lib, "dv_tournament"), ffi.new("int64_t *", size))


def roulette(floor: float = 0) -> Kernel:
    """Costs count from the floor, or from the lowest if that is lower."""
    return Kernel(ffi.addressof(lib, "dv_roulette"), ffi.new("double *", floor))


def lexicase(errors: Floats, epsilons: Floats, copies: Indices, count: int, rng: Rng) -> Indices:
    """`errors` has a row for each case, and a column for each kind of individual."""
    cases, kinds = errors.shape
    if not errors.size or epsilons.shape != (cases,) or copies.shape != (kinds,):
        raise ValueError("there must be an epsilon for each case, and copies of each kind")
    arrays = [doubles(errors), doubles(epsilons), int64s(copies)]
    if kinds >= _INDEXED_KINDS and count >= _INDEXED_PICKS_PER_CASE * cases:
        arrays += _lexicase_index(errors, epsilons)
    return _winners(ffi.new("dv_contest *", (kinds, cases, *arrays)), count, rng)


def kinds_of(rows: NDArray[Any]) -> tuple[Indices, Indices]:
    """An order in which equal rows are neighbours, and the edges between their runs."""
    size, edges = rows[0].nbytes, np.empty(len(rows) + 1, np.int64)
    order = rows.view(f"V{size}").ravel().argsort(kind="stable")
    content = ffi.from_buffer("uint8_t[]", rows)
    kinds = lib.dv_find_kinds(int64s(edges), content, size, int64s(order), len(order))
    return order, edges[: kinds + 1]


def lexicase_of_bits(
    failures: NDArray[np.uint8], cases: int, rows: Indices, copies: Indices, count: int, rng: Rng
) -> Indices:
    """`failures` has a bit for each case. `rows` names its row for each kind of individual."""
    kinds, (words, odd) = len(rows), divmod(failures.shape[1], 8)
    if odd or not 0 < cases <= 64 * words or copies.shape != rows.shape:
        raise ValueError("there must be whole words of failures, and copies of each kind")
    passing = ffi.from_buffer("uint64_t[]", np.empty((64 * words, -(-kinds // 64)), np.uint64))
    lib.dv_passing(passing, ffi.from_buffer("uint64_t[]", failures), int64s(rows), kinds, words)
    each = int64s(copies)
    return _winners(
        ffi.new("dv_contest *", (kinds, cases, NULL, NULL, each, NULL, passing)), count, rng
    )


def _winners(contest: Pointer, count: int, rng: Rng) -> Indices:
    picks = rng.integers(contest.cases, size=count)
    picks.sort()
    step = max(1, _COMPARISONS_PER_CALL // (contest.kinds * contest.cases))
    for start in range(0, count, step):
        part = picks[start : start + step]
        check(lib.dv_lexicase(contest, int64s(part), len(part), seed_from(rng)))
    rng.shuffle(picks)
    return picks


def _lexicase_index(errors: Floats, epsilons: Floats) -> list[Pointer]:
    cases, kinds = errors.shape
    passed = np.zeros((cases, kinds + -kinds % 64), bool)
    with np.errstate(over="ignore", invalid="ignore"):
        passed[:, :kinds] = ~(errors > (errors.min(axis=1) + epsilons)[:, None])
    bits = ffi.from_buffer("uint64_t[]", np.packbits(passed, bitorder="little"))
    return [int64s(errors.argsort(axis=1)), bits, int64s(passed.sum(axis=1))]


def fronts(objectives: Floats, demote_copies: bool) -> Indices:
    """Each row's front, from 0. Of demoted copies, the last ranks first."""
    count, columns = objectives.shape
    order = count - 1 - np.lexsort(objectives[::-1].T[::-1])
    ranked, found = objectives.take(order, 0), np.empty(count, np.int64)
    check(lib.dv_fronts(doubles(ranked), count, columns, demote_copies, int64s(found)))
    result = np.empty_like(found)
    result[order] = found
    return result


def crowding(objectives: Floats, fronts: Indices) -> Floats:
    """Each row's crowding distance within its front."""
    count = len(objectives)
    if fronts.shape != (count,):
        raise ValueError("there must be a front for each row")
    distances = np.zeros(count)
    for values in np.ascontiguousarray(objectives.T):
        order = int64s(values.argsort(kind="stable"))
        check(lib.dv_crowd(doubles(values), order, int64s(fronts), count, doubles(distances)))
    return distances


@lru_cache
def keep_elite(elite: int) -> Kernel:
    """The elite grows if that is needed to fill the population."""
    return Kernel(ffi.addressof(lib, "dv_keep_elite"), ffi.new("int64_t *", elite))


def drop_worst(population: int) -> Kernel:
    return Kernel(ffi.addressof(lib, "dv_drop_worst"), ffi.new("dv_entry[]", population))
