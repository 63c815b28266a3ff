"""Context-free grammar genetic programming (Whigham 1995, 1996)."""

from typing import TYPE_CHECKING

from lazy_loader import attach

from derivo import Offers, hookimpl

if TYPE_CHECKING:
    from derivo_plugins.cfggp.operators import headroom_setting, headroom_under
else:
    __getattr__, _, _ = attach(
        __name__, submod_attrs={"operators": ("headroom_setting", "headroom_under")}
    )

__all__ = ["headroom_setting", "headroom_under"]


@hookimpl
def derivo_methods() -> Offers:
    return {"cfg-gp": f"{__name__}.representation:CfgGp"}


@hookimpl
def derivo_representations() -> Offers:
    return derivo_methods()


@hookimpl
def derivo_operators() -> Offers:
    return {
        "subtree-crossover": f"{__name__}.operators:SubtreeCrossover",
        "gp-like-crossover": f"{__name__}.operators:GpLikeCrossover",
        "subtree-mutation": f"{__name__}.operators:SubtreeMutation",
    }
