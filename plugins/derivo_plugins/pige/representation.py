"""Genomes of codons that choose where to expand as well as how."""

from typing import Any

import attrs

from derivo import Grammar, Limits, settings
from derivo_plugins.ge import GrammaticalEvolution
from derivo_plugins.pige.binding import PAIR_BITS, PairMapper


@attrs.frozen(kw_only=True)
class PiGe(GrammaticalEvolution):
    """GE in which each codon also picks the open nonterminal to expand (O'Neill et al. 2004).

    A codon is the pair `order << codon_bits | rule`. The open nonterminals are counted from left
    to right. As in GE, one with a single production is expanded at once and uses no codon.
    """

    codon_bits: int = settings.integer(
        24,
        f"The bits of a pair's {PAIR_BITS} that choose the production. The rest choose the place.",
        low=1,
        high=PAIR_BITS - 1,
    )
    shuffled: bool = settings.flag(
        False,
        "Encode trees in a random order. Otherwise they start leftmost, and mutation moves it.",
    )
    eager: bool = attrs.field(default=False, init=False)

    def preset(self) -> dict[str, Any]:
        """A new place changes the meaning of all later codons, so it mutates half as much as GE."""
        operators = [
            {"name": "one-point-crossover", "within_used": True, "max_tail": 2},
            {"name": "codon-mutation", "rate": 0.01},
        ]
        return {**super().preset(), "operators": operators}

    def mapper_for(self, grammar: Grammar, limits: Limits) -> PairMapper:
        max_length = self.max_length_for(limits.nodes)
        return PairMapper(grammar, limits, self.codon_bits, self.wraps, max_length, self.shuffled)
