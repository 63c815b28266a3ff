"""Does a grammar that was learnt on one problem help on a relative that it has not seen?

    python tests/benchmarks/learnt_grammars.py [RUNS]

Each run learns a grammar afresh. Plain CFG-GP then uses it on the relative.
"""

import sys
import time

import numpy as np

import derivo
from derivo.experiments.statistics import success_interval
from derivo_plugins.metagrammar.coevolution import learnt_grammar
from derivo_plugins.pge.representation import probabilities

GRAMMAR = """
<e> ::= (<e> <op> <e>) | <f>(<e>) | <v>
<op> ::= + | - | * | /
<f> ::= sin | cos | exp | log
<v> ::= x | 1.0
"""
FAMILIES = {
    "polynomials": ("x^4 + x^3 + x^2 + x", "x^6 + x^5 + x^4 + x^3 + x^2 + x"),
    "shared part": ("x * sin(x^2) + x", "sin(x^2)^2 + sin(x^2) + x"),
}
BUDGET = {"evaluations": 20_000, "generations": 200, "goal": 1e-5, "threads": 1}
LEARNERS = {
    "meta-grammar": learnt_grammar,
    "bias-learning": lambda run: run.context.grammar,
    "pge": lambda run: run.setup.grammar.with_weights(
        {name: np.maximum(each, 1e-6).tolist() for name, each in probabilities(run).items()}
    ),
}


def finished(formula, seed, grammar=GRAMMAR, **settings):
    problem = {
        "name": "regression",
        "formula": formula,
        "range": [-1, 1],
        "points": 20,
        "metric": "sae",
    }
    run = derivo.Run(derivo.Setup.of(problem, grammar=grammar, **BUDGET, **settings), seed)
    return run, run.finish().solved


def rate(outcomes):
    low, high = success_interval(sum(outcomes), len(outcomes))
    return f"{np.mean(outcomes):.0%} ({low:.0%} to {high:.0%})"


def main(runs):
    for family, (seen, unseen) in FAMILIES.items():
        for name, settings in {"cfg-gp": {}, "reduction": {"transforms": ["reduction"]}}.items():
            rates = (
                rate(
                    [finished(formula, seed + runs * later, **settings)[1] for seed in range(runs)]
                )
                for later, formula in enumerate((seen, unseen))
            )
            print(family, name, *rates, sep=" | ", flush=True)
        for method, grammar_of in LEARNERS.items():
            outcomes, started = [], time.process_time()
            for seed in range(runs):
                run, solved = finished(seen, seed, method=method)
                outcomes.append((solved, finished(unseen, seed + runs, grammar_of(run))[1]))
            seconds = f"{time.process_time() - started:.1f} s"
            print(
                family,
                method,
                *map(rate, zip(*outcomes, strict=True)),
                seconds,
                sep=" | ",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 60)
