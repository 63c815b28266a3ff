"""GRAPE: GE, sensible initialisation, variable one-point crossover."""

import random
import tempfile

import grape
import workloads as w
from deap import base, creator, tools

run = w.Run("grape", ["ge"])
random.seed(run.seed)
with tempfile.NamedTemporaryFile("w") as file:  # grammars load only from a path
    file.write(run.grammar)
    file.flush()
    grammar = grape.Grammar(file.name)
creator.create("Cost", base.Fitness, weights=(-1.0,))
creator.create("Genome", grape.Individual, fitness=creator.Cost)
box = base.Toolbox()
box.register("evaluate", lambda ind, _: (w.WORST if ind.invalid else run.fitness(ind.phenotype),))
box.register("select", tools.selTournament, tournsize=w.TOURNAMENT)
box.register("mate", grape.crossover_onepoint)
box.register("mutate", grape.mutation_int_flip_per_codon)


def evolve():
    population = grape.sensible_initialisation(
        creator.Genome, run.population, grammar, 4, w.INIT_DEPTH, 255, "lazy", "list"
    )
    grape.ge_eaSimpleWithElitism(
        population,
        box,
        w.CROSSOVER,
        w.CODON_MUTATION,
        run.generations - 1,
        w.ELITE,
        grammar,
        255,
        w.MAX_DEPTH,
        codon_consumption="lazy",
        report_items=[],
        halloffame=tools.HallOfFame(w.ELITE),
        verbose=False,
    )


run.measure(evolve)
