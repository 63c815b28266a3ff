"""The language of construction heuristics, and its grammars."""

from functools import cache

from derivo import Grammar
from derivo_plugins.expressions import HANDLE, Meaning, Vocabulary, primitive
from derivo_plugins.timetabling._kernels import lib


def _fixed(condition: int, hundredths: int) -> Meaning:
    return primitive(condition | lib.DV_CARRIES_NUMBER | hundredths << lib.DV_PRIMITIVE_BITS)


_ONE_OPERAND = {
    "maxConflict": lib.DV_MAX_CONFLICT,
    "maxStudents": lib.DV_MAX_STUDENTS,
    "maxShared": lib.DV_MAX_SHARED_STUDENTS,
    "leastSlot": lib.DV_LEAST_SLOT,
    "maxPending": lib.DV_MAX_PENDING,
    "maxSettled": lib.DV_MAX_SETTLED,
    "maxCost": lib.DV_MAX_COST,
    "maxRegret": lib.DV_MAX_REGRET,
    "leastCost": lib.DV_LEAST_COST,
    "leastBusy": lib.DV_LEAST_BUSY,
    "mostBusy": lib.DV_MOST_BUSY,
    "leastBlocking": lib.DV_LEAST_BLOCKING,
    "outermost": lib.DV_OUTERMOST,
    "leastForecast": lib.DV_LEAST_FORECAST,
    "leastHarm": lib.DV_LEAST_HARM,
    "firstExam": lib.DV_FIRST_EXAM,
    "randomExam": lib.DV_RANDOM_EXAM,
    "firstSlot": lib.DV_FIRST_SLOT,
    "randomSlot": lib.DV_RANDOM_SLOT,
    "chance": lib.DV_CHANCE,
    "before": lib.DV_BEFORE,
    "tight": lib.DV_TIGHT,
}
_QUARTERS = ("vSmall", "small", "mid", "large")

VOCABULARY = Vocabulary(
    {
        **{name: primitive(index, 1) for name, index in _ONE_OPERAND.items()},
        **{name: _fixed(lib.DV_QUARTER, 100 * at) for at, name in enumerate(_QUARTERS)},
        **{f"pr{percent}": _fixed(lib.DV_CHANCE, percent) for percent in (20, 40, 50, 70, 90)},
        "allExams": primitive(lib.DV_ALL_EXAMS),
        "allSlots": primitive(lib.DV_ALL_SLOTS),
        "roughly": primitive(lib.DV_ROUGHLY, 2),
        "t": HANDLE,
    },
    {"while", "and", "or", "not", "unequal"},
    commands=True,
)

_THESIS = """
<assign> ::= while <exam>~=0 do <slot> end
<eList>  ::= maxConflict(<eList>) | leastSlot(<eList>) | maxStudents(<eList>) | allExams(t)
           | (<cond> and <eList> or <eList>)
<cond>   ::= <prob> | <size>
<size>   ::= vSmall(t) | small(t) | mid(t) | large(t)
<prob>   ::= pr20(t) | pr40(t) | pr50(t) | pr70(t) | pr90(t)
<sList>  ::= leastCost(<sList>) | leastBusy(<sList>) | mostBusy(<sList>) | leastBlocking(<sList>)
           | allSlots(t)"""

_RICH = """
<assign>  ::= while <exam>~=0 do <slot> end
<exam>    ::= randomExam(<eList>) | firstExam(<eList>)
            | randomExam(tight(<few>) and leastSlot(allExams(t)) or <eList>)
<eList>   ::= <eFilter>(allExams(t)) | <eFilter>(<eList>)
            | roughly(<eFilter>(allExams(t)), <little>) | roughly(<eFilter>(<eList>), <little>)
            | (<cond> and <eList> or <eList>)
<eFilter> ::= maxConflict | maxStudents | maxShared | leastSlot
            | maxPending | maxSettled | maxCost | maxRegret
<slot>    ::= randomSlot(<sList>)
<sList>   ::= <sCost>(allSlots(t)) | roughly(<sCost>(allSlots(t)), <tiny>)
            | <sFilter>(<sList>) | (<cond> and <sList> or <sList>)
<sCost>   ::= leastCost | leastForecast | leastHarm
<sFilter> ::= leastCost | leastForecast | leastHarm | leastBlocking | mostBusy | outermost
<cond>    ::= tight(<few>) | before(<share>) | chance(<share>)
<few>     ::= 1 | 2 | 3 | 4 | 6
<share>   ::= 0.02 | 0.05 | 0.1 | 0.2 | 0.3 | 0.5 | 0.7 | 0.9
<little>  ::= 0.05 | 0.1 | 0.2 | 0.3 | 0.5
<tiny>    ::= 0.01 | 0.02 | 0.05 | 0.1 | 0.2
"""

GRAMMARS = {
    "rich": _RICH,
    "original": _THESIS
    + """ | (<cond> and <sList> or <sList>)
<exam>   ::= randomExam(<eList>) | firstExam(<eList>)
<slot>   ::= randomSlot(<sList>) | firstSlot(<sList>)
""",
    "alternative": _THESIS
    + """
<exam>   ::= firstExam(<eList>)
<slot>   ::= firstSlot(<sList>)
""",
}

SATURATION = (
    "while firstExam(maxConflict(leastSlot(allExams(t))))~=0 "
    "do randomSlot(leastBlocking(leastCost(allSlots(t)))) end"
)
"""Quick on any instance, and good at placing every exam."""


def constructs(heuristic: str) -> bool:
    """Rather than improves. Every list of exams starts from this name."""
    return "allExams" in heuristic


@cache
def grammar(name: str) -> Grammar:
    return Grammar.from_text(GRAMMARS[name], source=f"the {name} timetabling grammar")
