import json
import sys
from pathlib import Path

import pytest

from derivo import FitnessError, SettingError
from derivo_plugins.programs.lua_problem import Lua
from programs.scoring_tools import failures, scored

pytest.importorskip("lupa")

RUN = """
x = 3
function twice(a) return 2 * a end
function fitness(text) return (load(text)()) end
"""


def lua(source=RUN, **settings):
    Path("score.lua").write_text(source, encoding="utf-8")
    return Lua("score.lua", **{"timeout": 60, **settings})


def test_the_command_line(cli):
    Path("g.bnf").write_text("<e> ::= 'return math.abs(twice(x) - ' <d> ')'\n<d> ::= 5 | 6 | 7")
    lua()
    settings = "--set=problem.script=score.lua", "--set=generations=1"
    result = cli("run", "--problem=lua", "--grammar=g.bnf", *settings, "--json")
    assert json.loads(result.stdout)["runs"][0]["best"]["phenotype"].split()[-2] == "6"


@pytest.mark.parametrize(
    "loading", ["load(text)", "load(text, 'a', 't', _G)", "load(text, 'a', 'bt', _ENV)"]
)
def test_evolved_code_sees_only_the_safe_names(loading):
    names = """io os pcall xpcall load loadfile dofile require package debug coroutine python
        rawset rawget getmetatable setmetatable collectgarbage _G.io _ENV.os"""
    hidden = names.split()
    script = f"assert(io and os and pcall)\nfunction fitness(text) return {loading}() end"
    texts = (f"return {name} and 1 or 0" for name in ["math.sin", *hidden])
    assert scored(lua(script), *texts)[0] == [1] + [0] * len(hidden)


def test_one_program_leaves_nothing_to_the_next():
    texts = (
        "x, y, twice, fitness, math = 0, 1, nil, nil, nil; return x",
        "math.pi = 3; return 0",
        "return twice(x) + (y or 0) + math.ceil(math.pi)",
    )
    assert scored(lua(), *texts)[0] == [0, None, 10]


def test_failing_programs_are_counted():
    texts = (
        "while true do end",
        "return (",
        "\x1bLua",
        "return nil + 1",
        "error({})",
        "return twice(nil)",  # a tail call, which leaves no evolved code on the stack
        "local function f() return 1 + f() end return f()",
        "return #string.rep('x', 20 << 20)",
        "local t = {} for i = 1, 1e6 do t[i] = string.rep('x', 9000) .. i end",
        "for i = 1, 1000 do end return #string.rep('x', 1 << 20)",
    )
    scores, details = scored(lua(memory=8, instructions=100_000), *texts)
    assert scores == [None] * 9 + [1 << 20]
    assert failures(details) == {"instructions": 2, "crash": 5, "memory": 2}


def test_an_overflowed_stack_is_blamed_on_whoever_led_to_it():
    script = """function deep() return 1 + deep() end
    function fitness(text) return load(text)() + deep() end"""
    assert failures(scored(lua(script, memory=256), "return 1 + deep()")[1]) == {"crash": 1}
    with pytest.raises(FitnessError, match="stack overflow"):
        scored(lua(script, memory=256), "return 1")


def test_a_pcall_in_the_script_does_not_lift_the_limit():
    script = "function fitness(text) repeat until pcall(load(text)) return 0 end"
    _, details = scored(lua(script, instructions=1000), "while true do end")
    assert failures(details) == {"instructions": 1}


def test_a_long_library_call_meets_the_timeout():
    slow = "return string.rep('a', 60):find(string.rep('a*', 9) .. 'b')"
    scores, details = scored(lua(timeout=0.3), slow, "return 1")
    assert (scores, failures(details)) == ([None, 1], {"timeout": 1})


def test_modules_data_and_several_numbers():
    Path("helper.lua").write_text(
        "return {run = function(text) return load(text, '', 't', {k = 4})() end}"
    )
    script = """\ufefflocal helper = require 'helper'\r
    function select() return 'the script may reuse a name' end
    function fitness(text) return helper.run(text), {1, 2.5} end"""
    assert scored(lua(script, cases=2), "return k")[0] == [[4, 1, 2.5]]


def test_chance_follows_the_seed():
    draw = "return math.random(1 << 40)"
    first, second = scored(lua(), draw, draw, seed=5)[0]
    assert first != second
    assert scored(lua(), draw, seed=6)[0] == [second]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return load(text)() + missing", r"score.lua:2: .*missing"),
        ("local f = load('(') or load(text); return f() + missing", "missing"),
        ("pcall(load('error()')); load(text)(); return helper(nil)", r"score.lua:1: .*arithmetic"),
        ("load(text)()", "returned nil"),
        ("return '1'", "returned a string"),
        ("return {1, true}", "returned a boolean"),
    ],
)
def test_a_fault_in_the_script_stops_the_run(body, message):
    script = f"function helper(a) return -a end\nfunction fitness(text) {body} end"
    with pytest.raises(FitnessError, match=message):
        scored(lua(script), "return 1")


@pytest.mark.parametrize(
    ("source", "message"),
    [("\nfunction (", "score.lua:2:"), ("error('no data')", "no data"), ("", "must define")],
)
def test_a_script_that_cannot_be_loaded(source, message):
    with pytest.raises(SettingError, match=message):
        scored(lua(source), "")


def test_without_lupa_the_cure_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "lupa", None)
    with pytest.raises(SettingError, match=r"derivo\[lua\]"):
        scored(lua(), "")


def test_a_program_cannot_spoil_global_data_for_the_next():
    Path("data.lua").write_text(
        "cases = {{5}}\nfunction fitness(text) load(text)() return #cases + cases[1][1] end"
    )
    texts = "cases[1][1] = 0", "", "table.insert(cases, 1, {9})", ""
    assert scored({"name": "lua", "script": "data.lua"}, *texts)[0] == [1, 6, 11, 6]
