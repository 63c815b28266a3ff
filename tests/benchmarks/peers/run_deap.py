"""DEAP tree GP (no grammar). The tree is printed, then scored as for the other peers."""

import operator
import random

import workloads as w
from deap import algorithms, base, creator, gp, tools

run = w.Run("deap", ["tree"])
random.seed(run.seed)
templates, leaves = w.PRIMITIVES[run.name]
pset = gp.PrimitiveSet("main", 0)
for i, template in enumerate(templates):
    pset.addPrimitive(None, template.count("{"), name=f"p{i}")
    pset.mapping[f"p{i}"].seq = template
for leaf in leaves:
    pset.addTerminal(None, name=leaf)

creator.create("Cost", base.Fitness, weights=(-1.0,))
creator.create("Tree", gp.PrimitiveTree, fitness=creator.Cost)
box = base.Toolbox()
box.register("mate", gp.cxOnePoint)
box.register("mutate", gp.mutUniform, expr=lambda pset, type_: gp.genGrow(pset, 0, 2), pset=pset)
for name in ("mate", "mutate"):
    box.decorate(name, gp.staticLimit(operator.attrgetter("height"), w.MAX_DEPTH))


def evolve():
    # Height 4 matches derivation depth 6: leaves take two more levels in the grammars.
    population = [
        creator.Tree(gp.genHalfAndHalf(pset, 1, w.INIT_DEPTH - 2)) for _ in range(run.population)
    ]
    for generation in range(run.generations):
        if generation:
            parents = tools.selTournament(population, run.population - w.ELITE, w.TOURNAMENT)
            population = tools.selBest(population, w.ELITE) + algorithms.varAnd(
                parents, box, w.CROSSOVER, w.SUBTREE_MUTATION
            )
        for tree in population:
            if not tree.fitness.valid:
                tree.fitness.values = (run.fitness(str(tree)),)


run.measure(evolve)
