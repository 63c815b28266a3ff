"""`derivo import`."""

import json
import os
from pathlib import Path
from typing import Any

import click

from derivo import DataError
from derivo.cli import json_option
from derivo.files import write_atomically
from derivo_plugins.ponyge2.parameters import Parameters
from derivo_plugins.ponyge2.translation import Translation


@click.command("import")
@click.argument("parameters", type=click.Path(path_type=Path))
@click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Holds grammars, datasets and seeds. Default: the nearest such folder above the file.",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a new file, with paths relative to it. Printed paths are absolute.",
)
@json_option
def import_command(parameters: Path, root: Path | None, out: Path | None, as_json: bool) -> None:
    """Turn a PonyGE2 parameter file into an experiment file.

    What cannot be carried over is listed on standard error, and at the top of the result.
    """
    if out and out.exists():
        raise DataError(f"{out} exists. Remove it, or name a new file.")
    above = parameters.resolve().parents
    root = root or next((each for each in above if (each / "grammars").is_dir()), above[0])
    translation = Translation(Parameters(parameters), root.resolve())
    notes = [f"  {name}: {reason}" for name, reason in sorted(translation.left_out.items())]
    notes = ["Not carried over as it is:", *notes] if notes else []
    folder = out.resolve().parent if out else None
    lines = [
        *(f"# {_escaped(line)}" for line in [f"Imported from {parameters.name}.", *notes]),
        *(f"{k} = {_toml(v, folder)}" for k, v in translation.settings.items() if v is not None),
    ]
    text = "\n".join(lines) + "\n"
    if out:
        write_atomically(out, text)
    if as_json:
        click.echo(json.dumps({"experiment": text, "not_carried": translation.left_out}))
        return
    click.echo(f"Wrote {out}.\n" if out else text, nl=False)
    for line in notes:
        click.echo(_escaped(line), err=True)


def _escaped(text: str) -> str:
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in text)


def _toml(value: Any, folder: Path | None) -> str:
    """Inline, with None left out of tables."""
    if isinstance(value, Path):
        value = Path(os.path.relpath(value, folder) if folder else value.resolve()).as_posix()
    if isinstance(value, dict):
        pairs = (f"{k} = {_toml(v, folder)}" for k, v in value.items() if v is not None)
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return "[\n" + "".join(f"    {_toml(each, folder)},\n" for each in value) + "]"
    return _escaped(json.dumps(value, ensure_ascii=False))
