"""`fit_table` against Operon with its constant tuning on, at equal CPU time on one thread.

    python tests/benchmarks/fit_against_operon.py [untouched|seen|development [SEEDS]]

It needs pyoperon, scikit-learn and statsmodels. Operon runs first, for two seconds, and derivo gets
the CPU time that Operon took. Operon's settings were the best of eleven on development tables.
"""

import sys
import time

import fit_tables
import numpy as np
from pyoperon.sklearn import SymbolicRegressor
from sklearn.metrics import r2_score

from derivo_plugins.fit import fit_table

SECONDS = 2
FINISHING_SECONDS = 0.12  # derivo's search stops this early, to tune and round its formulas
TIE = 0.01  # of the unexplained variance
ROUNDING = 1e-6  # of R², since Operon computes in float32


def r2(target, predicted):
    return r2_score(target, predicted) if np.isfinite(predicted).all() else -np.inf


def operon(inputs, target, test_inputs, test_target, seed):
    """The test R² and size of its model, its CPU time, and the best test R² on its front.

    The model is chosen by BIC, with the noise taken from the front's least training error. That
    does much better than Operon's own choice, which assumes a noise of 1.
    """
    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,square,sqrt,log,exp,tanh,sin,constant,variable",
        objectives=["mse", "length"],
        optimizer_iterations=10,
        population_size=150,
        initialization_max_length=20,
        generations=10**6,
        max_evaluations=10**9,
        max_time=SECONDS,
        n_threads=1,
        random_state=seed,
    )
    started = time.process_time()
    model.fit(np.asfortranarray(inputs), target)
    seconds = time.process_time() - started
    least = min(each["mean_squared_error"] for each in model.pareto_front_)
    rows, noise = len(target), max(least, 1e-12 * target.var())

    def information(each):
        return rows * each["mean_squared_error"] / noise + each["length"] * np.log(rows)

    def score(each):
        return r2(test_target, model.evaluate_model(each["tree"], np.asfortranarray(test_inputs)))

    chosen = min(model.pareto_front_, key=information)
    return score(chosen), chosen["complexity"], seconds, max(map(score, model.pareto_front_))


def derivo(inputs, target, test_inputs, test_target, seed, seconds):
    """The test R² and size of the recommended model, and the CPU time of the whole fit."""

    def stop(run):
        if time.process_time() > started + seconds - FINISHING_SECONDS:
            run.stop()

    started = time.process_time()
    table, name = np.column_stack((inputs, target)), f"x{inputs.shape[1]}"
    settings = {"test_share": 0, "generations": 10**9, "threads": 1, "callbacks": [stop]}
    model = fit_table(table, name, seed=seed, **settings).model
    spent = time.process_time() - started
    return r2(test_target, model.predict(test_inputs)), model.size, spent


def tally(ours, theirs):
    ahead = np.sum(1 - ours < (1 - theirs) * (1 - TIE) - ROUNDING)
    behind = np.sum(1 - theirs < (1 - ours) * (1 - TIE) - ROUNDING)
    return f"ahead on {ahead}, level on {len(ours) - ahead - behind}, behind on {behind}"


def main(group="untouched", seeds=3):
    runs = {}
    for seed in range(1, int(seeds) + 1):
        for name, table in getattr(fit_tables, group)(np.random.default_rng(seed)):
            theirs = operon(*table, seed)
            runs.setdefault(name, []).append((*derivo(*table, seed, theirs[2]), *theirs))
            print(seed, name, *np.round(runs[name][-1], 4), file=sys.stderr, flush=True)
    medians = np.median(list(runs.values()), axis=1)
    row = "| {} | {:.4f} | {:.0f} | {:.2f} | {:.4f} | {:.0f} | {:.2f} | {:.4f} |"
    print("| Table | derivo R² | size | CPU s | Operon R² | size | CPU s | Operon, best of front |")
    for name, figures in zip([*runs, "median"], [*medians, np.median(medians, 0)], strict=True):
        print(row.format(name, *figures))
    laws = np.isin(list(runs), list(fit_tables.UNTOUCHED_LAWS))
    for kind, some in {"Laws": medians[laws], "Other tables": medians[~laws]}.items():
        print(f"{kind}: against Operon's model, derivo is {tally(some[:, 0], some[:, 3])};")
        print(f"  against the best of its front, {tally(some[:, 0], some[:, 6])}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
