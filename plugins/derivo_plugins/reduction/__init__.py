"""The transform `reduction`, which inlines nonterminals (Nicolau 2004)."""

from typing import TYPE_CHECKING

from derivo import Offers, hookimpl
from derivo.lazy import lazy_names

if TYPE_CHECKING:
    from derivo_plugins.reduction.transform import Reduction
else:
    __getattr__ = lazy_names(__name__, {"transform": ("Reduction",)})

__all__ = ["Reduction"]


@hookimpl
def derivo_transforms() -> Offers:
    return {"reduction": f"{__name__}.transform:Reduction"}
