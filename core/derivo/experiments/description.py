"""Settings as plain JSON, and back.

What JSON cannot hold is a mapping with a key that starts with $. `$import` names a class or
function, and `$python` stands for an object that only the session that made it can supply.
"""

import hashlib
import inspect
import math
import os
import pkgutil
import sys
from collections.abc import Mapping
from functools import partial
from typing import Any

import attrs
import numpy as np

from derivo.entries import registry
from derivo.errors import SettingError
from derivo.experiments.paths import COMPONENT_KINDS, settings_of
from derivo.grammar import as_saved
from derivo.registry.components import name_of


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def describe(value: Any) -> Any:
    """Equal for equal settings, in any process."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"$number": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return str(value)
    if isinstance(value, Mapping):
        return {str(key): describe(part) for key, part in value.items()}
    if isinstance(value, list | tuple | range):
        return [describe(part) for part in value]
    if hasattr(value, "to_text"):
        return {"$grammar": value.to_text()}
    if attrs.has(type(value)):
        return _identity(value) | describe(settings_of(value))
    # From Python 3.14 a partial function counts as a routine, although it has no name.
    if (inspect.isroutine(value) and hasattr(value, "__qualname__")) or inspect.isclass(value):
        return _reference(value)
    return {"$python": type(value).__qualname__} | _content(value)


def _identity(component: object) -> dict[str, Any]:
    for kind in COMPONENT_KINDS:
        name = name_of(kind, component)
        if any(entry.load() is type(component) for entry in registry().entries(kind).get(name, ())):
            return {"name": name}
    return _reference(type(component)) | {"$instance": True}


def _reference(value: Any) -> dict[str, Any]:
    module, name = getattr(value, "__module__", None), value.__qualname__
    if getattr(sys.modules["derivo"], name, None) is value:
        module = "derivo"  # a public name outlasts the layout of the core
    if module != "__main__" and getattr(sys.modules.get(module or ""), name, None) is value:
        return {"$import": f"{module}:{name}"}
    return {"$python": name}


def _content(value: Any) -> dict[str, Any]:
    """What tells one array, table or partial function from another."""
    if isinstance(value, partial):
        return {"$content": describe([value.func, value.args, value.keywords])}
    if not hasattr(value, "__array__"):
        return {}
    array = np.asarray(value)
    content = repr(array.tolist()).encode() if array.dtype.hasobject else array.tobytes()
    layout = (array.shape, list(getattr(value, "columns", ())))
    return {"$sha256": digest(repr(layout).encode() + content)}


def revive(described: Any) -> Any:
    """The settings again. This imports the modules that they name."""
    if isinstance(described, list):
        return [revive(part) for part in described]
    if not isinstance(described, dict):
        return described
    if "$python" in described:
        raise SettingError(
            f"The experiment uses '{described['$python']}', which exists only in the Python "
            "session that made it. Build the experiment there again, and call "
            "run(out=..., resume=True)."
        )
    if "$number" in described:
        return float(described["$number"])
    if "$grammar" in described:
        return as_saved(described["$grammar"])
    settings = {key: revive(part) for key, part in described.items() if not key.startswith("$")}
    if "$import" not in described:
        return settings
    try:
        target = pkgutil.resolve_name(described["$import"])
    except (ImportError, AttributeError) as error:
        raise SettingError(f"The experiment needs {described['$import']}: {error}.") from None
    return target(**settings) if "$instance" in described else target


def is_plain(described: Any) -> bool:
    """Whether it holds nothing but JSON values and the names of installed components."""
    if isinstance(described, dict):
        return not {"$import", "$python"} & set(described) and is_plain(list(described.values()))
    return not isinstance(described, list) or all(map(is_plain, described))
