"""Which setups of different problems are the same method, and what to call both.

A method is what varies among the setups of one problem: some words of their names or, if the
names do not line up, some of their settings.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePath
from typing import Any, TypeAlias

from derivo.registry.overrides import leaves

Entries: TypeAlias = Mapping[str, Mapping[str, Any]]
Groups: TypeAlias = list[list[str]]
Words: TypeAlias = Mapping[str, Mapping[str, str]]
"""For each setup, its words, each under a key that says what it stands for."""


def labelled(entries: Entries, groups: Groups) -> dict[str, dict[str, str]]:
    """The setups' names, by problem and then by method."""
    names = {name: {word: word for word in name.split()} for name in entries}
    settings = {name: _settings(entry) for name, entry in entries.items()}
    by_name, by_setting = _methods(names, groups), _methods(settings, groups)
    ways = [by_name, by_setting, {name: name for name in entries}]
    methods = min(
        (way for way in ways if all(_are_distinct(way[name] for name in g) for g in groups)),
        key=lambda way: len(set(way.values())),
    )
    problems = _problems(names, groups, lambda word: True) if methods is by_name else [""]
    if not _are_distinct(problems):
        problems = _problems(settings, groups, lambda key: key.startswith(("problem", "goal")))
    if not _are_distinct(problems):
        problems = [_problem(entries[group[0]]) for group in groups]
    if not _are_distinct(problems):
        problems = [f"{number}. {name}" for number, name in enumerate(problems, 1)]
    return {
        re.sub(r",(?=\S)", ", ", problem): {methods[name]: name for name in group}
        for problem, group in zip(problems, groups, strict=True)
    }


def _methods(words: Words, groups: Groups) -> dict[str, str]:
    varying = set[str]().union(*(_varying(words, group) for group in groups))
    return {
        name: " ".join(word for key, word in own.items() if key in varying) or "default"
        for name, own in words.items()
    }


def _problems(words: Words, groups: Groups, may_name: Callable[[str], bool]) -> list[str]:
    within = set[str]().union(*(_varying(words, group) for group in groups))
    between = _varying(words, [group[0] for group in groups]) - within
    return [
        " ".join(word for key, word in words[group[0]].items() if key in between and may_name(key))
        for group in groups
    ]


def _varying(words: Words, setups: list[str]) -> set[str]:
    counts = Counter(pair for name in setups for pair in words[name].items())
    return {key for (key, _), count in counts.items() if count < len(setups)}


def _are_distinct(labels: Iterable[str]) -> bool:
    counts = Counter(labels)
    return "" not in counts and max(counts.values()) == 1


def _problem(entry: Mapping[str, Any]) -> str:
    return str(entry["resolved"]["problem"].get("name", "problem"))


def _settings(entry: Mapping[str, Any]) -> dict[str, str]:
    method = entry["resolved"]["method"].get("name", "method")
    words = {"problem": _problem(entry), "method": str(method)}
    for key, value in leaves(entry["given"]):
        if key.removesuffix(".name") not in words:
            text = PurePath(value).name if isinstance(value, str) else json.dumps(value)
            words[key] = f"{key.removeprefix('problem.').partition('.$')[0]}={text[:60]}"
    return words
