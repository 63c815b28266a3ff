"""`derivo synth`."""

import json
import sys
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

import click

from derivo import SettingError
from derivo.cli import INTERRUPTED, json_option

if TYPE_CHECKING:
    from derivo_plugins.synthesis.checking import Miss
    from derivo_plugins.synthesis.search import FoundFunction, FunctionSearch

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_SHOWN_MISSES, _SHOWN_CHARACTERS = 10, 200


@click.command()
@click.argument("examples", type=_FILE)
@click.option(
    "--constant",
    "constants",
    multiple=True,
    metavar="VALUE",
    help="""A value that the function may need, as JSON: 64, or '"aeiou"'.""",
)
@click.option("--test", type=_FILE, help="Further cases, which never steer the search.")
@click.option("--seconds", type=float, default=30, help="To search, at most. Default: 30.")
@click.option("--seed", type=click.IntRange(0), help="Default: a fresh one, which is printed.")
@click.option("--jobs", type=click.IntRange(1), help="Threads. Default: the cores available.")
@click.option("--tolerance", type=float, help="How far off a float may be. Default: about 1e-5.")
@click.option("--steps", type=int, help="That one case may take. Default: 10,000 or more.")
@json_option
def synth(examples: Path, constants: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Find a Python function from examples of its inputs and outputs.

    Each line of EXAMPLES is like {"inputs": [3, "ab"], "outputs": ["ababab"]}. The status is 1
    unless the function passes every example.
    """
    from derivo_plugins.synthesis.search import synthesise

    values = list(map(_constant, constants))
    finding = synthesise(examples, constants=values, progress=_Progress(), **given)
    click.echo(json.dumps(_as_json(finding)) if as_json else finding.program.rstrip("\n"))
    click.echo(_verdict(finding), err=True)
    if finding.interrupted or not finding.solved:
        raise SystemExit(INTERRUPTED if finding.interrupted else 1)


def _constant(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        raise SettingError(
            f"The constant {text} is not JSON. A string needs double quotes that reach derivo, "
            """as in --constant '"aeiou"', and the Booleans are true and false."""
        ) from None


class _Progress:
    """Rewrites one line on a terminal. A log gets a line when the best improves, but not often."""

    def __init__(self) -> None:
        self._started, self._is_terminal = perf_counter(), sys.stderr.isatty()
        self._due, self._wrong = 0.0, -1.0

    def __call__(self, search: "FunctionSearch") -> None:
        seconds, best = perf_counter() - self._started, search.best
        if best is None or seconds < self._due:
            return
        line = f"{seconds:.1f} s, {search.programs:,} programs: " + (
            f"the best gets {best.fitness:,.0f} wrong"
            if best.fitness
            else "looking for a shorter one"
        )
        if self._is_terminal:
            click.echo(f"\x1b[K{line}\r", err=True, nl=False)
        elif best.fitness != self._wrong:
            click.echo(line, err=True)
        self._due, self._wrong = seconds + (0.1 if self._is_terminal else 1), best.fitness


def _as_json(finding: "FoundFunction") -> dict[str, Any]:
    def listed(misses: "list[Miss] | None") -> list[dict[str, Any]] | None:
        if misses is None:
            return None
        return [{**miss.example._asdict(), "outcome": miss.outcome} for miss in misses]

    keys = ("program", "solved", "evaluations", "seconds", "seed", "examples", "tests")
    cases = {"misses": listed(finding.misses), "test_misses": listed(finding.test_misses)}
    return {key: getattr(finding, key) for key in keys} | cases


def _verdict(finding: "FoundFunction") -> str:
    effort = f"{finding.evaluations:,} evaluations in {finding.seconds:.1f} s, seed {finding.seed}"
    lines = ["\x1b[K" + ("Interrupted. " if finding.interrupted else "")]
    if finding.solved:
        lines[0] += f"It passes all {finding.examples:,} examples under Python ({effort})."
    else:
        lines[0] += (
            f"No function passed every example ({effort}). "
            f"This one fails {len(finding.misses):,} of {finding.examples:,}:"
        )
        lines += _listing(finding.misses)
        lines.append("More --seconds, or a --constant that the function needs, may help.")
    if finding.test_misses:
        lines.append(f"It fails {len(finding.test_misses):,} of {finding.tests:,} test cases:")
        lines += _listing(finding.test_misses)
    elif finding.tests:
        lines.append(f"It passes all {finding.tests:,} test cases.")
    return "\n".join(lines)


def _listing(misses: "list[Miss]") -> list[str]:
    def short(text: str) -> str:
        return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + " ..."

    def spelt(values: tuple[Any, ...]) -> str:
        return short(", ".join(map(repr, values)))

    lines = [
        f"  {row.place}: f({spelt(row.inputs)}) should give {spelt(row.outputs)}, "
        f"but {short(outcome)}"
        for row, outcome in misses[:_SHOWN_MISSES]
    ]
    more = len(misses) - _SHOWN_MISSES
    return lines + [f"  and {more:,} more, which --json lists"] * (more > 0)
