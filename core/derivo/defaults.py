"""The only place where the core names plugins."""

DEFAULTS = {
    "method": "cfg-gp",
    "algorithm": "evolution",
    "representation": "cfg-gp",
    "initialiser": "ramped-half-and-half",
    "selection": "tournament",
    "replacement": "generational",
    "notation": "bnf",
    "executor": "processes",
}
"""For what neither the user nor the method gives."""

FUNCTION = "function"
"""The problem or metric that a plain function stands for, and its setting that holds it."""
