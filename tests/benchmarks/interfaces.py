"""The same jobs through each interface: python tests/benchmarks/interfaces.py [start] [runs] [fit]

Each figure is the wall time of a whole process on one thread, so it needs a quiet machine.
With --cpu it is the process's CPU time.
"""

import json
import os
import resource
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np

from derivo.registry.overrides import leaves

DERIVO = Path(sysconfig.get_path("scripts"), "derivo")
# An installed package has its bytecode, so an editable one must be allowed to write it.
ENVIRONMENT = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "OPENBLAS_NUM_THREADS": "1"}
START_REPEATS = 11
LIBRARIES = """
import numpy.random, attrs, pluggy, pathlib, _cffi_backend, importlib.metadata
importlib.metadata.entry_points()
"""

TINY = {"problem": "quartic", "population": 10, "generations": 2}
JOBS = {
    "Tiny": (1, TINY),
    "100 short runs": (100, {"problem": "quartic", "population": 100, "generations": 51}),
    "Population 30,000": (1, {"problem": "santa-fe", "population": 30_000, "generations": 10}),
    "200,000 rows": (
        1,
        {"problem": {"name": "regression", "data": "200000.csv"}, "generations": 6},
    ),
}
FIT_ROWS = (100, 200_000)
FIT_GENERATIONS = 20


def seconds(*line):
    def clock():
        return (
            sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            if "--cpu" in sys.argv
            else time.perf_counter()
        )

    started = clock()
    subprocess.run(list(map(str, line)), env=ENVIRONMENT, check=True, stdout=subprocess.DEVNULL)
    return clock() - started


def python(code):
    return seconds(sys.executable, "-c", code)


def options(settings):
    return [f"--set={key}={json.dumps(value)}" for key, value in leaves(settings)]


def print_table(corner, columns):
    """`columns` maps each heading to its cells by row."""
    print(f"| {corner} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for row in next(iter(columns.values())):
        print(f"| {row} | {' | '.join(cells[row] for cells in columns.values())} |")
    print()


def in_seconds(times):
    return {row: f"{value:.2f}" for row, value in times.items()}


def start():
    """The best of several, taken in turns."""
    cases = {
        "`import numpy`": lambda: python("import numpy"),
        "The libraries that a run needs, and no derivo": lambda: python(LIBRARIES),
        "`derivo --help`": lambda: seconds(DERIVO, "--help"),
        "A tiny `derivo run`": lambda: seconds(DERIVO, "run", *options(TINY)),
        "A tiny `derivo.evolve`": lambda: python(f"import derivo; derivo.evolve(**{TINY})"),
    }
    rounds = [[case() for case in cases.values()] for _ in range(START_REPEATS)]
    best = dict(zip(cases, np.min(rounds, axis=0), strict=True))
    numpy = best["`import numpy`"]
    columns = {
        "Milliseconds": {row: f"{1000 * value:.0f}" for row, value in best.items()},
        "Times NumPy": {row: f"{value / numpy:.2f}" for row, value in best.items()},
    }
    print_table("Start-up", columns)


def through_each_interface(count, job, out):
    settings = {**job, "stop_when_solved": False, "threads": 1}
    experiment = {**settings, "runs": count, "seed": 1}
    Path("job.toml").write_text("\n".join(line[len("--set=") :] for line in options(experiment)))
    loop = (
        f"s = derivo.Setup.of(**{settings})\nfor n in range({count}): derivo.Run(s, 1, n).finish()"
    )
    run = (DERIVO, "run", "--jobs=1")
    times = {
        "Python, a loop of runs": python(f"import derivo\n{loop}"),
        "Python, `Experiment`": python(
            f"import derivo; derivo.Experiment.of(**{experiment}).run(jobs=1)"
        ),
        "`derivo run`": seconds(*run, *options(experiment)),
        "`derivo run FILE`": seconds(*run, "job.toml"),
        "`derivo run FILE --out`": seconds(*run, "job.toml", "--out", out),
    }
    (out / "runs.jsonl").write_text("")
    times["`derivo resume`, every run to do"] = seconds(DERIVO, "resume", out, "--jobs=1")
    times["`derivo resume`, none to do"] = seconds(DERIVO, "resume", out)
    times["`derivo report`"] = seconds(DERIVO, "report", out)
    return in_seconds(times)


def runs():
    through_each_interface(1, TINY, Path("warm-up"))
    columns = {name: through_each_interface(*job, Path(name)) for name, job in JOBS.items()}
    print_table("Seconds", columns)


def fit_through_each_interface(file):
    settings = f"generations={FIT_GENERATIONS}"
    line = ("fit", file, "--target=y", "--seed=1", "--jobs=1", "--test-share=0", "--set", settings)
    times = {
        "Python, `fit_table`": python(
            "from derivo_plugins.fit import fit_table\n"
            f"fit_table('{file}', 'y', seed=1, threads=1, test_share=0, {settings})"
        ),
        "`derivo fit`": seconds(DERIVO, *line),
        "`GrammarRegressor`": python(
            "import pandas; from derivo_plugins.fit import GrammarRegressor\n"
            f"X = pandas.read_csv('{file}'); y = X.pop('y')\n"
            f"GrammarRegressor(random_state=1, n_jobs=1, {settings}).fit(X, y)"
        ),
        "Only importing scikit-learn": python("import pandas, sklearn.base"),
    }
    return in_seconds(times)


def fit():
    columns = {f"{rows:,} rows": fit_through_each_interface(f"{rows}.csv") for rows in FIT_ROWS}
    print_table(f"Seconds for a fit of {FIT_GENERATIONS} generations", columns)


def write_tables():
    for rows in FIT_ROWS:
        a, b, c, noise = np.random.default_rng(rows).uniform(1, 3, (4, rows))
        table = np.column_stack((a, b, c, a * np.sin(b) + c / a + noise / 10))
        np.savetxt(f"{rows}.csv", table, "%.5f", ",", header="a,b,c,y", comments="")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start, runs, fit)}
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        write_tables()
        for name in [word for word in sys.argv[1:] if word != "--cpu"] or parts:
            parts[name]()
