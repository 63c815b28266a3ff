"""Python functions from examples: the problem `synthesis`, `synthesise` and `derivo synth`.

It also offers the operator `edit-mutation`, which suits any problem.
"""

from typing import TYPE_CHECKING

from lazy_loader import attach

from derivo import Offers, hookimpl

if TYPE_CHECKING:
    from derivo_plugins.synthesis.problem import Synthesis
    from derivo_plugins.synthesis.search import FoundFunction, synthesise
else:
    __getattr__, _, _ = attach(
        __name__,
        submod_attrs={"problem": ("Synthesis",), "search": ("FoundFunction", "synthesise")},
    )

__all__ = ["FoundFunction", "Synthesis", "synthesise"]


@hookimpl
def derivo_problems() -> Offers:
    return {"synthesis": f"{__name__}.problem:Synthesis"}


@hookimpl
def derivo_commands() -> Offers:
    return {"synth": f"{__name__}.command:synth"}


@hookimpl
def derivo_operators() -> Offers:
    return {"edit-mutation": f"{__name__}.editing:EditMutation"}
