"""The papers' claims, judged on what was measured."""

from collections.abc import Iterator, Sequence

import attrs

from derivo_plugins.studies.contrasts import (
    BEST,
    BUSHINESS,
    COST,
    FINISH,
    HEIGHT,
    LOGENPRO,
    SUCCESS,
    TREE_COLUMNS,
    Contrast,
)
from derivo_plugins.studies.verdicts import MARGIN

UNDECIDED = "undecided"
MISPRINT = "ge fixed"
_TREE_CLAIMS = {
    HEIGHT: "CFG-GP grows higher trees than GE",
    BUSHINESS: "CFG-GP grows bushier trees than GE",
}


@attrs.frozen
class Answer:
    """A claim, whether it holds, and why."""

    claim: str
    verdict: str
    evidence: str


def answers_from(contrasts: Sequence[Contrast]) -> Iterator[Answer]:
    """Only those on which the contrasts bear. A setup that is probably a misprint bears on none."""

    def having(rival: str, *measures: str) -> list[Contrast]:
        found = (each for each in contrasts if each.measure in measures)
        return [c for c in found if c.rival.startswith(rival) and not c.rival.startswith(MISPRINT)]

    for name, rival in (("GE", "ge"), ("LOGENPRO", LOGENPRO)):
        if outcomes := having(rival, SUCCESS, COST):
            yield _advantage(name, outcomes)
    for measure in TREE_COLUMNS:
        if shapes := having("ge", measure):
            claim = _TREE_CLAIMS.get(measure, f"CFG-GP's trees are more varied, by the {measure}")
            yield _greater(claim, shapes)
    yield from map(_reduction, having("reduced", SUCCESS), having("reduced", FINISH))
    yield from map(_best_fitness, having("reduced", BEST))


def _sides(contrasts: Sequence[Contrast]) -> tuple[list[Contrast], list[Contrast]]:
    """Those in which the baseline is significantly ahead, and those in which the rival is."""
    return (
        [each for each in contrasts if each.leader == each.baseline],
        [each for each in contrasts if each.leader == each.rival],
    )


def _tally(contrasts: Sequence[Contrast], word: str, name: str = "GE") -> str:
    behind, ahead = _sides(contrasts)
    places = f" ({', '.join(f'{each.study}: {each.rival}' for each in ahead)})" if ahead else ""
    return (
        f"Of {len(contrasts)} pairs, CFG-GP is significantly {word} in {len(behind)} "
        f"and {name} in {len(ahead)}{places}."
    )


def _advantage(name: str, contrasts: Sequence[Contrast]) -> Answer:
    behind, ahead = _sides(contrasts)
    evidence = _tally(contrasts, "better", name)
    verdict = "holds" if behind or ahead else UNDECIDED
    if (most := max(contrasts, key=lambda each: each.lead)).lead > MARGIN:
        verdict = UNDECIDED
        significance = "" if most.leader else ", which only more runs could tell from chance"
        style = ".2f" if most.measure == COST else ".1%"
        evidence += (
            f" {name}'s largest lead is a {most.measure} of {most.of_rival:{style}} against "
            f"{most.of_baseline:{style}} ({most.study}: {most.rival}){significance}."
        )
    if any(each.lead > MARGIN for each in ahead):
        verdict = "does not hold"
    return Answer(f"{name} has no substantial advantage over CFG-GP", verdict, evidence)


def _greater(claim: str, contrasts: Sequence[Contrast]) -> Answer:
    behind, ahead = _sides(contrasts)
    if ahead:
        verdict = "holds in part" if behind else "does not hold"
    elif behind:
        verdict = "holds" if len(behind) == len(contrasts) else "holds where decided"
    else:
        verdict = UNDECIDED
    return Answer(claim, verdict, _tally(contrasts, "greater"))


def _reduction(rate: Contrast, finish: Contrast) -> Answer:
    verdicts = {rate.rival: "holds", rate.baseline: "does not hold, it harms", None: UNDECIDED}
    evidence = (
        f"Success goes from {rate.of_baseline:.1%} to {rate.of_rival:.1%} (p {p_text(rate.p)}). "
        f"A run with the reduced grammar finishes better {finish.of_rival:.0%} of the time "
        f"(p {p_text(finish.p)})."
    )
    problem = rate.rival.partition(" ")[2]
    return Answer(f"Reduction helps on {problem}", verdicts[rate.leader or finish.leader], evidence)


def _best_fitness(best: Contrast) -> Answer:
    """Nicolau's own measure."""
    verdicts = {best.rival: "holds", best.baseline: "does not hold, it harms", None: UNDECIDED}
    return Answer(
        f"Reduction improves the {BEST} on {best.rival.partition(' ')[2]}",
        verdicts[best.leader],
        f"The error goes from {best.of_baseline:.3g} to {best.of_rival:.3g} (p {p_text(best.p)}).",
    )


def p_text(p: float, equals: str = "= ") -> str:
    return "< 0.001" if p < 0.001 else f"{equals}{p:.2g}"
