"""Methods across problems."""

import csv
import math
import re

import numpy as np
import pytest

import derivo
from derivo import Experiment
from derivo.experiments import Ranking
from derivo_plugins.report import diagrams, latex
from derivo_plugins.report.crosstable import Crosstable
from experiments.test_statistics import summary

TINY = {"population": 10, "generations": 1, "seed": 1}


def ranking(rows, **fields):
    """From each problem's runs of the methods a, b and so on."""
    return Ranking.of(
        {
            f"p{number}": {
                name: summary(np.atleast_1d(runs).astype(float).tolist(), **fields)
                for name, runs in zip("abcde", row, strict=False)
            }
            for number, row in enumerate(rows)
        }
    )


def test_friedmans_test_by_its_definition(rng):
    table = rng.random((14, 3)) + np.array([0, 0.3, 0.6])
    ranks = (table.argsort(axis=1).argsort(axis=1) + 1).mean(axis=0)
    found = ranking(table)
    assert list(found.ranks.values()) == pytest.approx(ranks)
    assert found.p_friedman == pytest.approx(math.exp(-14 * ((ranks - 2) ** 2).sum() / 2))
    assert list(ranking(table, maximise=True).ranks.values()) == pytest.approx(4 - ranks)


def test_the_critical_difference_of_two_methods_is_the_normal_one():
    found = ranking([(1, 2)] * 8 + [(3, 3)])
    assert found.critical_difference == pytest.approx(1.959964 / 3)
    assert found.p_friedman == pytest.approx(2 / 2**8)


def test_bars_join_only_the_methods_that_are_not_told_apart():
    found = ranking([(1, 2, 3, 4)] * 10)
    assert 1 < found.critical_difference < 2
    assert found.cliques() == [["a", "b"], ["b", "c"], ["c", "d"]]
    lines = diagrams.critical_differences(found).axes[0].lines
    assert sum(line.get_linewidth() > 2 for line in lines) == 3
    assert ranking([(1, 2, 3, 4)] * 100).cliques() == []
    assert ranking([(1, 1, 1)] * 5).cliques() == [["a", "b", "c"]]


def test_only_problems_with_every_method_are_ranked():
    found = ranking([(1, 2, 3, 0), (1, 2, 3), (9, 1)])
    assert (found.problems, found.ranks) == (2, {"a": 1, "b": 2, "c": 3})


def test_the_table_marks_the_best_and_the_differences_from_the_control():
    base = np.arange(9.0)
    rows = [(base + 20, base, base + 21, base + 40), (1.2341 + base / 1e3, 1.2349, 5e-7, 1234.6)]
    table = Crosstable.of(ranking(rows), "a")
    assert [(c.median, c.spread, c.is_best, c.mark) for c in table.cells["p0"]] == [
        ("24", "4", False, None),
        ("4", "4", True, 1),
        ("25", "4", False, 0),
        ("44", "4", False, -1),
    ]
    assert [c.median for c in table.cells["p1"]] == ["1.24", "1.23", "5.00e-7", "1,235"]
    assert table.tallies == ["control", "1/0/0", "0/1/0", "0/0/1"]
    assert r"p0 & $24$ ($4$) & {\boldmath$4$} ($4$)$^{+}$ &" in table.latex()
    with pytest.raises(derivo.SettingError, match="no method 'z'"):
        Crosstable.of(ranking(rows), "z")


def test_digits_are_added_until_the_medians_differ():
    table = Crosstable.of(ranking([(0.123411, 0.123449), (1, 2)]), None)
    assert [cell.median for cell in table.cells["p0"]] == ["0.12341", "0.12345"]


def test_latex_gets_no_special_character_bare():
    written = latex.text("[a] <b> |c| $&%#_{}~^\\ --")
    assert not re.search(r"[<>|~^]|(?<!\\)[$&%#_]|--|^\[", written)


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (
            {"grid": {"method": ["ge", "cfg-gp"], "problem": ["quartic", "santa-fe"]}},
            {"quartic": ["ge", "cfg-gp"], "santa-fe": ["ge", "cfg-gp"]},
        ),
        (
            {
                "setups": {"Old way": {"method": "ge"}, "New way": {}},
                "problem": "parity",
                "grid": {"problem.bits": [3, 4]},
            },
            {"problem.bits=3": ["Old", "New"], "problem.bits=4": ["Old", "New"]},
        ),
        (
            {
                "setups": {
                    "one": {"problem": "quartic", "method": "ge"},
                    "two": {"problem": "quartic"},
                    "three": {"problem": "santa-fe", "method": "ge", "max_nodes": 99},
                    "four": {"problem": "santa-fe", "max_nodes": 99},
                }
            },
            {"quartic": ["ge", "cfg-gp"], "santa-fe": ["ge", "cfg-gp"]},
        ),
    ],
)
def test_methods_line_up_by_their_names_or_else_by_their_settings(document, expected):
    labels = Experiment.of(**document, **TINY).run(jobs=1).labels
    assert {problem: list(row) for problem, row in labels.items()} == expected


def test_the_command_writes_the_table_against_a_control(tmp_path, cli, monkeypatch):
    monkeypatch.setattr("derivo_plugins.report.writing.MAX_PLOTTED_PROBLEMS", 0)
    setups = {"x -short": {}, "x long": {"generations": 10, "population": 100}}
    grid = {"problem": ["quartic", "santa-fe"]}
    results = Experiment.of(setups=setups, grid=grid, runs=6, **TINY).run(tmp_path, jobs=1)
    assert cli("report", tmp_path, "--control", "-short").exit_code == 0
    rows = list(csv.DictReader((tmp_path / "tables" / "problems.csv").read_text().splitlines()))
    assert [(row["method"], row["against_control"]) for row in rows] == [
        ("'-short", ""),
        ("long", "better"),
    ] * 2
    assert float(rows[3]["median"]) == results.summaries["x long santa-fe"].median
    assert (tmp_path / "figures" / "ranks.svg").exists()
    assert "Did you mean 'long'" in cli("report", tmp_path, "--control", "lnog").output


def test_a_box_spans_the_quartiles_and_leaves_outliers_out():
    runs = summary([1, 2, 3, 4, 5, 6, 7, 8, 40, None])
    axes = diagrams.boxes({"a": runs}).axes[0]
    box, middle, outliers = ({x for x in line.get_xdata() if x > 0} for line in axes.lines)
    assert (box, middle, outliers) == ({1, 3, 7, 8}, {5}, {40})
    assert "without 1 not finite" in axes.get_yticklabels()[0].get_text()
