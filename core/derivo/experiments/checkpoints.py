"""A paused run, on its way between a worker and the results folder."""

from typing import NamedTuple

from derivo.engine import Run


class Checkpoint(NamedTuple):
    generations: int
    """Those made so far, or -1 if it comes from the disk."""
    content: bytes
    obstacle: str = ""
    """Why there is no content. The run then goes on where it is held, or else starts afresh."""

    @classmethod
    def of(cls, run: Run) -> "Checkpoint":
        try:
            return cls(run.generations, run.checkpoint())
        except TypeError as error:
            return cls(run.generations, b"", str(error))
