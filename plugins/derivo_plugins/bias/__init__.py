"""A grammar that learns from the best individuals (Whigham 1995).

The method `bias-learning`, and its parts: the observer `learn-bias` and the operator
`random-replacement`. Other methods can save the grammars that they learn as this one does.
"""

from typing import TYPE_CHECKING

from lazy_loader import attach

from derivo import Offers, hookimpl

if TYPE_CHECKING:
    from derivo_plugins.bias.saving import save_grammar, save_setting
else:
    __getattr__, _, _ = attach(__name__, submod_attrs={"saving": ("save_grammar", "save_setting")})

__all__ = ["save_grammar", "save_setting"]


@hookimpl
def derivo_methods() -> Offers:
    return {"bias-learning": f"{__name__}.method:BiasLearning"}


@hookimpl
def derivo_observers() -> Offers:
    return {"learn-bias": f"{__name__}.method:LearnBias"}


@hookimpl
def derivo_operators() -> Offers:
    return {"random-replacement": f"{__name__}.method:RandomReplacement"}
