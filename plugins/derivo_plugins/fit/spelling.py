"""A formula as text in which any subtree can be replaced by other text."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from derivo_plugins.regression import Formula, FormulaNode


class Subtree(NamedTuple):
    """A subtree's text, with what stands before and after it in the whole formula."""

    before: str
    text: str
    after: str
    op: str
    operands: Sequence[str]


def spelt(formula: Formula) -> str:
    """With brackets around every operation, and with the columns as x[0], x[1], ..."""
    return formula.fold(_joined)


def parts(formula: Formula) -> list[Subtree]:
    """Each subtree but the numbers, in postfix order."""

    def visit(node: FormulaNode, operands: list[list[Subtree]]) -> list[Subtree]:
        texts = [each[-1].text for each in operands]
        whole, found, start = _joined(node, texts), [], 0
        for text, inner, lead in zip(texts, operands, _around(node) if texts else (), strict=False):
            start += len(lead)
            before, after = whole[:start], whole[start + len(text) :]
            found += [Subtree(before + p.before, p.text, p.after + after, *p[3:]) for p in inner]
            start += len(text)
        return [*found, Subtree("", whole, "", node.op, texts)]

    return [part for part in formula.fold(visit) if part.op != "number"]


def _joined(node: FormulaNode, operands: list[str]) -> str:
    if not operands:
        return f"x[{node.value}]" if node.op == "input" else f"({node.value!r})"
    return _pattern(node).format(*operands)


def _around(node: FormulaNode) -> list[str]:
    return _pattern(node).split("{}")


@cache
def _pattern(node: FormulaNode) -> str:
    if node.op == "square":  # the compiler would take a**2 for a power, which is slower
        return "np.square({})"
    return f"({Formula((*[FormulaNode('input')] * node.arity, node)).text(['{}'])})"
