"""Once trees have grown to their limit, only the history grows: 104 bytes a generation."""

import subprocess
import sys

import pytest

from oracles import general_methods

SCRIPT = """
import sys, psutil, derivo
sizes = []
def note(run):
    if run.generations % 100 == 0:
        sizes.append(psutil.Process().memory_info().rss)
derivo.evolve(
    "quartic", method=sys.argv[1], population=100, generations=2000, max_nodes=60,
    stop_when_solved=False, seed=1, callbacks=[note],
)
print(max(sizes[15:]) - max(sizes[10:12]))
"""


@pytest.mark.slow
@pytest.mark.parametrize("method", general_methods())
def test_memory_stays_flat(method):
    growth = int(subprocess.check_output([sys.executable, "-c", SCRIPT, method]))
    assert growth < 1 << 20
