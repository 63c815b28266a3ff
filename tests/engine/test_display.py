from xml.etree import ElementTree

import derivo


def test_a_notebook_shows_the_curve_the_program_and_its_tree_as_text():
    grammar = '<s> ::= "<script>"<s> | "&"<0..9>'
    result = derivo.evolve(lambda text: abs(len(text) - 18), grammar=grammar, generations=5, seed=1)
    page = ElementTree.fromstring(f"<p>{result._repr_html_().replace(' open>', '>')}</p>")
    assert page.find("pre").text == result.best.phenotype
    assert len(page.find("svg/polyline").get("points").split()) == 5
    labels = [page.find("details/" * depth + "summary/code").text for depth in range(1, 4)]
    assert labels == [*["<s> ::= <script><s>"] * 2, "<s> ::= &<0..9>"]
    assert page.find("details/" * 3 + "div/code").text == result.best.phenotype[-1]
    shown = ElementTree.fromstring(result.best.grammar._repr_html_())
    assert shown.text == result.best.grammar.to_text()
