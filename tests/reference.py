"""Writes docs/reference.md and docs/api.md from the code: `python tests/reference.py`."""

import ast
import copy
import inspect
import re
import textwrap
from functools import cache
from importlib import import_module
from pathlib import Path

from click.testing import CliRunner

from derivo.cli import main

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
API_PAGE = PAGE.with_name("api.md")
API = [
    "derivo",
    *(
        f"derivo.{name}"
        for name in (
            "protocols",
            "engine",
            "data",
            "grammar",
            "grammar.analysis",
            "settings",
            "errors",
            "native",
            "registry",
            "testing",
            "experiments",
            "experiments.statistics",
            "cli",
            "files",
            "signals",
            "modules",
            "agreement",
        )
    ),
]
"""The modules that a plugin may import from."""
KINDS = (
    "settings methods algorithms representations initialisers operators selections replacements "
)
KINDS += "notations transforms observers metrics problems executors"


def block(text):
    return [f"```text\n{textwrap.dedent(text).strip()}\n```\n"] if text.strip() else []


def reference():
    parts = ["# Reference\n\nEvery component and setting, as `derivo list` prints them.\n"]
    for kind in KINDS.split():
        title, _, listing = CliRunner().invoke(main, ["list", kind]).stdout.partition("\n")
        listing = listing.replace("  (derivo)", "")
        opening, *named = [listing] if kind == "settings" else re.split(r"(?m)^  (\S+)\n", listing)
        parts += [f"## {title}\n", *block(opening)]
        for name, text in zip(named[::2], named[1::2], strict=True):
            parts += [f"### {name} {{#{kind[:-1]}-{name}}}\n", *block(text)]
    return "\n".join(parts)


@cache
def definitions(module):
    """The module's classes, functions and constants, and where its other names come from."""
    body, found, origins = ast.parse(inspect.getsource(import_module(module))), {}, {}
    for node in ast.walk(body):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("derivo"):
            origins |= {alias.name: node.module for alias in node.names}
    for name, node, doc in members(body):
        found[name] = node, doc
    return found, origins


def members(owner):
    for node, after in zip(owner.body, [*owner.body[1:], None], strict=True):
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            if not any(ast.unparse(each).endswith(".setter") for each in node.decorator_list):
                yield node.name, node, ast.get_docstring(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            is_doc = isinstance(after, ast.Expr) and isinstance(after.value, ast.Constant)
            yield ast.unparse(target), node, inspect.cleandoc(after.value.value) if is_doc else None


def signature(name, node):
    if isinstance(node, ast.ClassDef):
        bases = ", ".join(map(ast.unparse, node.bases))
        return f"class {name}({bases})" if bases else f"class {name}"
    if isinstance(node, ast.FunctionDef):
        returns = ast.unparse(node.returns).strip("'")
        if any("property" in ast.unparse(each) for each in node.decorator_list):
            return f"{name}: {returns}"
        arguments = copy.copy(node.args)
        arguments.args = [each for each in arguments.args if each.arg not in ("self", "cls")]
        return f"{name}({ast.unparse(arguments)}) -> {returns}"
    kind = f": {ast.unparse(node.annotation)}" if isinstance(node, ast.AnnAssign) else ""
    is_field = isinstance(node.value, ast.Call) and not name.isupper()
    is_plain = node.value is not None and not is_field and not name.startswith("self.")
    return name.removeprefix("self.") + kind + (f" = {ast.unparse(node.value)}" if is_plain else "")


def entry(name, node, doc):
    yield f"### `{name}`\n\n```text\n{signature(name, node)}\n```\n"
    if doc:
        yield f"{doc}\n"
    listed = list(members(node)) if isinstance(node, ast.ClassDef) and name != "Setup" else []
    for own, part, _ in listed[:]:
        if own == "__init__":
            listed += (each for each in members(part) if each[0].startswith("self.") and each[2])
    if name == "Setup":  # its fields are the settings of the reference
        listed = [each for each in members(node) if isinstance(each[1], ast.FunctionDef)]
    for own, part, text in listed:
        if own == "__init__" or not own.removeprefix("self.").startswith("_"):
            words = f": {' '.join(text.split())}" if text else ""
            yield f"- `{signature(own, part)}`{words}"
    yield ""


def api():
    lines, shown = (
        ["# Python API\n\nAll that a program or a plugin may import, drawn from the code.\n"],
        set(),
    )
    for module in API:
        loaded, aliases = import_module(module), []
        lines.append(f"## {module}\n\n{inspect.getdoc(loaded)}\n")
        for name in getattr(loaded, "__all__", None) or definitions(module)[0]:
            home = module
            while name not in definitions(home)[0] and f"{home}.{name}" not in API:
                home = definitions(home)[1][name]
            if (home, name) in shown:
                aliases.append(f"[`{name}`](#{name.lower()})")
            elif name in definitions(home)[0] and re.fullmatch(r"[A-Za-z]\w+", name):
                shown.add((home, name))
                lines += entry(name, *definitions(home)[0][name])
        if aliases:
            lines.append(f"It also has {', '.join(aliases)}.\n")
    return "\n".join(lines).replace("\n\n\n", "\n\n")


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
    API_PAGE.write_text(api(), encoding="utf-8")
