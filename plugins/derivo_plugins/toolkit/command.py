"""`derivo grammar`. Each subcommand imports its own tools, so that the help stays quick."""

import functools
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import click

from derivo import DataError, Derivations, Grammar, GrammarError, SettingError
from derivo.cli import assigned, json_option
from derivo.data import MAX_HEIGHT
from derivo.errors import suggest
from derivo.grammar import Reading, filled, read_file, warn_of_unreachable
from derivo.registry import resolve

if TYPE_CHECKING:
    from derivo_plugins.toolkit.trees import Tree

BATCH = 1_000
MAX_LINE = 20_000_000

Command = Callable[..., None]


def _options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(lambda f, add: add(f), reversed(options), command)


def _reads_grammar(command: Command) -> Command:
    """Gives a subcommand the file's `Reading`, in place of the options that say how to read it."""

    @_options(
        click.argument("file"),
        click.option(
            "--dialect", help="Its notation, from `derivo list notations`: ebnf, ponyge2..."
        ),
        click.option("--start", metavar="NAME", help="The rule to start from. Default: the first."),
        click.option("--separator", help="Blanks only divide tokens, and this text joins them."),
        click.option(
            "--indented/--not-indented",
            default=None,
            help="{: and :} mark indentation. Default: in a .pybnf file.",
        ),
        click.option(
            "--set",
            "assignments",
            multiple=True,
            metavar="NAME=VALUE",
            help='Fills GE_RANGE:NAME or <each=NAME>: dataset_n_vars=5, columns=["a","b"].',
        ),
        json_option,
    )
    @functools.wraps(command)
    def read(file: str, assignments: tuple[str, ...], **options: Any) -> None:
        how = {key: options.pop(key) for key in ("dialect", "separator", "indented", "start")}
        reading, values = read_file(file, **how), assigned({}, assignments)
        known = {p.parameter for rule in reading.rules for p in rule.productions if p.parameter}
        for name in values:
            if name not in known and not name.startswith("dataset_n_"):
                raise SettingError(f"{file} has no parameter '{name}'. {suggest(name, known)}")
        command(reading._replace(rules=filled(reading.rules, values, reading.source)), **options)

    return read


_height_option = click.option(
    "--max-height", type=click.IntRange(1, MAX_HEIGHT), help="The height of the highest tree."
)
_tree_option = click.option("--tree", "draw", is_flag=True, help="Draw each derivation tree.")
_wraps_option = click.option("--wraps", default=0, help="Times that a genome may be read again.")
_codon_options = _options(
    click.option("--codon-bits", type=int, help="Default: 8, 16 or 32, as the rules need."),
    click.option(
        "--eager/--lazy",
        default=None,
        help="Whether a rule with one production uses a codon. Default: as the dialect's tool.",
    ),
)


def _entry(
    record: dict[str, Any], line: str, tree: "Tree | None", as_json: bool, draw: bool
) -> str:
    picture = tree.text() if draw and tree else None
    if as_json:
        return json.dumps(record | ({"tree": picture} if draw else {})) + "\n"
    return f"{line}\n{picture}\n\n" if picture else f"{line}\n"


def _show(entries: Iterable[str]) -> None:
    """A phenotype is data, so any escape codes in it stay."""
    click.echo("".join(entries), nl=False, color=True)


def _input_lines() -> Iterator[str]:
    """Each line of standard input, with its end."""
    try:
        with click.open_file("-", encoding="utf-8-sig") as lines:
            while line := lines.readline(MAX_LINE + 1):
                if len(line) > MAX_LINE:
                    raise DataError(f"A line of input passes the limit of {MAX_LINE:,} characters.")
                yield line
    except UnicodeError:
        raise DataError("Standard input is not UTF-8 text.") from None


def _input_phenotypes(grammar: Grammar) -> Iterator[str]:
    """A blank line counts only where the grammar can write it."""
    from derivo_plugins.toolkit import parsing

    for line in (each.rstrip("\r\n") for each in _input_lines()):
        try:
            yield line if line.strip() else parsing.parse(grammar, line).phenotype
        except DataError:
            continue


@click.group("grammar")
def grammar_command() -> None:
    """Check, sample, reduce, map or parse with a grammar."""


@grammar_command.command()
@_reads_grammar
@click.option("--length", default=200, help="Codons in each of the random genomes.")
@_options(_codon_options, _wraps_option, _height_option)
def check(reading: Reading, as_json: bool, **settings: Any) -> None:
    """Find undefined, unreachable and endless rules, and measure the language."""
    from derivo_plugins.toolkit import checking

    report = checking.check(reading, **settings)
    if as_json:
        fields = attrs.asdict(report)
        measures = fields.pop("measures") or {}
        click.echo(json.dumps({"ok": report.ok, **fields, **measures}))
    if not report.ok:
        raise GrammarError(str(report))
    if not as_json:
        click.echo(report)


@grammar_command.command()
@_reads_grammar
@click.option("--count", "-n", type=click.IntRange(1), default=10, help="Default: 10.")
@click.option("--seed", type=click.IntRange(0), help="Default: a fresh one.")
@_options(_height_option, _tree_option)
def sample(reading: Reading, as_json: bool, draw: bool, **settings: Any) -> None:
    """Print random phenotypes."""
    from derivo_plugins.toolkit.trees import Tree

    def entries(trees: Derivations) -> Iterator[str]:
        heights = trees.heights.tolist()
        for index, text in enumerate(trees.phenotypes()):
            record, line = (
                {"phenotype": text, "height": heights[index]},
                text + "\n" * ("\n" in text),
            )
            yield _entry(record, line, Tree(trees, index), as_json, draw)

    warn_of_unreachable(grammar := Grammar(*reading))
    sampled = grammar.sample_derivations(**settings)
    for start in range(0, len(sampled), BATCH):
        _show(entries(sampled.part(start, min(start + BATCH, len(sampled)))))


@grammar_command.command()
@_reads_grammar
@click.option("--weights", is_flag=True, help="Weight the productions instead of repeating them.")
@click.option("--only", multiple=True, metavar="NAME", help="Inline just this one. Repeat it.")
@click.option("--max-productions", type=int, help="Refuse a larger result. Default: 100,000.")
@click.option("--partial", is_flag=True, help="Instead of refusing, inline as much as fits.")
def reduce(reading: Reading, as_json: bool, **settings: Any) -> None:
    """Inline nonterminals, keeping every probability, and print the BNF."""
    given = {key: value for key, value in settings.items() if value not in (None, ())}
    reduced = resolve("transform", {"name": "reduction", **given}).transform(Grammar(*reading))
    how = click.get_current_context().params
    text = reduced.to_text(header=how["dialect"] is not None or how["separator"] is not None)
    counts = {name: len(rule.productions) for name, rule in reduced.rules.items()}
    click.echo(json.dumps({"bnf": text, "productions": counts}) if as_json else text.rstrip("\n"))


@grammar_command.command("map")
@_reads_grammar
@click.option("--complete", is_flag=True, help="Finish a genome that runs out, as ge can.")
@_options(_codon_options, _wraps_option, _height_option, _tree_option)
def map_command(reading: Reading, as_json: bool, draw: bool, **settings: Any) -> None:
    """Map each line of standard input: 3 14 15, or [3, 14, 15], or SGE's [[0], [1, 2]]."""
    from derivo_plugins.toolkit.genomes import GenomeReader, Mapped

    reader = GenomeReader(Grammar(*reading), **settings)

    def entries(mapped: list[Mapped]) -> Iterator[str]:
        for phenotype, used, tree in mapped:
            height = tree.height if tree and as_json else None
            record = {"phenotype": phenotype, "used_codons": used, "height": height}
            line = "(invalid)" if phenotype is None else phenotype
            yield _entry(record, line, tree, as_json, draw)

    lines, first = _input_lines(), 1
    while batch := list(islice(lines, BATCH)):
        _show(entries(reader.map_lines(batch, "Standard input", first)))
        first += len(batch)


@grammar_command.command()
@_reads_grammar
@click.argument("phenotypes", nargs=-1)
@click.option(
    "--program",
    "files",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A file that holds one phenotype, of any number of lines. Repeat it.",
)
@click.option("--seconds", type=click.FloatRange(0), help="CPU time for each. Default: 10.")
@_options(_codon_options, _tree_option)
def parse(
    reading: Reading,
    phenotypes: tuple[str, ...],
    files: tuple[Path, ...],
    seconds: float | None,
    as_json: bool,
    draw: bool,
    **settings: Any,
) -> None:
    """Find a genome for each phenotype, or else for each line of standard input."""
    from derivo_plugins.toolkit import parsing

    grammar, limit = Grammar(*reading), parsing.SECONDS if seconds is None else seconds
    texts = phenotypes if phenotypes or files else _input_phenotypes(grammar)
    for tree in chain(
        (parsing.parse(grammar, text, seconds=limit) for text in texts),
        (parsing.parse_file(grammar, path, seconds=limit) for path in files),
    ):
        genome = tree.genome(**settings)
        record = {"phenotype": tree.phenotype, "genome": genome, "height": tree.height}
        record["derivation"] = tree.derivations[0].tolist()
        _show([_entry(record, json.dumps(genome), tree, as_json, draw)])
