"""A made-up university from its files to a workbook, and repairs after one late enrolment.

python tests/benchmarks/university.py [--exams 300] [--students 5000] [--steps N] [--repairs N]
"""

import argparse
import resource
import tempfile
from pathlib import Path
from time import process_time

import attrs
import numpy as np

from derivo_plugins.timetabling import Instance, Sources, Timetable, repair, solve, write_timetable
from derivo_plugins.timetabling.demo import generate_enrolments, generate_office
from derivo_plugins.timetabling.publishing import hardships, write_tables

SLOTS = 36


def megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def with_clash(timetable, enrolments, rng):
    """A student joins an exam that is held at the same time as one of theirs."""
    instance, rivals = timetable.instance, []
    while not len(rivals):
        student, name = enrolments[rng.integers(len(enrolments))]
        own = instance.number_of(name)
        rivals = np.setdiff1d(np.flatnonzero(timetable.slots == timetable.slots[own]), [own])
    late = Instance.of([*enrolments, (student, instance.names[rng.choice(rivals)])], SLOTS)
    kept = ("calendar", "rooms", "durations", "rules")
    late = attrs.evolve(late, **{key: getattr(instance, key) for key in kept})
    return Timetable(late, timetable.slots, timetable.seating)


def main(options, folder):
    enrolments = generate_enrolments(options.exams, SLOTS, 1, options.students)
    files = {}
    for name, table in generate_office(enrolments, SLOTS).items():
        write_tables(files.setdefault(name, folder / f"{name}.csv"), table=table)
    before, started, enrolled = megabytes(), process_time(), files.pop("enrolments")
    best = solve(Sources(**files).load(enrolled), steps=options.steps, seed=1, jobs=1)
    write_timetable(best, folder / "timetable.xlsx")
    print(f"{process_time() - started:.1f} s; peak {megabytes()} MB, from {before} MB")
    print(best.summary(), hardships(best), flush=True)
    rng = np.random.default_rng(1)
    for _ in range(options.repairs):
        mended, moves = repair(
            with_clash(best, enrolments, rng), steps=options.repair_steps, seed=1
        )
        print(f"Valid: {mended.valid}. Moved: {len(moves)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exams", type=int, default=300)
    parser.add_argument("--students", type=int, default=5000)
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--repairs", type=int, default=10)
    parser.add_argument("--repair-steps", type=int, default=300_000)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
