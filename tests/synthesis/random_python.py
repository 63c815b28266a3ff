"""Random programs in the subset, and what CPython makes of them.

To fuzz for longer, under the sanitizers too: FUZZ_PROGRAMS=100000 pytest tests/synthesis
"""

import copy
import re
from random import Random

from derivo_plugins.synthesis.examples import read_examples
from derivo_plugins.synthesis.machine import Ending
from derivo_plugins.synthesis.printing import function_of, function_text
from derivo_plugins.synthesis.tasks import SCRABBLE

TABLES = {"scrabblescore": SCRABBLE}

NUMBERS = [0, 1, 2, 3, 5, 7, 10, 65, 97, 200]
EDGES = [2**31, 2**53 - 1, 2**62, 2**63 - 1, -(2**63), -1, -2, -7]
REALS = [0.0, -0.0, 0.5, 1.5, 2.5, -2.675, 1e-7, 0.1, 3.0, 1e18, 1e300]
TEXTS = ["", "a", "ab", " ", "a b  C\n", "Hello, wOrld", "12", " -7 ", "aaa", "é\u2003x", "1_0"]
INPUTS = {"int": ["in0", "in1"], "float": ["in2"], "str": ["in3", "in4"], "list": ["in5", "in6"]}
LOCALS = {"int": ["i", "count"], "float": ["x"], "str": ["s"], "list": ["xs", "ys"], "bool": ["b"]}

SLICES = ["[I:]", "[:I]", "[I:I]", "[::I]", "[I:I:I]", "[::-1]", "[:]", "[None:I]"]
LOOPS = ["i in Q", "i in range(I)", "s in S", "i, s in enumerate(S)", "i, x in zip(Q, L)"]
LOOPS += ["i in reversed(Q)", "in0 in L", "i, i in zip(S, Q)"]
FORMS = {
    "I": [
        *(f"I {op} I" for op in ("+", "-", "*", "//", "%", "&", "|", "^")),
        *("(I)", "(I) ** 3", "2 ** (I % 70)", "-I", "+B", "abs(I)", "min(I, I)", "max(I, B, I)"),
        *("len(Q)", "len(S)", "sum(Q)", "min(Q)", "max(L)", "L[I]", "Q[I]", "Q.count(I)"),
        *("Q.index(I)", "S.count(S)", "S.find(S)", "S.rfind(S)", "S.index(S)", "ord(S)", "int(S)"),
        *("int(F)", "round(F)", "math.ceil(F)", "math.floor(F)", "math.gcd(I, I)", "L.pop()"),
        *("L.pop(I)", "(I if B else I)", "(I and I)", "(I or I)", "sum(I for H)", "int()"),
        *("divInt(I, I)", "mod(I, I)", "getIndexIntList(L, I)", "saveOrd(S)", "round(I, 1)"),
    ],
    "F": [
        *(f"F {op} F" for op in ("+", "-", "*", "/", "//", "%")),
        *("I", "I / I", "-F", "abs(F)", "(F) ** (F * 1.0)", "2 ** -(I % 9)", "float(I)", "(F)"),
        *("round(F, I)", "min(F, F)", "max(F, F)", "math.sqrt(F)", "sum([F, F, F])", "div(F, F)"),
        *("mod(F, F)", "divInt(F, F)", "getIndexFloatList(L, I)"),
    ],
    "B": [
        *(f"{t} {op} {t}" for op in ("<", "<=", ">", ">=", "==", "!=") for t in "IFSL"),
        *(
            "I < I <= I",
            "I == I != F < I",
            "not B",
            "B and B",
            "B or B",
            "(B)",
            "S in S",
            "bool(L)",
        ),
        *("I not in Q", "S.startswith(S)", "S.endswith(S)", "any(B for H)", "all(B for H if B)"),
        *(f"S.is{name}()" for name in ("alpha", "digit", "alnum", "space", "upper", "lower")),
        *("any(Q)", "all(L)", "Q == Q", "(B) & (B)", "getIndexBoolList(L, I)"),
    ],
    "S": [
        *("S" + each for each in SLICES),
        *(f"S.{name}()" for name in ("upper", "lower", "swapcase", "capitalize", "title")),
        *(f"S.{side}strip({chars})" for side in ("", "l", "r") for chars in ("", "S")),
        *("(S + S)", "(S * (I))", "((I) * S)", "S[I]", "S.replace(S, S)", "S.join(S.split())"),
        *("S.join(S for H)", "S.join(S.split(S))", "S.join(reversed(S))", "str(I)", "str(B)"),
        *("chr(I)", "min(S)", "max(S, S)", "saveChr(I)", "getCharFromString(S, I)", "str()"),
        *(r"'\x41\n\\\'\q\101\u00e9'", "'a\\\nb'", "getIndexStringList(saveSplit(S, S), I)"),
    ],
    "L": [
        *("L" + each for each in SLICES),
        *("[]", "[I]", "[I, F, I,]", "[S, S]", "(L + L)", "(L * (I))", "sorted(Q)", "sorted(S)"),
        *("list(Q)", "list(S)", "list(reversed(Q))", "[I for H]", "[F for H if B]", "S.split()"),
        *("(L if B else L)", "(L or L)", "list(saveRange(I, I))"),
    ],
    "Q": ["L", "L", "L", "range(I)", "range(I, I)", "range(I, I, I)"],
    "H": LOOPS,
}
SIMPLE = [
    *("i = I", "count = I", "x = F", "s = S", "xs = L", "ys = xs", "b = B", "in0 = I", "in5 = L"),
    *("i += I", "i -= I", "i *= I", "i //= I", "x /= F", "i %= I", "s += S", "xs += Q", "pass"),
    *("xs *= I", "L.append(I)", "L.insert(I, F)", "L.extend(Q)", "L.remove(I)", "L.sort()"),
    *(
        "L.reverse()",
        "xs[I] = I",
        "in5[I] += I",
        "del in6[I]",
        "i, count = count, I",
        "i = 1; b = B",
    ),
    *("setListIndexTo(L, I, I)", "deleteListItem(L, I)", "s = S  # a remark"),
]
KINDS = {"I": "int", "F": "float", "S": "str", "L": "list", "B": "bool"}
START = "i = 0; count = 1; x = 0.5; s = 'b'; b = False\nxs = [3, 1]; ys = []\n"


def expression(rng, kind, depth):
    """Without brackets of its own, so that precedence is tested too. Some have the wrong type."""
    if kind in KINDS and rng.random() < 0.015:
        return f"({expression(rng, rng.choice('IFSLBQ'), depth)})"
    if kind not in KINDS or (depth > 0 and rng.random() < 0.7):
        return filled(rng, rng.choice(FORMS[kind]), depth - 1)
    literals = {"I": NUMBERS, "F": REALS, "S": TEXTS, "B": [True, False], "L": [[], [2, 0, 2]]}
    if rng.random() < 0.35:
        return repr(rng.choice(literals[kind]))
    return rng.choice(INPUTS.get(KINDS[kind], []) + LOCALS[KINDS[kind]])


def filled(rng, form, depth):
    return re.sub(r"\b[IFBSLQH]\b", lambda found: expression(rng, found[0], depth), form)


def block(rng, depth, in_loop):
    lines = []
    for _ in range(rng.randint(1, 3)):
        if depth and rng.random() < 0.4:
            lines += compound(rng, depth - 1, in_loop)
        elif in_loop and rng.random() < 0.2:
            jump = rng.choice(["break", "continue", "return I, xs"])
            lines.append(filled(rng, f"if B: {jump}", 1))
        else:
            lines.append(filled(rng, rng.choice(SIMPLE), rng.randint(0, 2)))
    return lines


def compound(rng, depth, in_loop):
    heads = rng.choice([["if B"], ["if B", "elif B", "else"], ["for H"], ["for H"], ["while B"]])
    lines = []
    for head in heads:
        body = block(rng, depth, in_loop or head[0] in "fw")
        if head[0] == "w" and rng.random() < 0.6:
            body += ["if turns > 40:", "  break", "turns += 1"]
        lines += [filled(rng, head, 1) + ":", *("   " + line for line in body)]
    return lines


def program(rng):
    """It has two outputs."""
    result = filled(rng, rng.choice("IFBSL"), rng.randint(1, 3))
    start = START if rng.random() < 0.9 else START.replace("i = 0; ", "")
    if rng.random() < 0.5:
        return f"{start}return {result}, xs"
    state = "[i, count, x, s, b, turns] + xs + ys + in5 + in6"
    return "\n".join(
        [start + "turns = 0", *block(rng, 2, False), f"res0 = {result}; res1 = {state}"]
    )


def examples(count):
    rng = Random(0)

    def whole():
        return rng.choice(EDGES) if rng.random() < 0.15 else rng.randint(-4, 9)

    def items():
        return [whole() for _ in range(rng.randint(0, 5))]

    draws = whole, whole, lambda: rng.choice(REALS), *[lambda: rng.choice(TEXTS)] * 2, items, items
    return read_examples([([draw() for draw in draws], [0, 0]) for _ in range(count)])


def compare(machine, text):
    """Holds each case that the machine finishes to CPython, and gives the endings."""
    cases = machine.examples
    results = machine.run(text)
    if all(each in (Ending.OUT_OF_STEPS, Ending.UNHELD) for each in results):
        return results
    function = function_of(function_text(text, len(cases.inputs), len(cases.outputs), TABLES))
    for row, result in zip(cases.rows, results, strict=True):
        if result in (Ending.OUT_OF_STEPS, Ending.UNHELD):
            continue
        try:
            wanted = function(*map(copy.copy, row.inputs))
            wanted = wanted if isinstance(wanted, tuple) else (wanted,)
        except Exception:
            wanted = Ending.RAISED
        assert spelt(result) == spelt(wanted), f"{text}\non {row.inputs}: {result}, not {wanted}"
    return results


def spelt(result):
    """So that 1, 1.0 and True all differ, as do the two zeros."""
    if isinstance(result, Ending):
        return result
    return [
        ("range", len(each), *each[:2]) if type(each) is range else repr(each) for each in result
    ]
