"""Checked calls to this plugin's kernels."""

import math
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from derivo import Derivations, Grammar, Limits, Rows, SettingError
from derivo.data import width_for
from derivo.native import Indices, Kernel, Pointer, Rng, check, int64s, seed_from
from derivo_plugins.ge._kernels import ffi, lib
from derivo_plugins.ge.completion import endings

NOTICEABLE_BIAS = 0.01


@lru_cache(maxsize=8)  # every run asks again
def codon_biases(grammar: Grammar, codon_bits: int) -> Mapping[str, float]:
    """For each rule and range, the most that one production's share of the codons is off by.

    It is a fraction of the production's due, and infinite if no codon reaches a production.
    """
    tables, codons, biases = grammar.tables, 1 << codon_bits, {}
    for key, first, count in zip(tables.rule_numbers, tables.firsts, tables.counts, strict=True):
        if tables.pointer.rules[tables.rule_numbers[key]].weighted:
            shares = np.array([0, *tables.running_shares[first : first + count]])
            given, due = np.diff(np.ceil(shares * codons)), np.diff(shares) * codons
            bias = float(np.max(abs(given - due) / due)) if given.all() else math.inf
        else:
            spare = codons % count
            bias = max(spare, -spare % count) / codons if count <= codons else math.inf
        biases[f"<{key}>" if isinstance(key, str) else str(key)] = bias
    return biases


def default_codon_bits(grammar: Grammar) -> int:
    """A weight is a share of the codon's range, which 8 bits would cut too coarsely."""
    rules = grammar.tables.pointer.rules[0 : len(grammar.rules)]
    sizes = (16,) if any(rule.weighted for rule in rules) else (8, 16)
    fair = (bits for bits in sizes if max(codon_biases(grammar, bits).values()) <= NOTICEABLE_BIAS)
    return next(fair, 32)


class Mapper:
    """Maps between genomes and the derivations of one grammar."""

    MAX_DECISIONS, MAX_RULES, MAX_DEPTH = 4096, 2047, 32_767
    """Of a table, whose sites hold a rule and a depth in 16 bits each."""

    def __init__(
        self,
        grammar: Grammar,
        limits: Limits,
        codon_bits: int | None,
        wraps: int,
        max_length: int,
        eager: bool = False,
    ) -> None:
        """If `eager`, a rule with one production uses a codon too."""
        codon_bits = codon_bits or default_codon_bits(grammar)
        for rule, bias in codon_biases(grammar, codon_bits).items():
            if bias == math.inf:
                cure = (
                    "Raise codon_bits, or leave it out" if codon_bits < 32 else "Even its weights"
                )
                raise SettingError(
                    f"codons of {codon_bits} bits cannot reach every production of {rule}. {cure}."
                )
        self.grammar, self.codon_bits, self.max_length = grammar, codon_bits, max_length
        self.width = width_for((1 << codon_bits) - 1)
        self.eager = eager and grammar.tables.most_folded > 0
        fields = (grammar.tables.pointer, limits.struct, codon_bits, wraps, max_length, self.eager)
        self._pointer = ffi.new("dv_mapper *", fields)
        self._tabulate(limits)
        self.decoder = Kernel(ffi.addressof(lib, "dv_map"), self._pointer, grammar, self._decisions)

    def _tabulate(self, limits: Limits) -> None:
        tables, mapper, period = self.grammar.tables, self._pointer, 1
        rules, self._decisions = len(tables.counts), None
        tallest = tables.most_folded + 1
        deepest = min(limits.height or math.inf, limits.nodes * tallest) + tallest * (
            lib.DV_STRIDE + 2
        )
        if self.eager or rules > self.MAX_RULES or deepest > self.MAX_DEPTH:
            return
        for number, count in enumerate(tables.counts):
            period = math.lcm(period, count)
            if period * rules > self.MAX_DECISIONS or tables.pointer.rules[number].weighted:
                return
        self._decisions = mapper.decisions = ffi.new("dv_decision[]", period * (rules + 1))
        mapper.period, mapper.rule_count = period, rules
        lib.dv_tabulate(mapper)

    def complete_genomes(self) -> None:
        """From now on, finish those that run out or would pass a limit."""
        self._endings = self._pointer.endings = ffi.new("uint32_t[][2]", endings(self.grammar))

    def map(self, genomes: Rows) -> Derivations:
        return self.decoder.decode(genomes, Derivations.blank_for(self.grammar))

    def pointer_of(self, derivations: Derivations) -> Pointer:
        """For a kernel that reads them by this mapper's grammar."""
        if derivations.grammar is not self.grammar:
            raise ValueError("the derivations belong to another grammar")
        return derivations.pointer

    def used_codons(self, derivations: Derivations) -> Indices:
        """The codons that are read to make each derivation, those of every wrap included."""
        used = np.empty(len(derivations), np.int64)
        check(lib.dv_used_codons(int64s(used), self._pointer, self.pointer_of(derivations)))
        return used

    def unmap(self, derivations: Derivations, tail: float, rng: Rng) -> Rows:
        out, trees = Rows.blank(self.width), self.pointer_of(derivations)
        check(lib.dv_unmap(out.pointer, self._pointer, trees, tail, seed_from(rng)))
        return out

    def random_genomes(self, count: int, shortest: int, longest: int, rng: Rng) -> Rows:
        out, seed = Rows.blank(self.width), seed_from(rng)
        check(lib.dv_random_genomes(out.pointer, count, shortest, longest, self.codon_bits, seed))
        return out

    def crossover(
        self, probability: float, fixed: bool, within_used: bool, max_tail: float
    ) -> Kernel:
        fields = self._pointer, probability, fixed, within_used, max_tail, self.decoder.struct
        settings = ffi.new("dv_crossing *", fields)
        return Kernel(ffi.addressof(lib, "dv_one_point_crossover"), settings, self, picks=True)

    def redrawing(
        self, probability: float, rate: float, events: float, within_used: bool
    ) -> Kernel:
        chances = probability, rate, events
        fields = self._pointer, *chances, self.codon_bits, within_used, self.decoder.struct
        settings = ffi.new("dv_redrawing *", fields)
        return Kernel(
            ffi.addressof(lib, "dv_redraw_codons"), settings, self, width=self.width, in_place=True
        )

    def mutation(self, probability: float, rate: float, bitwise: bool) -> Kernel:
        settings = ffi.new("dv_mutating *", (probability, rate, self.codon_bits, bitwise))
        lib.dv_tabulate_gaps(settings)
        return Kernel(
            ffi.addressof(lib, "dv_mutate_codons"), settings, width=self.width, in_place=True
        )
