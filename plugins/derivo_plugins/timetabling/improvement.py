"""The language of improvement heuristics, and its grammar."""

from functools import cache

from derivo import FitnessError, Grammar, Phenotypes
from derivo_plugins.expressions import HANDLE, Language, Programs, Vocabulary, primitive
from derivo_plugins.timetabling._kernels import lib

_BY_OPERANDS = (
    {
        "roomed": lib.DV_ROOMED,
        "anySitting": lib.DV_ANY_SITTING,
        "anyExam": lib.DV_ANY_EXAM,
        "costlyExam": lib.DV_COSTLY_EXAM,
        "largeExam": lib.DV_LARGE_EXAM,
    },
    {
        "chance": lib.DV_CHANCE,
        "before": lib.DV_BEFORE,
        "stalled": lib.DV_STALLED,
        "anywhere": lib.DV_ANYWHERE,
        "nearby": lib.DV_NEARBY,
        "vacant": lib.DV_VACANT,
        "singles": lib.DV_SINGLES,
        "chains": lib.DV_CHAINS,
        "swaps": lib.DV_SWAPS,
        "sittings": lib.DV_SITTINGS,
        "rooms": lib.DV_ROOMS,
        "repack": lib.DV_REPACK,
        "eject": lib.DV_EJECT,
        "rebuild": lib.DV_REBUILD,
        "metropolis": lib.DV_METROPOLIS,
        "threshold": lib.DV_THRESHOLD,
        "steady": lib.DV_STEADY,
    },
    {
        "cooling": lib.DV_COOLING,
        "reheat": lib.DV_REHEAT,
        "fade": lib.DV_FADE,
        "cycles": lib.DV_CYCLES,
    },
)

VOCABULARY = Vocabulary(
    {
        name: primitive(index, arity)
        for arity, names in enumerate(_BY_OPERANDS)
        for name, index in names.items()
    }
    | {"t": HANDLE},
    {"while", "and", "or", "not"},
    commands=True,
)

_GRAMMAR = """
<search> ::= while <accept> do (roomed(t) and chance(<share>) and <room> or <move>) end
<accept> ::= <rule>(fade(<heat>, <share>))
<rule>   ::= metropolis | threshold
<heat>   ::= cooling(<hot>, <cold>) <weight=6> | (<cond> and <heat> or <heat>)
           | (stalled(<idle>) and reheat(<heat>, <times>) or <heat>) | cycles(<heat>, <times>)
<room>   ::= rooms(<exam>) <weight=2> | repack(<exam>) | (chance(<share>) and <room> or <room>)
<move>   ::= <trade>(<second>(<exam>)) <weight=3> | eject(<exam>) | rebuild(<exam>)
           | (chance(<share>) and <move> or <move>) <weight=3> | (<cond> and <move> or <move>)
<trade>  ::= swaps | chains | singles | sittings
<second> ::= anywhere | nearby | vacant
<exam>   ::= anySitting(t) | anyExam(t) | costlyExam(t) | largeExam(t)
<cond>   ::= before(<share>) | stalled(<idle>) | roomed(t)
<share>  ::= 0.02 | 0.05 | 0.1 | 0.2 | 0.3 | 0.5 | 0.7 | 0.9
<hot>    ::= 0.25 | 0.5 | 1 | 1.5 | 2 | 3 | 5
<cold>   ::= 0.2 | 0.3 | 0.5 | 0.7 | 1 | 1.5 | 2 | 3 | 5
<times>  ::= 2 | 3 | 5
<idle>   ::= 10 | 30 | 100 | 1000
"""

ANNEALER = (
    "while metropolis(fade(cooling(2, 2), 0.2)) "
    "do (roomed(t) and chance(0.3) and rooms(anyExam(t)) or "
    "(chance(0.3) and eject(largeExam(t)) or swaps(anywhere(anySitting(t))))) end"
)
"""Set by hand."""
EVOLVED = (
    "while threshold(fade((roomed(t) and (stalled(10) and cooling(1, 0.2) or cooling(1.5, 0.2)) "
    "or cooling(3, 1)), 0.2)) do (roomed(t) and chance(0.3) and rooms(anyExam(t)) or "
    "(chance(0.3) and eject(largeExam(t)) or swaps(anywhere(anySitting(t))))) end"
)
"""By tests/benchmarks/local_search.py."""


def default_for(rooms: int) -> str:
    """On unseen instances, the evolved heuristic wins only where there are rooms to choose from."""
    return EVOLVED if rooms > 1 else ANNEALER


@cache
def grammar() -> Grammar:
    return Grammar.from_text(_GRAMMAR, source="the grammar of improvement heuristics")


@cache
def _language() -> Language:
    return Language(VOCABULARY, "lua")


def compiled(heuristics: Phenotypes | str) -> Programs:
    phenotypes = Phenotypes([heuristics]) if isinstance(heuristics, str) else heuristics
    programs = _language().compile(phenotypes)
    for at in range(len(phenotypes)):
        if not lib.dv_is_heuristic(programs.pointer, at):
            raise FitnessError(
                "A heuristic must read `while ACCEPTANCE do MOVE end` to improve timetables, or "
                "`while EXAM~=0 do SLOT end` to construct them.",
                phenotypes[at],
            )
    return programs
