"""Checks a Lua script's settings, and runs it under guard."""

import importlib.util
from pathlib import Path

import attrs

from derivo import Grammar, Objective, SettingError, settings
from derivo.native import Rng
from derivo_plugins.programs.lua import LuaJob
from derivo_plugins.programs.scoring import KINDS, Scored, memory_setting, timeout_setting

HEADROOM_MEGABYTES = 64


@attrs.frozen
class Lua(Scored):
    """A Lua 5.4 script that defines fitness(phenotype). What it passes to `load` runs without
    files, os or pcall, and gets the worst fitness if it loops, fails or eats memory.
    """

    script: Path = settings.path(settings.REQUIRED, "The script's file.")
    instructions: int = settings.integer(
        10_000_000,
        "Lua instructions that one call of fitness may take. 0: only the timeout applies.",
        high=2**31 - 1,
        same_fitness=True,
    )
    timeout: float = timeout_setting(10)
    memory: int = memory_setting(64)
    test: Path | None = settings.path(None, "Another script, for the best program's test fitness.")

    def prepare(self, grammar: Grammar, rng: Rng) -> Objective:
        if importlib.util.find_spec("lupa") is None:
            raise SettingError("The problem 'lua' needs lupa: pip install 'derivo[lua]'")
        job = LuaJob(self.script.absolute(), self.instructions, self.memory)
        # Lua's own count of its memory is exact, so it should always be the first to object.
        megabytes = 2 * self.memory + HEADROOM_MEGABYTES
        test = job._replace(script=self.test.absolute()) if self.test else None
        return self.guarded(job, self.timeout, megabytes, ("instructions", *KINDS), test)
