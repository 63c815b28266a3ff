"""experiment.json: what was run, on which data and with which versions."""

import hashlib
import inspect
import os
import platform
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import attrs

from derivo.engine.run import Run
from derivo.engine.setup import Setup
from derivo.entries import registry
from derivo.experiments.building import Arm
from derivo.experiments.description import describe, digest
from derivo.experiments.folder import FORMAT
from derivo.experiments.paths import (
    COMPONENT_KINDS,
    components_in,
    files_of,
    is_component,
    settings_of,
)
from derivo.grammar.writer import HEADER
from derivo.registry.overrides import leaves

_UNCHANGING = sys.stdlib_module_names | {"derivo", "derivo_plugins", "numpy", "pandas"}
"""Packages whose functions keep their meaning from one version to the next."""


def new_manifest(title: str, seed: int, arms: Mapping[str, Arm]) -> dict[str, Any]:
    """Prepares a run of each setup, so that whatever is wrong with one shows before any starts."""
    entries = []
    groups: dict[str, int] = {}
    for name, arm in arms.items():
        with arm.placed(name if len(arms) > 1 else None), closing(Run(arm.setup, seed)) as run:
            entry = _entry(name, arm, run)
        key = _comparable_by(entry, arm.setup.problem)
        entries.append({**entry, "group": groups.setdefault(key, len(groups))})
    return {"format": FORMAT, "title": title, "seed": seed, "environments": [], "setups": entries}


def _entry(name: str, arm: Arm, run: Run) -> dict[str, Any]:
    resolved = describe({**settings_of(arm.setup), "generations": arm.setup.generation_limit})
    return {
        "name": name,
        "runs": arm.runs,
        "maximise": run.evaluator.signs[0] < 0,
        "goal": describe(run.goal),
        "grammar": _grammar_file(resolved.pop("grammar")["$grammar"]),
        "files": [str(path) for path in files_of(arm.setup)],
        "given": describe(arm.given),
        "resolved": resolved,
    }


def _comparable_by(entry: Mapping[str, Any], problem: Any) -> str:
    """Equal for setups whose fitness means the same. A setting of the problem that leaves the
    meaning alone, such as its choice of grammar, has `same_fitness` in its metadata.
    """
    fields = attrs.fields(type(problem)) if attrs.has(type(problem)) else ()
    ignored = {field.alias for field in fields if field.metadata.get("same_fitness")}
    settings = {k: v for k, v in entry["resolved"]["problem"].items() if k not in ignored}
    # Closures and plain objects can differ although they are described alike.
    parts = [part for each in components_in(problem) for _, part in leaves(settings_of(each))]
    parts += [each for part in parts if isinstance(part, list | tuple) for each in part]
    objects = [id(part) for part in parts if callable(part)] if fields else [id(problem)]
    return repr(
        (settings, objects if "$python" in repr(settings) else (), entry["goal"], entry["maximise"])
    )


def _grammar_file(text: str) -> str:
    """The name depends on the rules alone: format 1 counts the header only beside quotes."""
    named = text if '"' in text or "'" in text else text.removeprefix(f"{HEADER}\n")
    return f"grammars/{digest(named.encode())[:16]}.bnf"


def grammar_files(setups: Iterable[Setup]) -> dict[str, str]:
    texts = {setup.grammar.to_text() for setup in setups}
    return {_grammar_file(text): text for text in texts}


def for_folder(
    manifest: Mapping[str, Any], setups: Mapping[str, Setup], path: Path
) -> dict[str, Any]:
    """The manifest with what only a lasting record needs."""
    files = dict.fromkeys(file for setup in manifest["setups"] for file in setup["files"])
    return {
        **manifest,
        "environments": [_environment()],
        "setups": [{**e, "sources": _sources(setups[e["name"]])} for e in manifest["setups"]],
        "folder": str(path.absolute()),
        "sha256": {file: file_digest(Path(file)) for file in files},
    }


def _sources(value: Any) -> dict[str, str]:
    """A hash of each function or method in the components that are not bundled, on which no score
    depends. The problem is known by its scores.
    """
    found = {
        function.__qualname__: digest(source.encode())
        for function in _code_of(value if inspect.isfunction(value) else type(value), set())
        if (source := _source(function))
    }
    if is_component(value):
        value = [part for key, part in settings_of(value).items() if key != "problem"]
    parts = list(value.values()) if isinstance(value, Mapping) else value
    for part in parts if isinstance(parts, list | tuple) else ():
        found |= _sources(part)
    return found


def _code_of(owner: Any, seen: set[Any]) -> Iterator[Any]:
    """Its functions, and those of the classes and functions of its package that they name."""
    package = _package(owner)
    if owner in seen or package in _UNCHANGING:
        return
    seen.add(owner)
    if inspect.isclass(owner):
        named = [*vars(owner).values(), *owner.__bases__]
    else:
        yield owner
        named = [owner.__globals__.get(name) for name in owner.__code__.co_names]
    for each in named:
        if (inspect.isfunction(each) or inspect.isclass(each)) and _package(each) == package:
            yield from _code_of(each, seen)


def _package(owner: Any) -> str:
    return str(owner.__module__).partition(".")[0]


def _source(function: Any) -> str:
    if not function.__code__.co_filename.startswith("<attrs"):
        with suppress(OSError):  # it was typed at a prompt
            return inspect.getsource(function)
    return ""


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _environment() -> dict[str, Any]:
    offered = (registry().entries(kind).values() for kind in COMPONENT_KINDS)
    packages = {entry.package for kind in offered for entries in kind for entry in entries}
    versions = {
        name: found.version
        for name in sorted(packages | {"derivo", "numpy"})
        for found in metadata.distributions(name=name)
    }
    system = f"{platform.system()} {platform.machine()}"
    return {"python": platform.python_version(), "system": system, "packages": versions}


def relocated(manifest: Mapping[str, Any], path: Path, file: Path) -> Path:
    """Where a file is now, if it has moved along with the results folder."""
    if not file.is_absolute() or file.exists():
        return file
    beside = Path(os.path.normpath(path.absolute() / os.path.relpath(file, manifest["folder"])))
    return beside if beside.exists() else file
