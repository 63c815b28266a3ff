"""Generated facts and examples, labelled by plain Python."""

import itertools
import random

KRK_FACTS = "".join(f"near({a}, {b}).\n" for a in range(8) for b in range(8) if abs(a - b) <= 1)
KRK_GRAMMAR = """
:- learn(illegal(A, B, C, D, E, F), body(at(A, B), at(C, D), at(E, F))).
body(K, R, E) --> pair(K, R) | pair(K, E) | pair(R, E).
pair(at(A, B), at(C, D)) --> test(A, C), test(B, D).
test(X, Y) --> [] | [X = Y] | [near(X, Y)].
"""
FAMILY_GRAMMAR = """
:- learn(uncle(X, Y), body(X, Y)).
body(X, Y) --> sex(X), path(X, Y).
sex(X) --> [] | [male(X)] | [female(X)].
path(X, Y) --> step(X, Y) | step(X, Z), path(Z, Y).
step(X, Y) --> [parent(X, Y)] | [parent(Y, X)] | [parent(P, X), parent(P, Y), X \\= Y].
"""


def family(people, seed=0):
    """Parents by child. Each has two among the forty who were born before."""
    rng = random.Random(seed)
    return {
        child: [rng.choice(range(max(child - 40, 0) // 2 * 2 + sex, child, 2)) for sex in (0, 1)]
        for child in range(10, people)
    }


def family_facts(parents):
    lines = [f"parent(p{parent}, p{child})." for child in parents for parent in parents[child]]
    lines += [f"{'female' if each % 2 else 'male'}(p{each})." for each in range(max(parents) + 1)]
    return "\n".join(lines) + "\n"


def relations(parents):
    children = {}
    for child, both in parents.items():
        for parent in both:
            children.setdefault(parent, []).append(child)
    parent = {(p, c) for c in parents for p in parents[c]}
    grandparent = {(g, c) for p, c in parent for g in parents.get(p, ())}
    sibling = {pair for each in children.values() for pair in itertools.permutations(each, 2)}
    elder = {(u, c) for u, p in sibling for c in children.get(p, ())}
    uncle = {(u, c) for u, c in elder if u % 2 == 0}
    return {
        "parent": parent,
        "grandparent": grandparent,
        "sibling": sibling,
        "uncle": uncle,
        "elder": elder,
    }


def family_examples(parents, name, count, seed=0):
    """Half are positive. Of the others, half are relatives of another kind."""
    rng, known = random.Random(seed), relations(parents)
    true, people = known[name], range(max(parents) + 1)
    positives, others = sorted(true), sorted(set().union(*known.values()) - true)
    pairs = [rng.choice(positives) for _ in range(count // 2)]
    pairs += [rng.choice(others) for _ in range(count // 4)]
    pairs += [tuple(rng.sample(people, 2)) for _ in range(count - len(pairs))]
    return [(f"{name}(p{a}, p{b})", (a, b) in true) for a, b in pairs]


def is_illegal(king, rook, enemy):
    """With White to move: two pieces share a square, the kings touch, or Black is in check."""
    if len({king, rook, enemy}) < 3 or all(
        abs(a - b) <= 1 for a, b in zip(king, enemy, strict=True)
    ):
        return True
    for line, along in ((0, 1), (1, 0)):
        low, high = sorted((rook[along], enemy[along]))
        if rook[line] == enemy[line]:
            return not (king[line] == rook[line] and low < king[along] < high)
    return False


def krk_examples(count, seed=0):
    rng = random.Random(seed)
    boards = [[(rng.randrange(8), rng.randrange(8)) for _ in range(3)] for _ in range(count)]
    return [(f"illegal{(*k, *r, *e)}", is_illegal(k, r, e)) for k, r, e in boards]


def mislabelled(examples, share, seed=0):
    rng = random.Random(seed)
    return [(goal, positive != (rng.random() < share)) for goal, positive in examples]


def problem_in(folder, facts, examples, test=None, **settings):
    """Writes the files, and gives the problem."""
    problem = {"name": "ilp", **settings}
    for name, content in (("facts", facts), ("examples", examples), ("test", test)):
        if isinstance(content, list):
            content = "".join(f"{'pos' if true else 'neg'}({goal}).\n" for goal, true in content)
        if content is not None:
            problem[name] = folder / f"{name}.pl"
            problem[name].write_text(content, encoding="utf-8")
    return problem
