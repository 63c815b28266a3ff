"""`derivo synth`."""

import json

import pytest

from derivo_plugins.synthesis import search, synthesise


@pytest.fixture(autouse=True)
def _brief_encore(monkeypatch):
    monkeypatch.setattr(search, "ENCORE", 5000)


def written(path, cases):
    lines = (json.dumps({"inputs": inputs, "outputs": outputs}) for inputs, outputs in cases)
    path.write_text("\n".join(lines))
    return path


def function_in(text):
    names = {}
    exec(text, names)
    return names["f"]


def test_it_prints_a_plain_function(cli, tmp_path):
    words = ["", "a", "sky", "queue", "banana", "oboe", "Iris", "united"]
    cases = [([word], [sum(map(word.count, "aeiou"))]) for word in words]
    file = written(tmp_path / "train.jsonl", cases)
    result = cli("synth", file, "--constant", '"aeiou"', "--seed", 1, "--jobs", 1)
    assert result.exit_code == 0
    assert function_in(result.stdout)("sequoia") == 5
    assert "passes all 8 examples" in result.stderr


def test_several_outputs_and_a_failed_test_case(cli, tmp_path):
    cases = [([a, b], [a + b, min(a, b)]) for a, b in [(1, 2), (7, 3), (-4, 9), (5, 5), (8, -6)]]
    train, test = written(tmp_path / "a", cases), written(tmp_path / "b", [([1, 1], [3, 1])])
    result = cli("synth", train, "--test", test, "--seed", 1, "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["solved"]) == (0, True)
    assert function_in(report["program"])(10, 20) == (30, 10)
    assert [miss["outcome"] for miss in report["test_misses"]] == ["gives (2, 1)"]


def test_a_failure_lists_the_cases(cli, tmp_path, rng):
    cases = [([n], [int(rng.integers(10**9))]) for n in range(30)]
    result = cli("synth", written(tmp_path / "noise", cases), "--seconds", 0.01, "--seed", 1)
    assert result.exit_code == 1
    assert "No function passed every example" in result.stderr
    assert "should give" in result.stderr


def test_mistakes_are_named(cli, tmp_path):
    file = written(tmp_path / "cases", [([1], [1]), ([1], [2])])
    assert "line 1 and line 2 contradict" in cli("synth", file).output
    assert "constant aeiou is not JSON" in cli("synth", file, "--constant", "aeiou").output


def test_threads_do_not_change_the_answer():
    cases = [([[n, 3, -n]], [[n * n, 9, n * n]]) for n in range(6)]
    one, other = (synthesise(cases, seed=3, jobs=jobs) for jobs in (1, 2))
    assert (one.program, one.evaluations) == (other.program, other.evaluations)


def test_ctrl_c_keeps_the_best_so_far():
    def interrupt(state):
        raise KeyboardInterrupt

    finding = synthesise([([n], [n]) for n in range(5)], seed=1, progress=interrupt)
    assert finding.interrupted
    assert function_in(finding.program)(3) == 3
