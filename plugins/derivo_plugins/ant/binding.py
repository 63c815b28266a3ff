"""Checked calls to this plugin's kernel."""

import numpy as np

from derivo import FitnessError, Phenotypes, native
from derivo.native import Floats, Indices, Kernel, Pointer
from derivo_plugins.ant._kernels import ffi, lib
from derivo_plugins.ant.trails import Grid
from derivo_plugins.expressions import HANDLE, Language, Meaning, Vocabulary, primitive

_SPELLINGS = {
    primitive(lib.DV_ANT_MOVE): "move move_forward forward",
    primitive(lib.DV_ANT_LEFT): "left turn_left",
    primitive(lib.DV_ANT_RIGHT): "right turn_right",
    primitive(lib.DV_ANT_FOOD_AHEAD): "food food_ahead foodAhead sense_food",
    primitive(lib.DV_ANT_IF_FOOD_AHEAD, 2): "if_food_ahead if-food-ahead",
    Meaning(op="sequence", arity=2): "prog2 progn2",
    Meaning(op="sequence", arity=3): "prog3 progn3",
}
_NAMES = {
    prefix + name: meaning
    for meaning, names in _SPELLINGS.items()
    for name in names.split()
    for prefix in ("", "ant.")
}
VOCABULARY = Vocabulary(
    {**_NAMES, "h": HANDLE}, {"if", "not", "and", "or", "equal", "unequal"}, commands=True
)


class Trail:
    """A torus. The ant starts in the top left cell, facing east."""

    def __init__(self, food: Grid, steps: int) -> None:
        cells = np.arange(food.size, dtype=np.uint32).reshape(food.shape)
        east_south_west_north = [(-1, 1), (-1, 0), (1, 1), (1, 0)]
        ahead = np.stack([np.roll(cells, *shift) for shift in east_south_west_north], axis=-1)
        self._arrays = (
            native.uint32s(4 * ahead + np.arange(4, dtype=np.uint32)),
            native.booleans(food.copy()),
        )
        self._pointer = ffi.new("dv_trail *", (*self._arrays, food.size, food.sum(), steps))
        self.machine = Kernel(ffi.addressof(lib, "dv_ant_machine"), self._pointer, self._arrays)

    def food_left(self, language: Language, phenotypes: Phenotypes, seed: int) -> Floats:
        return self._run(language, phenotypes, native.NULL)

    def path(self, language: Language, phenotype: str) -> Indices:
        """The cells that the ant visits, numbered by rows. It ends once the ant is circling."""
        cells = np.full(self._pointer.steps, self._pointer.cells, np.uint32)
        self._run(language, Phenotypes([phenotype]), native.uint32s(cells))
        return np.append(0, cells[cells < self._pointer.cells].astype(np.int64))

    def _run(self, language: Language, phenotypes: Phenotypes, path: Pointer) -> Floats:
        if language.vocabulary is not VOCABULARY:
            raise ValueError("the language must have the ant's vocabulary")
        programs, left = language.compile(phenotypes), np.empty(len(phenotypes))
        blamed = ffi.new("int64_t *")
        status = lib.dv_run_ants(
            programs.pointer, self._pointer, native.doubles(left), blamed, path
        )
        if status == native.REFUSED:
            raise FitnessError(
                "The grammar makes an ant that uses a test as an action, or an action as a test.",
                phenotypes[blamed[0]],
            )
        native.check(status)
        return left
