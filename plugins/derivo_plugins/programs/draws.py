"""Notices draws from the global generators, in far less time than it takes to seed them."""

import ctypes
import random
import sys
from typing import Any


class DrawMarker:
    """For `random`, and for `numpy.random` if that has been imported by now."""

    def __init__(self) -> None:
        self._python: Any = random.getstate.__self__  # type: ignore[attr-defined]
        self._holders = [self._python]
        if numpy_random := sys.modules.get("numpy.random"):
            self._holders += numpy_random.get_state.__self__, numpy_random.get_bit_generator()
        self._memory = [_fields_of(holder) for holder in self._holders]

    def mark(self) -> object:
        """A value that changes with every draw."""
        return b"".join(self._memory), self._python.gauss_next


def _fields_of(holder: object) -> "ctypes.Array[ctypes.c_char]":
    """A live view of a compiled object's own fields, which is only read.

    Comparing two results of `get_state` says the same, but takes longer than a small generation.
    """
    header = object.__basicsize__
    return (ctypes.c_char * (type(holder).__basicsize__ - header)).from_address(id(holder) + header)
