"""Runs a Lua fitness script as a guarded job. `sandbox.lua` does the work."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from derivo_plugins.programs.jobs import MEGABYTE, ProgramFailure, Score, ScriptError


class LuaJob(NamedTuple):
    script: Path
    instructions: int
    megabytes: int

    def start(self, scratch: Path) -> Score:
        from lupa.lua54 import LuaError, LuaMemoryError, LuaRuntime

        lua = LuaRuntime(encoding=None, register_eval=False, register_builtins=False, max_memory=0)
        sandbox = Path(__file__).with_name("sandbox.lua").read_bytes()
        paths = bytes(self.script), bytes(self.script.parent)
        evaluate, error = lua.execute(sandbox, *paths, self.instructions)
        if evaluate is None:
            raise ScriptError(f"The Lua script {self.script} cannot be used: {_text(error)}")
        lua.set_max_memory(lua.get_memory_used() + self.megabytes * MEGABYTE)
        too_big = ProgramFailure("memory", f"used more than {self.megabytes:,} MB")

        def score(
            phenotype: str, seed: int, generation: int | None = None, cases: Sequence[int] = ()
        ) -> Any:
            try:
                wanted = lua.table_from([case + 1 for case in cases]) if cases else None
                verdict, value = evaluate(phenotype.encode(), seed, generation, wanted)
            except LuaMemoryError:
                return too_big
            except LuaError as error:
                raise ScriptError(f"The Lua script failed: {error}") from None
            if verdict == b"scored":
                return value if isinstance(value, int | float) else list(value.values())
            if verdict == b"broken":
                raise ScriptError(f"The Lua script failed: {_text(value)}")
            return (
                too_big
                if verdict == b"memory"
                else ProgramFailure(_text(verdict), _text(value)[:500])
            )

        return score


def _text(message: bytes) -> str:
    return message.decode(errors="replace")
