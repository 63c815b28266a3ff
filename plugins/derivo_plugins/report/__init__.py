"""`derivo report`. From Python: `derivo_plugins.report.writing.write_report`."""

from typing import TYPE_CHECKING

from derivo import Offers, hookimpl
from derivo.lazy import lazy_names

if TYPE_CHECKING:
    from derivo_plugins.report.writing import write_report
else:
    __getattr__ = lazy_names(__name__, {"writing": ("write_report",)})

__all__ = ["write_report"]


@hookimpl
def derivo_commands() -> Offers:
    return {"report": f"{__name__}.command:report"}
