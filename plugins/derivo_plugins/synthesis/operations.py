"""What the typed grammar can do with each type, and how often it tries that.

The only literals are those of such steps as next, first, last, rest and reverse.
"""


def _choice(kind: str) -> str:
    return f"({{{kind}}} if {{bool}} else {{{kind}}})"


def _sequence(kind: str) -> dict[str, float]:
    forms = {
        "(@ + @)": 1.2,
        "@[::-1]": 0.8,
        "@[1:]": 0.4,
        "@[:-1]": 0.3,
        "@[{int}:]": 0.4,
        "@[:{int}]": 0.4,
        "@[{int}:{int}]": 0.15,
        "@[::{int}]": 0.1,
        "(@ * {int})": 0.2,
    }
    return {form.replace("@", f"{{{kind}}}"): weight for form, weight in forms.items()}


def _list(item: str) -> dict[str, float]:
    kind = f"{item}s"
    building = {f"[{{{item}}}]": 0.7, f"[{{{item}}}, {{{item}}}]": 0.15}
    return _sequence(kind) | building | {f"sorted({{{kind}}})": 0.5, _choice(kind): 0.4}


def _item(item: str, kind: str) -> dict[str, float]:
    forms = {"@[{int}]": 0.6, "@[0]": 0.3, "@[-1]": 0.3, "min(@)": 0.2, "max(@)": 0.2}
    return {form.replace("@", f"{{{kind}}}"): weight for form, weight in forms.items()}


def _number(kind: str) -> dict[str, float]:
    forms = {"(@ + @)": 1.2, "(@ - @)": 1, "(@ * @)": 1, "(-@)": 0.15, "abs(@)": 0.25}
    forms |= {"min(@, @)": 0.5, "max(@, @)": 0.5, _choice(kind): 0.8, f"sum({{{kind}s}})": 0.6}
    own = {form.replace("@", f"{{{kind}}}"): weight for form, weight in forms.items()}
    return own | _item(kind, f"{kind}s")


OPERATIONS: dict[str, dict[str, float]] = {
    "int": _number("int")
    | {
        "({int} // {int})": 0.4,
        "({int} % {int})": 0.6,
        "({int} // {int-constant})": 0.4,
        "({int} % {int-constant})": 0.8,
        "({int} + 1)": 0.5,
        "({int} - 1)": 0.4,
        "({int} ** {int})": 0.05,
        "math.gcd({int}, {int})": 0.05,
        "int(math.sqrt({int}))": 0.05,
        **{f"len({{{kind}}})": 2 for kind in ("str", "ints", "floats", "strs", "bools")},
        "{ints}.count({int})": 0.3,
        "{ints}.index({int})": 0.4,
        "{strs}.count({str})": 0.1,
        "{str}.count({str})": 1.2,
        "{str}.find({str})": 0.3,
        "ord({char})": 1,
        "int({str})": 0.1,
        "int({char})": 0.6,
        "int({bool})": 0.2,
        "int({float})": 0.3,
        "round({float})": 0.2,
        "math.ceil({float})": 0.1,
    },
    "float": _number("float")
    | {
        "({float} / {float})": 1.5,
        "float({int})": 3,
        "math.sqrt({float})": 0.15,
        "({float} ** {int})": 0.1,
        "round({float}, {int})": 0.05,
    },
    "bool": {
        "({int} < {int})": 2.5,
        "({int} <= {int})": 2,
        "({int} == {int})": 1.5,
        "({int} != {int})": 0.7,
        "bool({int})": 0.4,
        "({float} < {float})": 1.5,
        "({float} <= {float})": 1,
        "({str} == {str})": 0.8,
        "({str} != {str})": 0.7,
        "({str} < {str})": 0.1,
        "({str} in {str})": 0.6,
        "({char} in {str})": 0.8,
        "({char} in {str-constant})": 1.2,
        "({char} == {char})": 0.6,
        "({char} != {char})": 0.6,
        "{str}.startswith({str})": 0.15,
        "{str}.endswith({str})": 0.15,
        **{f"{{char}}.is{name}()": 0.25 for name in ("alpha", "digit", "space", "upper", "lower")},
        **{f"({{{kind}}} == {{{kind}}})": 0.8 for kind in ("ints", "floats", "strs", "bools")},
        "({int} in {ints})": 0.4,
        "({str} in {strs})": 0.2,
        "({bool} and {bool})": 1.2,
        "({bool} or {bool})": 0.8,
        "(not {bool})": 0.5,
        "({bool} != {bool})": 0.1,
        "{bools}[{int}]": 0.5,
    },
    "char": _item("char", "str") | {"{str}[0]": 0.6, "chr({int})": 0.4, "{char}.lower()": 0.1},
    "str": _sequence("str")
    | _item("str", "strs")
    | {
        _choice("str"): 2,
        "({str} + {str})": 3,
        "{char}": 1,
        "''": 0.5,
        "str({int})": 0.8,
        "{str}.join({strs})": 1.5,
        "''.join({strs})": 0.4,
        "{str}.replace({str}, {str})": 0.8,
        "{str}.strip()": 0.15,
        "{str}.strip({str})": 0.1,
        **{f"{{str}}.{name}()": 0.2 for name in ("upper", "lower")},
        **{f"{{str}}.{name}()": 0.07 for name in ("capitalize", "title", "swapcase")},
    },
    "range": {
        "range({int})": 2,
        "range({int} + 1)": 0.7,
        "range({int}, {int})": 1,
        "range({int}, {int}, {int})": 0.7,
    },
    "ints": _list("int") | {"list({range})": 1},
    "floats": _list("float"),
    "bools": _list("bool"),
    "strs": _list("str") | {"{str}.split()": 8, "{str}.split({str})": 3, "list({str})": 1.5},
}

COMPREHENSIONS: dict[str, dict[str, float]] = {
    "bool": {"all({bool@} #)": 0.8, "any({bool@} #)": 0.5},
    "int": {"sum({int@} #{filter@})": 1.5, "sum({bool@} #)": 0.8},
    "float": {"sum({float@} #{filter@})": 0.7},
    "str": {"''.join({str@} #{filter@})": 3},
    **{f"{item}s": {f"[{{{item}@}} #{{filter@}}]": 5} for item in ("bool", "int", "float", "str")},
}
"""The # is the head of a loop, and @ marks what sees its variables."""
