"""For problems that run evolved programs: limits on time and memory, and counts of failures.

`Scored` gives a problem its settings and its `Objective`. Each thread of the run talks through a
`guard.Guard` to a `supervisor` process, which watches a `worker`, which does a `jobs.Job`. Names
are imported only on demand, so that those processes start without NumPy.
"""

from typing import TYPE_CHECKING

from derivo.lazy import lazy_names

if TYPE_CHECKING:
    from derivo_plugins.programs.functions import Named, described
    from derivo_plugins.programs.jobs import ScriptError
    from derivo_plugins.programs.scoring import Scored, folder_setting, function_setting
else:
    __getattr__ = lazy_names(
        __name__,
        {
            "functions": ("Named", "described"),
            "jobs": ("ScriptError",),
            "scoring": ("Scored", "folder_setting", "function_setting"),
        },
    )

__all__ = ["Named", "Scored", "ScriptError", "described", "folder_setting", "function_setting"]
