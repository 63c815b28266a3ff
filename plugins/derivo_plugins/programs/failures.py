"""Counts the programs that failed."""

import copy
import math
import threading
from collections.abc import Mapping, Sequence
from typing import Any

from derivo import FitnessError
from derivo_plugins.programs.jobs import ProgramFailure


class FailureCounts(dict[str, Any]):
    """An objective's state. The example of each kind is its shortest, so order changes nothing."""

    def __init__(self, kinds: Sequence[str], patience: int) -> None:
        super().__init__(failures=dict.fromkeys(kinds, 0), failure_examples={}, any_scored=False)
        self._patience, self._lock = patience or math.inf, threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def count(self, phenotypes: list[str], outcomes: list[list[float] | ProgramFailure]) -> None:
        with self._lock:
            for phenotype, outcome in zip(phenotypes, outcomes, strict=True):
                if not isinstance(outcome, ProgramFailure):
                    self["any_scored"] = True
                    if math.isfinite(outcome[0]):
                        continue
                    outcome = ProgramFailure("rejected", f"scored {outcome[0]}")
                self._note(outcome.kind, 1, {"phenotype": phenotype, "reason": outcome.reason})
                self._check_patience()

    def drain(self) -> dict[str, Any]:
        """Give up the counts, for the tally of a run in another process to `absorb`."""
        with self._lock:
            counted = dict(self)
            self.update(failures=dict.fromkeys(self["failures"], 0), failure_examples={})
            return counted

    def absorb(self, counted: Mapping[str, Any]) -> None:
        with self._lock:
            self["any_scored"] |= counted["any_scored"]
            for kind, example in counted["failure_examples"].items():
                self._note(kind, counted["failures"][kind], example)
            self._check_patience()

    def details(self, best: str) -> dict[str, Any]:
        return {key: copy.deepcopy(self[key]) for key in ("failures", "failure_examples")}

    def _note(self, kind: str, count: int, example: dict[str, str]) -> None:
        counts, examples = self["failures"], self["failure_examples"]
        counts[kind] = counts.get(kind, 0) + count
        examples[kind] = min(
            examples.get(kind, example),
            example,
            key=lambda each: (len(each["phenotype"]), each["phenotype"]),
        )

    def _check_patience(self) -> None:
        counts = self["failures"]
        if not self["any_scored"] and sum(counts.values()) >= self._patience:
            kind = max(counts, key=counts.get)
            example = self["failure_examples"][kind]
            raise FitnessError(
                f"The first {self._patience} programs all failed, so the scoring, the limits or "
                "the grammar may be at fault. To go on regardless, set problem.patience=0.\n"
                f"The commonest failure was {kind}: {example['reason']}",
                example["phenotype"],
            )
