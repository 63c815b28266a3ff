"""Fields for components: validated attrs fields that carry the line that `derivo list` shows."""

import math
import os
from collections.abc import Callable, Collection
from contextlib import suppress
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import attrs

from derivo.errors import SettingError, suggest

REQUIRED: Any = attrs.NOTHING


def _converted(value: Any, setting: "attrs.Attribute[Any]") -> Any:
    if value is None and setting.default is None:
        return None
    try:
        return setting.metadata["convert"](value)
    except ValueError as error:
        message = f"{setting.name} is {value!r}, but must be {error}"
        raise SettingError(message, key=setting.name) from None


_CONVERTER = attrs.Converter(_converted, takes_field=True)  # one for all, as each is slow to make


def field(default: Any, doc: str, convert: Callable[[Any], Any], **metadata: Any) -> Any:
    """A setting. `convert` raises ValueError with the words that follow "must be".

    None is accepted only where it is the default.
    """
    described = {"doc": doc, "convert": convert, **metadata}
    return attrs.field(default=default, converter=_CONVERTER, metadata=described)


def _bounded(kind: Any, noun: str, cast: type, low: float, high: float) -> Callable[[Any], Any]:
    def convert(value: Any) -> Any:
        is_kind = type(value) is cast or (isinstance(value, kind) and not isinstance(value, bool))
        if is_kind and low <= value <= high:
            with suppress(OverflowError):  # a whole number may be too large for a float
                return cast(value)
        if high < math.inf:
            raise ValueError(f"{noun} from {low:,} to {high:,}.")
        raise ValueError(f"{noun} of at least {low:,}." if low > -math.inf else f"{noun}.")

    return convert


def integer(
    default: Any, doc: str, *, low: int = 0, high: float = math.inf, **metadata: Any
) -> Any:
    return field(default, doc, _bounded(Integral, "a whole number", int, low, high), **metadata)


def number(
    default: Any, doc: str, *, low: float = -math.inf, high: float = math.inf, **metadata: Any
) -> Any:
    return field(default, doc, _bounded(Real, "a number", float, low, high), **metadata)


def probability(default: Any, doc: str) -> Any:
    return number(default, doc, low=0, high=1)


def flag(default: Any, doc: str, **metadata: Any) -> Any:
    def convert(value: Any) -> bool:
        if value not in (True, False):
            raise ValueError("true or false.")
        return bool(value)

    return field(default, doc, convert, **metadata)


def choice(default: Any, doc: str, options: Collection[str], **metadata: Any) -> Any:
    def convert(value: Any) -> str:
        if not isinstance(value, str) or value not in options:
            raise ValueError(f"one of its options. {suggest(str(value), options)}")
        return value

    return field(default, f"{doc} One of: {', '.join(options)}.", convert, **metadata)


def names(default: Any, doc: str) -> Any:
    """One name or several, kept as a tuple."""

    def convert(value: Any) -> tuple[str, ...]:
        several = [value] if isinstance(value, str) else value
        if not isinstance(several, Collection) or not all(isinstance(x, str) for x in several):
            raise ValueError("a name or a list of names.")
        return tuple(several)

    return field(default, doc, convert)


def path(default: Any, doc: str) -> Any:
    """A file that the component reads."""

    def convert(value: Any) -> Path:
        if not isinstance(value, str | os.PathLike) or not Path(value).is_file():
            raise ValueError("the path of a file that exists.")
        return Path(value)

    return field(default, doc, convert, path=True)


def anything(default: Any, doc: str, **metadata: Any) -> Any:
    """A setting that its component checks by itself."""
    return attrs.field(default=default, metadata={"doc": doc, **metadata})
