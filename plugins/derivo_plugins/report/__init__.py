"""`derivo report`. From Python: `derivo_plugins.report.writing.write_report`."""

from typing import TYPE_CHECKING

from lazy_loader import attach

from derivo import Offers, hookimpl

if TYPE_CHECKING:
    from derivo_plugins.report.writing import write_report
else:
    __getattr__, _, _ = attach(__name__, submod_attrs={"writing": ("write_report",)})

__all__ = ["write_report"]


@hookimpl
def derivo_commands() -> Offers:
    return {"report": f"{__name__}.command:report"}
