"""Operon (W1 and W4): tree GP, one thread, no local search, its own C++ evaluator.
It scales every prediction linearly and weights every variable, so `best` is not comparable."""

import statistics
import time

import pyoperon as op
import workloads as w
from pyoperon.sklearn import SymbolicRegressor

startup = round(time.process_time(), 2)
run = w.Run("operon", ["tree"])
X, y, symbols = {
    "W1": (w.X1[:, None], w.Y1, "add,sub,mul,constant,variable"),
    "W4": (w.X4.T, w.Y4, "add,sub,mul,div,sin,cos,exp,log,variable"),
}[run.name]


def model(generations):
    return SymbolicRegressor(
        allowed_symbols=symbols,
        population_size=run.population,
        generations=generations,
        objectives=["mse"],
        optimizer_iterations=0,
        n_threads=1,
        tournament_size=w.TOURNAMENT,
        crossover_probability=w.CROSSOVER,
        mutation_probability=w.SUBTREE_MUTATION,
        max_depth=w.MAX_DEPTH,
        max_length=50,
        initialization_max_length=30,
        max_evaluations=10**9,
        random_state=run.seed,
    )


def offspring(fitted):
    return [i.Genotype for i in fitted.individuals_[run.population :]]


# Untimed: replay shorter runs with the same seed to learn the mean length of what is evaluated.
step = max(1, run.generations // 10)
length = statistics.mean(
    tree.Length for g in range(1, run.generations, step) for tree in offspring(model(g).fit(X, y))
)
regressor = model(run.generations - 1)


def evolve():
    start = time.process_time()
    regressor.fit(X, y)
    cpu, calls = time.process_time() - start, regressor.stats_["residual_evaluations"]
    run.calls, run.best = calls, regressor.pareto_front_[0]["mean_squared_error"] * len(y)
    run.extra = {
        "mean_nodes": round(length, 1),
        "node_rows_per_s": round(calls * length * len(y) / cpu),
        "precision": op.Version().splitlines()[1].split()[0],
        "startup_cpu_s": startup,
    }


run.measure(evolve)
