"""Files of one program each: its plain text, or the record that PonyGE2 saves of an individual."""

import re
from pathlib import Path
from typing import Any

from derivo import DataError, Grammar
from derivo_plugins.toolkit.genomes import map_genomes, read_genome
from derivo_plugins.toolkit.parsing import parse, parse_file
from derivo_plugins.toolkit.trees import Tree

MAX_RECORD = 10_000_000

_HEADINGS = "Generation|Phenotype|Genotype|Tree|Fitness|Training fitness|Test fitness"
_HEADING = re.compile(rf"^({_HEADINGS}):[ \t]*$\n?", re.MULTILINE)


def read_seed(grammar: Grammar, path: Path, **options: Any) -> Tree | None:
    """None for the record of an invalid individual.

    The phenotype is the truth. A genome that gives it settles which of its trees is meant.
    """
    record = _record(path)
    if not record.keys() & {"Phenotype", "Genotype"}:
        return parse_file(grammar, path, **options)
    phenotype, genotype = record.get("Phenotype"), record.get("Genotype", "None")
    tree = None
    if genotype != "None" and (genome := read_genome(genotype, str(path))):
        tree = map_genomes(grammar, [genome], eager=True)[0].tree
    if phenotype is None or (tree and tree.phenotype == phenotype):
        return tree
    try:
        return None if phenotype == "None" else parse(grammar, phenotype, **options)
    except DataError as error:
        raise DataError(f"{path}: {error}") from None


def _record(path: Path) -> dict[str, str]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_RECORD + 1)
    except (OSError, UnicodeError) as error:
        raise DataError(f"Cannot read {path} as UTF-8 text: {error}.") from None
    if len(text) > MAX_RECORD:
        raise DataError(f"{path} is longer than the limit of {MAX_RECORD:,} characters.")
    _, *parts = _HEADING.split(text)
    return {key: value.rstrip("\n") for key, value in zip(parts[::2], parts[1::2], strict=True)}
