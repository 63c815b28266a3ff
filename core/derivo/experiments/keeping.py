"""Lets a problem keep what is slow to start, such as a process, from one run to the next."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

MOST_KEPT = 4

T = TypeVar("T")
_current: "ContextVar[Keep]" = ContextVar("keep")


def kept(key: Hashable, resource: T) -> T | None:
    """For `prepare`: the resource that an earlier run left under this key, or else this one.

    The experiment calls its `close`. Outside an experiment, this gives None and keeps nothing.
    """
    keep = _current.get(None)
    return keep.hold(key, resource) if keep else None


class Keep:
    """The resources of one worker."""

    def __init__(self) -> None:
        self._resources: dict[Hashable, Any] = {}

    def hold(self, key: Hashable, resource: T) -> T:
        resource = self._resources[key] = self._resources.pop(key, resource)
        if len(self._resources) > MOST_KEPT:
            self._resources.pop(next(iter(self._resources))).close()
        return resource

    @contextmanager
    def offered(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def close(self) -> None:
        while self._resources:
            self._resources.popitem()[1].close()
