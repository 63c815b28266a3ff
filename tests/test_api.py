"""Bundled plugins use only what a stranger's can."""

import ast
from importlib import import_module
from pathlib import Path

import derivo_plugins
from reference import API

PLUGINS = Path(derivo_plugins.__file__).parent


def imports():
    for file in PLUGINS.rglob("*.py"):
        own = f"derivo_plugins.{file.relative_to(PLUGINS).parts[0]}"
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom) and not f"{node.module}.".startswith(f"{own}."):
                yield from ((file, node.module, alias.name) for alias in node.names)


def is_stated(module, name):
    if module.startswith("derivo_plugins."):
        return module.count(".") == 1 and name in import_module(module).__all__
    if module.partition(".")[0] != "derivo" or f"{module}.{name}" in API:
        return True
    stated = getattr(import_module(module), "__all__", None)
    return module in API and (not name.startswith("_") if stated is None else name in stated)


def test_plugins_import_only_stated_names():
    assert [each for each in imports() if not is_stated(*each[1:])] == []
