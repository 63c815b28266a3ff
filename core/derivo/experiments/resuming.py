"""Decides whether a results folder may go on: its new runs must be like those that it holds."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain, repeat
from operator import is_
from pathlib import Path
from typing import Any

import attrs

from derivo.engine.setup import Setup
from derivo.errors import DataError
from derivo.experiments.folder import Folder
from derivo.experiments.known_programs import OtherFunction, require_same, require_same_as_saved

_WITHOUT_EFFECT = ("threads", "folder")


def as_it_was(value: Any, recorded: Any) -> Any:
    """A setup or part of one. A setting that is newer than the folder, and was left at its default,
    takes the value `formerly` of its metadata, under which its component works as it then did.
    """
    if isinstance(value, tuple):
        padded: Iterator[Any] = chain(recorded if isinstance(recorded, list) else (), repeat({}))
        parts = tuple(map(as_it_was, value, padded))
        return value if all(map(is_, parts, value)) else parts
    if not attrs.has(type(value)) or not isinstance(recorded, dict):
        return value
    changes = {}
    for field in (each for each in attrs.fields(type(value)) if "doc" in each.metadata):
        now, former = getattr(value, field.name), field.metadata.get("formerly", attrs.NOTHING)
        then = as_it_was(now, recorded.get(field.alias, {}))
        if former is not attrs.NOTHING and now == field.default:
            then = former if recorded.get(field.alias, former) == former else now
        if then is not now:
            changes[field.alias] = then
    return attrs.evolve(value, **changes) if changes else value


def continued(old: Mapping[str, Any], new: Mapping[str, Any], path: Path) -> dict[str, Any]:
    """The manifest of a folder that goes on."""
    for reason in _changes(old, new):
        raise _refusal(path, reason)
    for was, now in zip(old["setups"], new["setups"], strict=False):
        now["runs"] = max(now["runs"], was["runs"])
        if "known" in was:
            now["known"] = was["known"]
    fresh = [each for each in new["environments"] if [each] != old["environments"][-1:]]
    return {**new, "environments": [*old["environments"], *fresh]}


def require_same_fitness(
    manifest: Mapping[str, Any], setups: Mapping[str, Setup], folder: Folder
) -> None:
    """Score saved programs again. That notices a change in whatever the function reads."""
    finished = defaultdict(list)
    for outcome in folder.outcomes:
        finished[outcome.setup].append(outcome)
    for entry in manifest["setups"]:
        name, seed, known = entry["name"], manifest["seed"], entry.get("known", ())
        try:
            if known is not None:  # which is how a user waives the check
                require_same(setups[name], seed, known, "at the start", "now")
                require_same_as_saved(setups[name], seed, finished[name])
        except OtherFunction as error:
            reason = f"in the setup '{name}', the fitness function or its data has changed"
            error.reason = str(_refusal(folder.path, f"{reason}: {error.reason}"))
            raise DataError(str(error)) from None


def _refusal(path: Path, reason: str) -> DataError:
    return DataError(
        f"Cannot resume {path}: {reason}. New runs would not be comparable with those it "
        "holds. Undo the change, or start again in a new folder."
    )


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    before, after = ([setup["name"] for setup in each["setups"]] for each in (old, new))
    if before != after[: len(before)]:
        yield f"its setups are {before}, not {after}"
    if old["seed"] != new["seed"]:
        yield f"its seed is {old['seed']}, not {new['seed']}"
    for was, now in zip(old["setups"], new["setups"], strict=False):
        for change in _setup_changes(was, now, old["sha256"], new["sha256"]):
            yield f"in the setup '{was['name']}', {change}"


def _setup_changes(
    was: Mapping[str, Any], now: Mapping[str, Any], old: Mapping[str, str], new: Mapping[str, str]
) -> Iterator[str]:
    moves = dict(zip(was["files"], now["files"], strict=False))
    for before, after in moves.items():
        if old[before] != new[after]:
            yield f"the file {after} has changed"
    if len(was["files"]) != len(now["files"]):
        yield f"the files were {was['files']}, and are now {now['files']}"
    if was["grammar"] != now["grammar"]:
        yield f"the grammar has changed (the one used so far is {was['grammar']} in the folder)"
    for key, before, after in _differences(was["resolved"], now["resolved"], ()):
        if key[-1] == "$sha256":
            yield f"{'.'.join(key[:-1])} has changed"
        elif key[-1] not in _WITHOUT_EFFECT and after != _moved(before, moves):
            yield f"{'.'.join(key)} was {before!r}, and is now {after!r}"
    for name, sha256 in was.get("sources", {}).items():
        if now["sources"].get(name, sha256) != sha256:
            yield f"{name} has been edited"


def _differences(
    was: Any, now: Any, key: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], Any, Any]]:
    """The innermost values that differ, each after the keys that lead to it."""
    if isinstance(was, list) and isinstance(now, list):
        was, now = ({"count": len(each), **dict(enumerate(each))} for each in (was, now))
    if isinstance(was, dict) and isinstance(now, dict):
        # A later release may give a run or a component more settings. Other tables are data.
        has_settings = not key or isinstance(was.get("name"), str) or "$instance" in was
        for name in was if has_settings else was | now:
            yield from _differences(was.get(name), now.get(name), (*key, str(name)))
    elif was != now:
        yield key, was, now


def _moved(value: Any, moves: Mapping[str, str]) -> Any:
    for before, after in moves.items():
        if isinstance(value, str) and value.startswith(before):
            return after + value.removeprefix(before)
    return value
