"""Gives every setting of every component absurd values, and prints those that end in a traceback.

Run it under a memory cap, as test_limits.py does.
"""

import math
import warnings
from contextlib import suppress

import attrs

import derivo
from derivo.registry import registry

VALUES = [2**31, 2**63, 10**400, -1, 1e308, 1e-320, math.inf, math.nan, "", [], [2**63], {"a": 1}]
BUDGETS = ("generations", "individuals", "seconds")
HOSTS = ("cfg-gp", "ge", "dsge", "logenpro", "bias-learning")
NEEDS = {"seeded": {"programs": "x"}, "regression": {"formula": "x"}}
KINDS = (
    "method algorithm problem representation initialiser operator selection replacement transform"
)


def run(**settings):
    defaults = {"problem": "quartic", "population": 6, "generations": 2, "stop_when_solved": False}
    derivo.evolve(**defaults | settings, seed=1)


def cases():
    """The settings of each run. A component is tried under the first method that takes it."""
    for field in attrs.fields_dict(derivo.Setup).keys() - BUDGETS:
        yield from ({field: value} for value in VALUES)
    for kind in KINDS.split():
        key = kind + "s" * (kind in ("operator", "transform"))
        for name in registry().entries(kind):
            spec = {"name": name, **NEEDS.get(name, {})}
            for host in HOSTS:
                with suppress(derivo.DerivoError):
                    run(**{"method": host, key: spec})
                    break
            else:
                continue  # it needs a file or a function
            for field in attrs.fields_dict(registry().find(kind, name).load()):
                yield from ({"method": host, key: spec | {field: value}} for value in VALUES)


if __name__ == "__main__":
    warnings.simplefilter("error")
    every = list(cases())
    for settings in every:
        try:
            run(**settings)
        except (derivo.DerivoError, MemoryError):
            pass
        except Exception as error:
            print(f"{settings!s:.150}: {error!r:.150}", flush=True)
    print(len(every))
