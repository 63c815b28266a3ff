"""Writes docs/reference.md from the registry: `python tests/reference.py`."""

from pathlib import Path

from click.testing import CliRunner

from derivo.cli import main

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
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
            "lazy",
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
KINDS += "transforms observers metrics problems executors"


def reference():
    parts = ["# Reference\n\nEvery component and setting, as `derivo list` prints them.\n"]
    for kind in KINDS.split():
        title, _, listing = CliRunner().invoke(main, ["list", kind]).stdout.partition("\n")
        parts.append(f"## {title}\n\n```text\n{listing.replace('  (derivo)', '').rstrip()}\n```\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
