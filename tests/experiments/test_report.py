"""The page, its files, and the numbers behind its curves."""

import base64
import math
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import derivo
from derivo import Experiment
from derivo_plugins.ant import Ant, SantaFe
from derivo_plugins.report import diagrams, figures
from derivo_plugins.report.curves import Curves
from derivo_plugins.report.pictures import picture
from derivo_plugins.report.rendering import MissingFont, embedded, rendered

MARKUP = r"<script>alert(1)</script> $\x & 50%_"
KOZA = (
    "if (food_ahead()) { move(); } else { left(); if (food_ahead()) { move(); } else { right(); } "
    "right(); left(); right(); if (food_ahead()) { move(); } else { left(); } move(); }"
)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, data):
        self.text.append(data.strip())


def curves_of(results):
    (summary,) = results.summaries.values()
    return Curves(summary, results.history)


@pytest.mark.slow
def test_the_report_is_self_contained_and_keeps_text_as_text(tmp_path, cli):
    setups = {MARKUP: {"method": "ge"}, "[b]": {}}
    small = {"population": 20, "generations": 4, "runs": 3, "seed": 1}
    results = Experiment.of("santa-fe", title=MARKUP, setups=setups, **small).run(tmp_path, jobs=1)
    assert cli(
        "report", tmp_path, "--figures", "pdf", "--tables", "csv", "--tables", "latex"
    ).stdout
    page = Page(tmp_path / "report.html")
    assert "script" not in page.tags
    assert {MARKUP, results.summaries["[b]"].best.phenotype} <= set(page.text)
    assert [link[:19] for link in page.links] == ["data:image/svg+xml;"] * (15 + 2)
    assert [f.read_bytes()[:4] for f in (tmp_path / "figures").iterdir()] == [b"%PDF"] * (15 + 2)
    table = pd.read_csv(tmp_path / "tables" / "summary.csv", index_col="setup")
    medians = results.runs.groupby("setup", observed=True).fitness.median()
    assert table["median"].to_dict() == medians.to_dict()
    latex = (tmp_path / "tables" / "summary.tex").read_text()
    assert r"\textless{}script\textgreater{}" in latex
    assert r"\$\textbackslash{}x \&" in latex
    assert "\n{[}b]" in latex


def test_runs_that_have_ended_stay_in_the_curves():
    results = Experiment.of("quartic", population=60, generations=15, runs=9, seed=1).run(jobs=1)
    assert results.runs.generations.nunique() > 2
    runs = [rows for _, rows in results.history.groupby("run")]
    curves = curves_of(results)

    def median_best(column, limit):
        return np.median([max(1e-5, r[r[column] <= limit].best_fitness.min()) for r in runs])

    for column, curve in (
        ("generation", curves.best_by_generation()),
        ("evaluations", curves.best_by_evaluations()),
    ):
        x, y = curve.x[::7], curve.y[::7]
        assert y.tolist() == pytest.approx([median_best(column, limit) for limit in x])
    last_heights = [rows.mean_height.iloc[-1] for rows in runs]
    assert curves.mean("mean_height").y[-1] == pytest.approx(np.mean(last_heights))
    assert curves.success().y[-1] == pytest.approx(100 * results.runs.solved.mean())
    spent = curves.success_by_evaluations()
    needed = results.runs.evaluations[results.runs.solved].to_numpy()
    shares = [100 * (needed <= x).sum() / len(results.runs) for x in spent.x]
    assert spent.y.tolist() == pytest.approx(shares)


@pytest.mark.parametrize(
    "fitness", [lambda n: math.nan, lambda n: 0, lambda n: (-1e10) ** min(n, 30) * 1e8]
)
def test_extreme_fitness_can_be_plotted(fitness):
    options = {"grammar": "<s> ::= a | a<s>", "population": 10, "generations": 3, "runs": 2}
    results = Experiment.of(lambda text: fitness(len(text) ** 2), seed=1, **options).run(jobs=1)
    plotter = figures.Plotter({"a": curves_of(results)})
    for panel in figures.FITNESS[1:4]:
        assert b"<svg" in rendered(plotter.plot(panel), "svg")
    assert b"<svg" in rendered(diagrams.boxes(results.summaries), "svg")


@matplotlib.rc_context(figures.STYLE)
def test_a_panel_owes_nothing_to_those_drawn_before_it():
    pytest.importorskip("matplotlib", "3.11")  # older ones vary their ids, and a margin by 3 points
    results = Experiment.of("quartic", population=60, generations=15, runs=3, seed=1).run(jobs=1)
    setups = {"a": curves_of(results)}
    used = figures.Plotter(setups)
    for panel in (figures.SUCCESS, *figures.FITNESS[1:3], figures.TREES[0]):
        again, fresh = (
            rendered(each.plot(panel), "svg") for each in (used, figures.Plotter(setups))
        )
        assert again == fresh


def test_a_file_has_its_legend_below_the_plot_where_the_page_cuts_it_off():
    results = Experiment.of("quartic", population=10, generations=2, seed=1).run(jobs=1)
    figure = figures.Plotter({"legend": curves_of(results)}).plot(figures.SUCCESS)
    svg = rendered(figure, "svg")
    whole, cut = (
        ElementTree.fromstring(each)
        for each in (svg, base64.b64decode(embedded(svg, figure).partition(",")[2]))
    )
    (legend,) = (each for each in whole.iter() if each.text == "legend")
    heights = [float(each.get("viewBox").split()[3]) for each in (cut, whole)]
    assert heights[0] < float(legend.get("y")) < heights[1]


def labelled(text):
    figure = Figure()
    figure.text(0, 0, text)
    return figure


def test_a_character_that_the_font_lacks_is_drawn_by_another_or_left_to_the_viewer():
    bundled = "\N{MATHEMATICAL SCRIPT CAPITAL A}"  # not in the default font
    assert b"LastResort" not in rendered(labelled(bundled), "pdf")
    assert b"LastResort" not in rendered(labelled("遗传编程"), "svg")
    in_no_font = "a\U0003134a\U000e0fff"
    assert f">{in_no_font}</text>".encode() in rendered(labelled(in_no_font), "svg")
    with pytest.warns(MissingFont, match="use the svg") as caught:
        rendered(labelled(in_no_font), "pdf")
    assert len(caught) == 1


def test_no_picture_is_drawn_from_changed_data(tmp_path):
    (trail := tmp_path / "trail.txt").write_text(".##\n...")
    Experiment.of({"name": "ant", "trail": trail}, population=10).run(tmp_path / "out")
    results = derivo.load_results(tmp_path / "out")
    assert picture(results, "cfg-gp", "move();").axes
    trail.write_text(".#.\n...")
    with pytest.raises(derivo.DataError, match="has changed"):
        picture(results, "cfg-gp", "move();")


def test_the_ants_picture_shows_what_its_fitness_counts(rng):
    problem = SantaFe()
    objective = problem.prepare(problem.default_grammar(), rng)
    programs = [KOZA, *problem.default_grammar().sample(8, seed=1)]
    for program, left in zip(
        programs, objective.evaluate(derivo.Phenotypes(programs), 0), strict=True
    ):
        problem.draw(program, figure := Figure())
        assert (
            f"{89 - left:.0f} pieces eaten (green), {left:.0f} left" in figure.axes[0].get_xlabel()
        )


def test_the_ants_path_is_its_moves(tmp_path):
    (tmp_path / "trail.txt").write_text("....\n....\n...#\n....")
    Ant(trail=tmp_path / "trail.txt", steps=5).draw(
        "move(); right(); move(); left();", f := Figure()
    )
    corners = f.axes[0].lines[0].get_xydata().reshape(-1, 3, 2)[:, :2].tolist()
    assert corners == [[[0, 0], [1, 0]], [[1, 0], [1, 1]], [[1, 1], [2, 1]]]
