"""The transform `reduction`, which inlines nonterminals (Nicolau 2004)."""

from typing import TYPE_CHECKING

from lazy_loader import attach

from derivo import Offers, hookimpl

if TYPE_CHECKING:
    from derivo_plugins.reduction.transform import Reduction
else:
    __getattr__, _, _ = attach(__name__, submod_attrs={"transform": ("Reduction",)})

__all__ = ["Reduction"]


@hookimpl
def derivo_transforms() -> Offers:
    return {"reduction": f"{__name__}.transform:Reduction"}
