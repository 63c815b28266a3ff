"""Operators on derivation trees, for every representation. With `nonterminals` they are Whigham's
(1996) selective operators: list one several times to give each set its own probability."""

from typing import Any, ClassVar

import attrs

from derivo import DERIVATION, Context, Derivations, Limits, Rows, settings
from derivo.data import MAX_HEIGHT
from derivo.native import Kernel, Rng
from derivo_plugins.cfggp import binding
from derivo_plugins.cfggp.binding import Targets

DEFAULT_HEADROOM = 4


def headroom_setting() -> Any:
    return settings.integer(
        None,
        "How much higher than its nonterminal's lowest tree the new one may be. "
        f"Default: what max_height leaves, or {DEFAULT_HEADROOM} if the run has none.",
        high=MAX_HEIGHT,
    )


def headroom_under(limits: Limits, given: int | None) -> int:
    return (limits.height or DEFAULT_HEADROOM) if given is None else given


@attrs.frozen(kw_only=True)
class _Selective:
    genome: ClassVar[str] = DERIVATION

    nonterminals: tuple[str, ...] | None = settings.names(None, "Act only on these. Default: all.")
    inner_probability: float | None = settings.probability(
        None, "Of picking an inner choice node rather than a leaf. Default: all nodes alike."
    )

    def check(self, context: Context) -> None:
        self._targets(context)

    def _targets(self, context: Context) -> Targets:
        return context.cached(Targets, self.nonterminals, self.inner_probability)


@attrs.frozen(kw_only=True)
class SubtreeCrossover(_Selective):
    """Swaps subtrees of one nonterminal. The parents are kept if a child would pass a limit."""

    pairs: ClassVar[bool] = True

    probability: float = settings.probability(0.9, "Of crossing each pair.")
    keep_fitting: bool = settings.flag(
        False, "Where only one child passes a limit, keep the other."
    )

    def apply(self, genomes: Rows, context: Context, rng: Rng) -> Derivations:
        return context.cached(self.kernel).vary(context.derivations(genomes), rng)

    def kernel(self, context: Context) -> Kernel:
        return binding.grafting(
            context, self._targets(context), self.probability, 2, keep_fitting=self.keep_fitting
        )


@attrs.frozen(kw_only=True)
class GpLikeCrossover(SubtreeCrossover):
    """Subtree crossover that mostly picks inner nodes (Koza 1992)."""

    inner_probability: float = settings.probability(0.9, "Of picking an inner choice node.")


@attrs.frozen(kw_only=True)
class SubtreeMutation(_Selective):
    """Regrows a subtree by weight, within the height left."""

    probability: float = settings.probability(0.1, "Of mutating each individual.")
    headroom: int | None = headroom_setting()

    def apply(self, genomes: Rows, context: Context, rng: Rng) -> Derivations:
        return context.cached(self.kernel).vary(context.derivations(genomes), rng)

    def kernel(self, context: Context) -> Kernel:
        headroom = headroom_under(context.limits, self.headroom)
        return binding.grafting(context, self._targets(context), self.probability, 1, headroom)
