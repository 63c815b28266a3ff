"""Test fitness, metrics and fronts, from the run to the folder, the terminal and the report."""

import html
import itertools
import json
import math
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import derivo
from derivo import Experiment, Run, Setup
from derivo.experiments import statistics
from derivo.experiments.hypervolume import hypervolume, reference_for
from derivo_plugins.report import figures, write_report
from derivo_plugins.report.curves import Curves

LETTERS = "<s> ::= " + "<c>" * 12 + "\n<c> ::= a | b | c"
SMALL = {"grammar": LETTERS, "population": 20, "generations": 6, "seed": 1}
ONE_JOB = ["--jobs", 1, "--seed", 1]


def wrong(text):
    return 12 - text.count("a")


def opposite(text):
    return text.count("a")


def both(text):
    return text.count("a") + text.count("c"), text.count("a") - text.count("c")


TWO = {"name": "function", "function": both, "objectives": 2, "maximise": [False, True]}


@pytest.fixture
def page_of(monkeypatch, tmp_path):
    """The text of a report without the panels that every report has."""
    for panels in ("FITNESS", "TREES"):
        monkeypatch.setattr(figures, panels, ())
    return lambda results: html.unescape(write_report(results, tmp_path / "report").read_text())


def test_diversity_counts_what_differs_among_the_valid():
    ambiguous = "<s> ::= <s><s> | <s><s> | a | b"
    metrics = ["diversity", "tree-diversity", "fitness-diversity"]
    settings = {"method": "ge", "initialiser": "random-codons", "generations": 1, "population": 200}
    result = derivo.evolve(len, grammar=ambiguous, metrics=metrics, seed=1, **settings)
    valid = [each for each in result.population if each.height]
    traits = [(each.phenotype, each.derivation.tobytes(), each.fitness) for each in valid]
    expected = [len(set(column)) / len(valid) for column in zip(*traits, strict=True)]
    assert [result.history[name][0] for name in metrics] == expected
    assert len(valid) < 200
    assert len(set(expected)) == 3


@pytest.mark.parametrize("method", ["ge", "pi-ge", "pge", "cfg-gp"])
def test_a_codon_is_used_for_each_choice(method):
    grammar = "<s> ::= a | b<s>"
    small = {"population": 20, "generations": 2, "seed": 1}
    result = derivo.evolve(len, grammar=grammar, method=method, metrics="used-codons", **small)
    letters = np.mean([len(each.phenotype) for each in result.population if each.height])
    expected = math.nan if method == "cfg-gp" else letters
    assert result.history["used-codons"][-1] == pytest.approx(expected, nan_ok=True)


def test_an_operator_that_only_harms_has_no_share_of_the_improvements():
    class Spoil:
        genome, probability = derivo.DERIVATION, 0.3

        def apply(self, genomes, context, rng):
            worst = derivo.Rows.of([worst_tree], genomes.width)
            spoilt = np.flatnonzero(rng.random(len(genomes)) < self.probability)
            trees = context.derivations(worst).take(np.zeros(len(spoilt), np.int64))
            return genomes.replace(spoilt, trees)

    settings = {**SMALL, "generations": 12}
    worst_tree = derivo.evolve(lambda text: -text.count("b"), **{**settings, "population": 200})
    assert worst_tree.best.phenotype == "b" * 12
    worst_tree = worst_tree.best.derivation
    operators = ["subtree-mutation", Spoil()]
    history = derivo.evolve(wrong, operators=operators, metrics="improvements", **settings).history
    assert history["improvements.Spoil"][-1] == 0
    assert history["improvements.subtree-mutation"][-1] == 1


@pytest.mark.parametrize("method", ["cfg-gp", "islands", "stages", "es"])
def test_shares_of_improvements_add_up_and_survive_a_checkpoint(method):
    setup = Setup.of(
        "santa-fe", method=method, generations=30, population=40, metrics="improvements"
    )
    run = Run(setup, 1)
    list(itertools.islice(run, 20))
    resumed = Run(setup, 1, checkpoint=run.checkpoint()).finish()
    shares = {k: v[-1] for k, v in run.finish().history.items() if k.startswith("improvements.")}
    assert sum(shares.values()) == pytest.approx(1)
    assert shares == {name: resumed.history[name][-1] for name in shares}


def late(run):
    return {'a "third", late': run.generations / 3} if run.generations > 2 else {}


@pytest.mark.parametrize("saved", [True, False])
def test_each_setup_keeps_its_own_columns(tmp_path, saved):
    setups = {
        "plain, first": {},
        "b": {"metrics": ["diversity", "tree-diversity"]},
        "c": {"metrics": {"late": late, "diversity": "diversity"}},
    }
    experiment = Experiment.of(wrong, setups=setups, runs=2, **SMALL)
    results = experiment.run(tmp_path if saved else None, jobs=1)
    frames = [results.history]
    if saved:
        assert derivo.load_results(tmp_path).outcomes == results.outcomes
        frames.append(pd.read_csv(tmp_path / "history.csv"))
    for frame, (name, setup), number in itertools.product(
        frames, experiment.setups.items(), (0, 1)
    ):
        own = Run(setup, 1, number).finish().history
        rows = frame[(frame.setup == name) & (frame.run == number)]
        for column in ("diversity", "tree-diversity", 'a "third", late', "best_fitness"):
            np.testing.assert_allclose(rows[column], own.get(column, math.nan), rtol=1e-15)
    assert results.runs['metrics.a "third", late'].dropna().tolist() == [2, 2]


def test_a_folder_gains_columns_when_it_is_resumed_with_another_setup(tmp_path, assert_same):
    setups = {"old": {}, "new": {"metrics": ["diversity"]}}
    Experiment.of(wrong, setups={"old": {}}, runs=2, **SMALL).run(tmp_path, jobs=1)
    with (tmp_path / "history.csv").open("a") as file:
        file.write('"old",2,0,20')  # what a crash leaves
    Experiment.of(wrong, setups=setups, runs=2, **SMALL).run(tmp_path, resume=True, jobs=1)
    whole = Experiment.of(wrong, setups=setups, runs=3, **SMALL)
    assert_same(whole.run(tmp_path, resume=True, jobs=1), whole.run(jobs=1))
    assert len({line.count(",") for line in (tmp_path / "history.csv").read_text().split()}) == 1


def test_a_file_names_metrics_that_lie_beside_it(tmp_path, cli, monkeypatch, page_of):
    (folder := tmp_path / "study").mkdir()
    (folder / "my_metrics.py").write_text("def size(run):\n    return len(run.population)\n")
    (folder / "study.toml").write_text(
        'problem = "quartic"\ngenerations = 2\nruns = 4\n'
        '[setups.few]\npopulation = 10\nmetrics = ["my_metrics:size"]\n'
        '[setups.many]\npopulation = 20\nmetrics = { size = "my_metrics:size" }\n'
    )
    monkeypatch.chdir(tmp_path)
    printed = cli("run", folder / "study.toml", "--out", "out", *ONE_JOB).stdout
    assert re.search(r"Setup +size\nfew +10\nmany +20\n", printed)
    monkeypatch.chdir(folder.anchor)
    results = derivo.resume(tmp_path / "out", runs=5, jobs=1)
    (comparison,) = results.metric_comparisons
    assert (comparison.metric, comparison.effect) == ("size", 0)
    assert comparison.p_mann_whitney < 0.05
    assert "<figcaption>size</figcaption>" in page_of(results)


def test_comparisons_use_the_test_where_there_is_one(tmp_path, page_of):
    problem = {"name": "function", "function": wrong, "test": opposite}
    setups = {"overfit": {"generations": 12}, "idle": {"generations": 1}}
    results = Experiment.of(problem, setups=setups, runs=6, **SMALL).run(tmp_path / "out", jobs=1)
    assert results.summaries["overfit"].median < results.summaries["idle"].median
    (verdict,) = derivo.load_results(tmp_path / "out").comparisons[0].verdicts()
    assert verdict.startswith("idle ends better in test fitness, significantly")
    for line in (tmp_path / "out" / "runs.jsonl").read_text().splitlines():
        best = json.loads(line)["best"]
        assert best["test_fitness"] == opposite(best["phenotype"])
    curves = Curves(results.summaries["overfit"], results.history.query("setup == 'overfit'"))
    assert (curves.test_by_generation().y == 12 - curves.best_by_generation().y).all()
    assert "Test and training fitness" in page_of(results)


def test_a_test_that_is_not_finite_ranks_last(tmp_path):
    problem = {"name": "function", "function": wrong, "test": lambda text: math.nan}
    Experiment.of(problem, runs=2, **SMALL).run(tmp_path, jobs=1)
    (summary,) = derivo.load_results(tmp_path).summaries.values()
    assert summary.standings.tolist() == [math.inf] * 2
    assert summary.best.scores().endswith("and no finite test fitness")


@pytest.fixture(scope="module")
def two_objectives(tmp_path_factory):
    grid, out = {"method": ["cfg-gp", "nsga2"]}, tmp_path_factory.mktemp("two")
    Experiment.of(TWO, grid=grid, runs=5, **{**SMALL, "generations": 15}).run(out, jobs=1)
    return derivo.load_results(out)


def test_the_front_is_what_nothing_in_the_last_population_dominates():
    result = derivo.evolve(TWO, method="nsga2", **SMALL)
    points = {each.objectives for each in (*result.population, result.best)}
    front = [p for p in points if not any(q[0] <= p[0] and q[1] >= p[1] for q in points - {p})]
    assert [each.objectives for each in result.front] == sorted(front)
    assert all(both(each.phenotype) == each.objectives for each in result.front)
    assert derivo.evolve(wrong, **SMALL).front == []


def test_hypervolume_is_the_area_that_a_front_dominates(two_objectives, page_of):
    results = two_objectives.with_reference([13, -13])
    cells = list(itertools.product(range(13), range(-12, 13)))
    for outcome, volume in zip(results.outcomes, results.runs.hypervolume, strict=True):
        points = [each.objectives for each in outcome.front]
        assert volume == sum(any(x <= u and y >= v for x, y in points) for u, v in cells)
    (verdict,) = results.comparisons[0].verdicts()
    assert verdict.startswith("nsga2 ends better in hypervolume, significantly")
    assert "(13, -13)" in page_of(results)
    with pytest.raises(derivo.SettingError, match="each of the 2 objectives"):
        results.with_reference([1])


def test_the_reference_point_is_shared_and_beyond_every_front(two_objectives):
    (reference,) = {summary.reference for summary in two_objectives.summaries.values()}
    x, y = zip(*(p.objectives for run in two_objectives.outcomes for p in run.front), strict=True)
    assert reference == pytest.approx((max(x) + np.ptp(x) / 10, min(y) - np.ptp(y) / 10))


def test_many_objectives_of_any_scale_have_their_volume_estimated():
    scales = 10.0 ** np.arange(7)
    front = (np.ones((2, 7)) - 0.5 * np.eye(2, 7)) * scales
    assert hypervolume(front, 2 * scales) == pytest.approx(2 * scales.prod(), rel=0.02)


def test_half_of_the_runs_attain_the_line(two_objectives):
    summary = two_objectives.summaries["nsga2"]
    curve = Curves(summary, two_objectives.history).attainment((0, 1))
    for x, y in zip(curve.x, curve.y, strict=True):
        reached = (
            max((p.objectives[1] for p in run.front if p.objectives[0] <= x), default=-math.inf)
            for run in summary.outcomes
        )
        assert y == max(np.median(list(reached)), summary.reference[1])


def test_runs_that_kept_no_front_say_what_they_are_compared_by(two_objectives, tmp_path):
    (tmp_path / "experiment.json").write_text(json.dumps(two_objectives.manifest))
    records = ({**each.to_json(), "seconds": 1} for each in two_objectives.outcomes)
    lines = (json.dumps({k: r[k] for k in r.keys() - {"front", "maximise"}}) for r in records)
    (tmp_path / "runs.jsonl").write_text("\n".join(lines) + "\n")
    (verdict,) = derivo.load_results(tmp_path).comparisons[0].verdicts()
    assert "in the first objective alone" in verdict


def test_json_has_the_fronts_and_their_volumes(cli, tmp_path):
    (tmp_path / "g.bnf").write_text(LETTERS)
    (tmp_path / "pair.py").write_text("def score(text): return text.count('a'), text.count('b')")
    problem = ["--problem", f"{tmp_path}/pair.py:score", "--set", "problem.objectives=2"]
    options = ["--grammar", tmp_path / "g.bnf", "--set", "generations=1", "--json", *ONE_JOB]
    document = json.loads(cli("run", *problem, *options).stdout)
    for point in (front := document["runs"][0]["front"]):
        counts = Counter(point["phenotype"])
        assert point == {"phenotype": point["phenotype"], "objectives": [counts["a"], counts["b"]]}
    assert len(front) > 1
    assert document["hypervolumes"]["cfg-gp"]["runs"][0] > 0


@pytest.mark.parametrize("stops", [True, False])
def test_effort_counts_the_individuals_that_were_made(stops):
    stages = [{"population": 10, "generations": 1}, {"population": 300, "generations": 12}]
    method = {"name": "stages", "stages": stages}
    results = Experiment.of("quartic", method=method, stop_when_solved=stops, seed=1).run(jobs=1)
    assert results.summaries["stages"].effort() == 300 * (results.outcomes[0].solved_at + 1)


def test_a_scaled_program_is_printed_as_it_was_scored(cli, tmp_path, page_of):
    x = np.arange(8.0)
    pd.DataFrame({"x": x, "y": 3 * x**2 + 5 + x % 2}).to_csv(tmp_path / "t.csv", index=False)
    settings = [f"problem.data={tmp_path}/t.csv", "problem.scaling=linear", "generations=1"]
    options = [word for each in (*settings, "population=10") for word in ("--set", each)]
    printed = cli("run", "--problem", "regression", *options, "--out", tmp_path / "out", *ONE_JOB)
    (outcome,) = (results := derivo.load_results(tmp_path / "out")).outcomes
    formula = outcome.details["formula"]
    assert formula != outcome.phenotype
    assert f"with fitness {outcome.fitness!r}:\n{formula}\n" in printed.stdout
    assert f"<pre>{formula}</pre>" in page_of(results)


def test_the_summary_shows_evaluations_and_many_invalid_individuals(cli):
    small = ["run", "--problem", "santa-fe", "--set", "generations=1", *ONE_JOB]
    random = [*small, "--method", "ge", "--set", "initialiser=random-codons"]
    heading, row = (line.split() for line in cli(*random).stdout.splitlines()[:2])
    result = derivo.evolve(
        "santa-fe", method="ge", initialiser="random-codons", generations=1, seed=1
    )
    assert heading[-4:-1] == ["Invalid", "Individuals", "Evaluations"]
    assert row[-4:-1] == [
        f"{result.history['invalid'][0] / 500:.0%}",
        "500",
        f"{result.evaluations}",
    ]
    assert "Invalid" not in cli(*small).stdout


def test_a_notebook_shows_the_users_text_as_text():
    markup = "<img src=x>"
    settings = {"grammar": '<s> ::= "<u>" | "<u>"<s>', "population": 10, "generations": 1}
    metrics, setups = {markup: lambda run: 1}, {markup: {}, "b": {}}
    experiment = Experiment.of(
        len, title=markup, setups=setups, metrics=metrics, runs=2, **settings
    )
    shown = experiment.run(jobs=1)._repr_html_()
    assert not re.search("<(img|u)", shown)
    assert f"Best program of {markup}, with fitness 3.0" in html.unescape(shown)
    assert shown.count("<table>") == 2


def test_the_manuals_recipe_reads_runs_exactly(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "results.md").read_text()
    (recipe,) = re.findall(r"(?ms)^import json$.*?(?=^```)", manual)
    results = Experiment.of("quartic", runs=3, seed=1).run(tmp_path / "results", jobs=1)
    monkeypatch.chdir(tmp_path)
    exec(recipe, names := {})
    assert names["runs"].solved_at.tolist() == [each.solved_at for each in results.outcomes]
    assert names["runs"]["best.fitness"].tolist() == [each.fitness for each in results.outcomes]


def test_quantiles_are_numpys_but_for_infinite_values_beyond_them(rng):
    values = rng.normal(size=10)
    for share in (0.25, 0.5, 0.75):
        assert statistics.quantile(values, share) == pytest.approx(np.quantile(values, share))
    assert statistics.median(np.array([1, 2, math.inf])) == 2


def test_one_far_point_does_not_make_the_volumes_alike():
    fronts = [np.array([[1.0, 9], [5, 1]]), np.array([[2.0, 9], [6, 2]]), np.array([[1e300, 1]])]
    assert reference_for(fronts) == pytest.approx((6.5, 9.8))
