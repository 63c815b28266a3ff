"""The neighbours of a tuned formula, which differ from it in one place.

An edit leaves most terms of the outermost sum as they are. In a neighbour's text, each of those is
a blank input that holds the term's values, so only the edited term has to be computed and tuned.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np

from derivo import Phenotypes
from derivo.native import Floats, Rng
from derivo_plugins.expressions import Language, Programs
from derivo_plugins.fit.algebra import WeightedSum
from derivo_plugins.fit.judging import FormulaJudge
from derivo_plugins.fit.spelling import Subtree, parts
from derivo_plugins.regression import penalties

_ROWS_FOR_SCALE = 256
_GROUP_SHARE = 0.08  # of the edits, for each group of terms

Terms = tuple[int, ...]
"""Terms of the parent, by their numbers."""


class Site(NamedTuple):
    """A place for edits, within the terms that its neighbours replace."""

    terms: Terms
    weight: float
    part: Subtree


class Neighbourhood:
    """Making one fills the judge's blank inputs, from number `first_blank` on."""

    def __init__(
        self, parent: WeightedSum, judge: FormulaJudge, language: Language, first_blank: int
    ) -> None:
        self._parent, self._judge, self._language = parent, judge, language
        self._first_blank = first_blank
        self._sites = [
            Site((number,), weight, part)
            for number, (weight, term) in enumerate(parent.terms)
            for part in parts(term)
        ]
        self.terms = [site.part.text for site in self._sites if not site.part.before]
        programs = self._compiled(self.terms)
        judge.cases.columns[first_blank : first_blank + len(programs)] = judge.cases.outputs(
            programs
        )
        self._extra_sizes = programs.sizes - 1
        weighted = self._compiled([f"0.0 + 1.0*{text}" for text in ("x[0]", *self.terms)])
        plain, *own = penalties(weighted, judge.prices)
        self._extra_penalties = np.array(own) - plain
        self._others = cache(self._text_without)
        self._found: dict[str, Terms] = {}

    def _compiled(self, texts: Sequence[str]) -> Programs:
        return self._language.compile(Phenotypes(texts))

    def _text_without(self, replaced: Terms) -> str:
        return repr(self._parent.constant) + "".join(
            f" + {weight!r}*x[{self._first_blank + number}]"
            for number, (weight, _) in enumerate(self._parent.terms)
            if number not in replaced
        )

    def _replace(self, site: Site, text: str) -> None:
        edited = f"{site.weight!r}*({site.part.before}({text}){site.part.after})"
        self._found[f"{self._others(site.terms)} + {edited}"] = site.terms

    def add_term(self, text: str) -> None:
        self._found[f"{self._others(())} + {text}"] = ()

    def add_simpler(self) -> None:
        """Without each term, with each operation cut down to an operand, with round exponents."""
        for site in self._sites:
            if not site.part.before:
                self._found[self._others(site.terms)] = site.terms
            for text in (*site.part.operands, *self._round_powers(site.part)):
                self._replace(site, text)

    def _round_powers(self, part: Subtree) -> Iterator[str]:
        if part.op == "power":
            base, exponent = part.operands
            with suppress(ValueError):  # the exponent is not a number
                value = float(exponent.strip("()"))
                yield f"{base}**{value:.0f}"
                if "sqrt" in self._judge.options.functions:
                    yield f"np.sqrt({base})**{2 * value:.0f}"

    def add_edits(self, edits: Sequence[str], rng: Rng) -> None:
        """Apply each phenotype of the grammar of edits at a random site."""
        sites = self._sites + self._groups(rng)
        odds = np.array([1.0 if site.part.before else 2.0 for site in sites])
        odds[len(self._sites) :] = _GROUP_SHARE * odds.sum()
        values = self._judge.cases.outputs(self._compiled([site.part.text for site in sites]))
        with np.errstate(all="ignore"):
            values = values[:, :_ROWS_FOR_SCALE]
            means, spreads = np.nan_to_num([values.mean(1), values.std(1)], posinf=0, neginf=0)
        spreads[spreads < 1e-150] = 1
        fields = [
            {
                "it": site.part.text,
                "operand": next(iter(site.part.operands), site.part.text),
                "mean": f"({mean:.6g})",
                "spread": f"{spread:.3g}",
                "slope": f"{1 / spread:.3g}",
            }
            for site, mean, spread in zip(sites, means.tolist(), spreads.tolist(), strict=True)
        ]
        places = rng.choice(len(sites), len(edits), p=odds / odds.sum()).tolist()
        for edit, place in zip(edits, places, strict=True):
            text = edit.format_map(fields[place])
            if text.startswith("+"):
                self.add_term(text[1:])
            else:
                self._replace(sites[place], text)

    def _groups(self, rng: Rng) -> list[Site]:
        """Sums of terms to be edited as one: all of them, the plain columns, and some pair."""
        count, plain = len(self.terms), np.flatnonzero(self._extra_sizes == 0)
        groups = {tuple(range(count)), (*plain.tolist(),), (*rng.permutation(count)[:2].tolist(),)}
        sites = []
        for group in sorted(group for group in groups if len(group) > 1):
            text = " + ".join(f"{self._parent.terms[i][0]!r}*{self.terms[i]}" for i in group)
            sites.append(Site(group, 1.0, Subtree("", f"({text})", "", "add", ())))
        return sites

    @property
    def phenotypes(self) -> Phenotypes:
        return Phenotypes(self._found)

    @property
    def extras(self) -> Floats:
        """For each phenotype, the penalty and the size that its blank inputs hide."""
        each = np.column_stack((self._extra_penalties, self._extra_sizes))
        hidden = {gone: np.delete(each, gone, 0).sum(0) for gone in set(self._found.values())}
        return np.array([hidden[gone] for gone in self._found.values()])
