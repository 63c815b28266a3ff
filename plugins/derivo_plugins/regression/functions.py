"""The compiler's operations that NumPy has no name for.

Predictions call these, and an exported model carries their source, so each must stand alone.
"""

from typing import Any

import numpy as np


def pdiv(a: Any, b: Any) -> Any:
    return np.where(b == 0, 1.0, np.divide(a, b))


def aq(a: Any, b: Any) -> Any:
    return a / np.sqrt(1 + b * b)


def psqrt(a: Any) -> Any:
    return np.sqrt(np.abs(a))


def plog(a: Any) -> Any:
    return np.log(1 + np.abs(a))


def rlog(a: Any) -> Any:
    return np.where(a == 0, 1.0, np.log(np.abs(a)))


def zlog(a: Any) -> Any:
    return np.log(np.where(a <= 0, 1.0, a))


def pinv(a: Any) -> Any:
    return 1 / np.where(a == 0, 1.0, a)


def ppow(a: Any, b: Any) -> Any:
    return np.abs(a) ** b


def sigmoid(a: Any) -> Any:
    return 1 / (1 + np.exp(-a))


def less_than(a: Any, b: Any) -> Any:
    return 1.0 * (a < b)


def less_than_or_equal(a: Any, b: Any) -> Any:
    return 1.0 * (a <= b)


def greater_than(a: Any, b: Any) -> Any:
    return 1.0 * (a > b)


def greater_than_or_equal(a: Any, b: Any) -> Any:
    return 1.0 * (a >= b)


def equal_to(a: Any, b: Any) -> Any:
    return 1.0 * (a == b)


def not_equal_to(a: Any, b: Any) -> Any:
    return 1.0 * (a != b)


def and_(a: Any, b: Any) -> Any:
    return 1.0 * np.logical_and(a, b)


def or_(a: Any, b: Any) -> Any:
    return 1.0 * np.logical_or(a, b)


def xor_(a: Any, b: Any) -> Any:
    return 1.0 * np.logical_xor(a, b)


def nand_(a: Any, b: Any) -> Any:
    return 1.0 - np.logical_and(a, b)


def nor_(a: Any, b: Any) -> Any:
    return 1.0 - np.logical_or(a, b)


def not_(a: Any) -> Any:
    return 1.0 * np.logical_not(a)
