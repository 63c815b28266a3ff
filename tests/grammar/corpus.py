"""How each of the shared grammars is to be read, and a grammar as wide as a real language."""

from derivo import Grammar

PARAMETERS = {"dataset_n_vars": 5, "dataset_n_is": 5, "dataset_n_os": 5}
ENDLESS = "test_infiniteRecursive.bnf"

_DIALECTS = {
    "ponyge2": ("ponyge2", "gramevol", "ecj", "libgges"),
    "grape": ("grape", "ponyge1"),
    "sge": ("sge3", "psge"),
    "libge": ("libge", "geva"),
}


def reading(shared, path):
    family = path.relative_to(shared / "grammars").parts[0].split("-")[0]
    dialect = next(name for name, families in _DIALECTS.items() if family in families)
    separator = "" if path.stem == "letter_grammar" else {"libgges": "", "geva": " "}.get(family)
    return {"dialect": dialect, "separator": separator, "parameters": PARAMETERS}


def paths(shared):
    files = [path for path in (shared / "grammars").glob("*/**/*") if path.is_file()]
    return sorted(path for path in files if path.name != ENDLESS)


def grammars(shared):
    return [Grammar.from_file(path, **reading(shared, path)) for path in paths(shared)]


C_LIKE = """
<prog> ::= <fn> | <fn> <prog>
<fn> ::= int f(int a) <block>
<block> ::= { <ss> }
<ss> ::= <st> | <st> <ss>
<st> ::= <e0>; | <block> | if (<e0>) <st> | if (<e0>) <st> else <st>
       | while (<e0>) <st> | for (<e0>;<e0>;<e0>) <st> | return <e0>;
<e0> ::= <e1> | <e0> , <e1>
<e1> ::= <e2> | <e1> = <e2> | <e1> += <e2>
<e2> ::= <e3> | <e2> "||" <e3>
<e3> ::= <e4> | <e3> && <e4>
<e4> ::= <e5> | <e4> "|" <e5>
<e5> ::= <e6> | <e5> ^ <e6>
<e6> ::= <e7> | <e6> & <e7>
<e7> ::= <e8> | <e7> == <e8> | <e7> != <e8>
<e8> ::= <e9> | <e8> "<" <e9> | <e8> ">" <e9> | <e8> "<=" <e9> | <e8> ">=" <e9>
<e9> ::= <e10> | <e9> "<<" <e10> | <e9> ">>" <e10>
<e10> ::= <e11> | <e10> + <e11> | <e10> - <e11>
<e11> ::= <e12> | <e11> * <e12> | <e11> / <e12> | <e11> % <e12>
<e12> ::= <p> | -<e12> | !<e12> | <p>[<e0>] | f(<e0>)
<p> ::= a | 1 | (<e0>)
"""


def distance_from_a_sum(program):
    return abs(program.count("1") - 40) + abs(program.count("+") - 30) + program.count("-")
