"""Makes `data/psb1` from the cases of PonyGE2's `datasets/progsys`.

    python tests/benchmarks/psb1_cases.py PonyGE2/datasets/progsys $DERIVO_SHARED/data/psb1

Each of their files is Python that gives `inval` and `outval` a list for each case. It is read as
literals, and never run. Where their outputs disagree with the benchmark, derivo's own solutions
give them. It prints how many outputs that changes, and checks those of the other tasks.
"""

import ast
import json
import re
import sys
from pathlib import Path

from derivo_plugins.synthesis.checking import is_right
from derivo_plugins.synthesis.tasks import TASKS

CORRECTED = {"count-odds", "digits", "pig-latin", "syllables", "wallis-pi", "x-word-lines"}
TOLERANCE = 1e-5


def letters(name):
    """Both `Number IO/Train.txt` and `Number IO-Train.txt` are in use."""
    return re.sub("[^a-z]", "", name.lower())


def cases_in(file):
    statements = ast.parse(file.read_text(encoding="utf-8-sig")).body
    values = {each.targets[0].id: ast.literal_eval(each.value) for each in statements}
    return zip(values["inval"], values["outval"], strict=True)


def convert(task, source, target):
    lines, differing = [], 0
    for inputs, theirs in cases_in(source):
        answer = TASKS[task].solve(*inputs)
        ours = list(answer) if isinstance(answer, tuple) else [answer]
        differing += not is_right(ours, theirs, TOLERANCE)
        case = {"inputs": inputs, "outputs": ours if task in CORRECTED else theirs}
        lines.append(json.dumps(case, separators=(",", ":")) + "\n")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text("".join(lines), encoding="utf-8")
    if differing:
        done = "corrected" if task in CORRECTED else "kept, but derivo's solution disagrees"
        print(f"{source}: {differing} of {len(lines)} outputs {done}.")


def main(theirs, ours):
    files = {letters(str(each.relative_to(theirs))): each for each in theirs.rglob("*.txt")}
    parts = [(task, part) for task in TASKS for part in ("train", "test")]
    if missing := [f"{t} {part}" for t, part in parts if letters(f"{t}{part}txt") not in files]:
        sys.exit(f"{theirs} has no file for: {', '.join(missing)}.")
    for task, part in parts:
        convert(task, files[letters(f"{task}{part}txt")], ours / task / f"{part}.jsonl")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
