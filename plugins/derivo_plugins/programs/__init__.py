"""The problems `function`, `command`, `lua` and `external`, which a user's own code scores.

`Scored` gives a problem its settings and its `Objective`. Each thread of the run talks through a
`guard.Guard` to a `supervisor` process, forked by the `launcher`. That watches a `worker`, which
does a `jobs.Job`. Names are imported on demand, so that those processes start without NumPy.
"""

from typing import TYPE_CHECKING

from lazy_loader import attach

if TYPE_CHECKING:
    from derivo_plugins.programs.functions import Named, described
    from derivo_plugins.programs.jobs import ScriptError
    from derivo_plugins.programs.loading import loaded, sources_of
    from derivo_plugins.programs.scoring import Scored, folder_setting, function_setting
else:
    __getattr__, _, _ = attach(
        __name__,
        submod_attrs={
            "functions": ("Named", "described"),
            "jobs": ("ScriptError",),
            "loading": ("loaded", "sources_of"),
            "scoring": ("Scored", "folder_setting", "function_setting"),
        },
    )

__all__ = [
    "Named",
    "Scored",
    "ScriptError",
    "described",
    "folder_setting",
    "function_setting",
    "loaded",
    "sources_of",
]
