"""Finds a grammar's faults, all at once, and measures a sound one."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from derivo import Grammar, GrammarError, Limits, SettingError
from derivo.grammar import Production, Reading, Rule, analysis, read_grammar
from derivo_plugins.ge import MAX_LENGTH, GrammaticalEvolution, codon_biases, default_codon_bits
from derivo_plugins.toolkit import measures
from derivo_plugins.toolkit.report import FaultyRule, GrammarReport, Measures, Recursion, RuleFacts

GENOMES = 10_000
CODON_BUDGET = 20_000_000  # fewer genomes are tried where they are long or wrap often


def check(
    grammar: object, *, length: int = 200, max_height: int | None = None, **settings: Any
) -> GrammarReport:
    """Check a grammar in any form that `grammar=` takes, even one that would be refused.

    Random genomes of that length are mapped under the settings of `ge`.
    """
    if not 1 <= length <= MAX_LENGTH:
        raise SettingError(f"length is {length}, but must be from 1 to {MAX_LENGTH:,}.")
    method = GrammaticalEvolution(**{"max_length": length, **settings})
    reading = grammar if isinstance(grammar, Reading) else read_grammar(grammar)
    try:
        sound = Grammar(*reading)
    except GrammarError:
        if not reading.rules or (report := _faults(reading)).ok:
            raise
        return report
    whole = len(sound.rules) == len(sound.declared)  # only an unreachable rule can still be faulty
    report = GrammarReport(reading.source, [], [], []) if whole else _faults(reading)
    return attrs.evolve(report, measures=_measure(sound, method, length, max_height))


def _faults(reading: Reading) -> GrammarReport:
    rules = {rule.name: rule for rule in reading.rules}
    reached = analysis.reachable(rules, reading.rules[0].name)
    undefined: dict[str, FaultyRule] = {}
    for rule in sorted(rules.values(), key=lambda rule: rule.name not in reached):
        for symbol in rule.nonterminals():
            if symbol.name not in rules:
                finding = FaultyRule(symbol.name, symbol.line, rule.name in reached)
                undefined.setdefault(symbol.name, finding)
    # An undefined symbol is one fault, so take it to end rather than blame its users too.
    ending = analysis.min_heights(
        rules | {name: Rule(name, [Production([])]) for name in undefined}
    )
    endless = [
        FaultyRule(n, rule.line, n in reached) for n, rule in rules.items() if n not in ending
    ]
    unreachable = [FaultyRule(n, rule.line, False) for n, rule in rules.items() if n not in reached]
    return GrammarReport(reading.source, list(undefined.values()), endless, unreachable)


def _measure(
    grammar: Grammar, method: GrammaticalEvolution, length: int, max_height: int | None
) -> Measures:
    grammar.require_height(max_height)
    bits = method.codon_bits or default_codon_bits(grammar)
    biases: Mapping[str, float] = codon_biases(grammar, bits)
    recursions = [Recursion(*each) for each in measures.recursions(grammar)]
    recursive = {name for each in recursions for name in each.rules}
    genomes, invalid = min(GENOMES, max(20, CODON_BUDGET // length // (method.wraps + 1))), None
    if np.inf not in biases.values():
        mapper = method.mapper_for(grammar, Limits(max_height))
        random = mapper.random_genomes(genomes, length, length, np.random.default_rng(0))
        invalid = float(np.mean(~mapper.map(random).valid))
    return Measures(
        rules=[
            RuleFacts(n, rule.line, len(rule.productions), grammar.min_heights[n], n in recursive)
            for n, rule in grammar.rules.items()
        ],
        min_height=grammar.min_height,
        derivations=measures.derivations_by_height(grammar),
        recursions=recursions,
        codon_bits=bits,
        bias={name: None if bias == np.inf else bias for name, bias in biases.items() if bias},
        genome_length=length,
        genomes=genomes,
        invalid=invalid,
    )
