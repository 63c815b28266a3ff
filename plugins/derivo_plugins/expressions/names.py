"""The function names of this field's grammars: NumPy's, PonyGE2's, GRAPE's, SGE's, Koza's."""

from derivo_plugins.expressions.syntaxes import BIT_OR
from derivo_plugins.expressions.vocabulary import OUTPUT, Meaning, operation


def _named(spellings: dict[str, str]) -> dict[str, Meaning]:
    return {name: operation(op) for op, names in spellings.items() for name in names.split()}


_LOGIC = {
    "and": "and_ AND np.logical_and",
    "or": "or_ OR np.logical_or",
    "xor": "xor xor_ XOR np.logical_xor",
    "nand": "nand nand_ NAND",
    "nor": "nor nor_ NOR",
    "not": "not_ NOT np.logical_not",
    "if": "if_ IF np.where",
}
_STANDARD = ("sqrt", "tan", "tanh", "exp", "log", "log2", "log10")
_ARITHMETIC = {
    **{op: f"{op} np.{op} math.{op}" for op in _STANDARD},
    **{op: op for op in ("aq", "psqrt", "plog", "rlog", "zlog", "pinv", "ppow", "sigmoid")},
    "sin": "sin psin np.sin math.sin",
    "cos": "cos pcos np.cos math.cos",
    "modulo": "np.mod",
    "add": "add np.add",
    "subtract": "sub np.subtract",
    "multiply": "mul mult np.multiply",
    "divide": "np.divide",
    "pdiv": "pdiv",
    "negate": "neg np.negative",
    "abs": "abs np.abs math.abs",
    "min": "min min_ minimum np.minimum math.min",
    "max": "max max_ maximum np.maximum math.max",
    "square": "square np.square",
    "power": "pow np.power",
    "less": "less_than",
    "greater": "greater_than",
    "equal": "equal_to",
    "unequal": "not_equal_to",
    "less_equal": "less_than_or_equal",
    "greater_equal": "greater_than_or_equal",
}
_SGE = {"pdiv": "protdiv", "zlog": "_log_", "pinv": "_inv_", "psqrt": "_sqrt_", "exp": "_exp_"}
_SGE_NAMES = {
    **_named({**_SGE, "sigmoid": "_sig_"}),
    "|_div_|": Meaning("operator", "pdiv", binds=(BIT_OR, BIT_OR)),  # Python's |, overloaded
}

BOOLEAN_NAMES = {**_named(_LOGIC), "output": OUTPUT}
BOOLEAN_OPERATORS = frozenset({"and", "or", "xor", "not", "equal", "unequal", "if"})

REAL_NAMES = {**BOOLEAN_NAMES, **_named(_ARITHMETIC), **_SGE_NAMES}
# Without xor, a grammar that writes x^2 is read as Lua.
REAL_OPERATORS = BOOLEAN_OPERATORS - {"xor"} | {
    *("add", "subtract", "multiply", "divide", "pdiv", "modulo", "power"),
    *("less", "less_equal", "greater", "greater_equal"),
}
