"""Files of one program each: its plain text, or the record that PonyGE2 saves of an individual."""

import re
from pathlib import Path
from typing import Any

from derivo import DataError, Grammar
from derivo.files import read_text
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
    _, *parts = _HEADING.split(read_text(path, MAX_RECORD))
    return {key: value.rstrip("\n") for key, value in zip(parts[::2], parts[1::2], strict=True)}
