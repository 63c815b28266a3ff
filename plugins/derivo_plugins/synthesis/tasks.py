"""The 29 tasks of the general program synthesis benchmark suite (Helmuth and Spector 2015).

Inputs have the suite's ranges, and answers that it prints are returned as values.
"""

import math
from collections import Counter
from collections.abc import Callable
from random import Random
from string import ascii_letters, ascii_lowercase, digits, punctuation
from typing import Any, NamedTuple

VISIBLE = ascii_letters + digits + punctuation + " \n\t"
_POINTS = {"aeilnorstu": 1, "dg": 2, "bcmp": 3, "fhvwy": 4, "k": 5, "jx": 8, "qz": 10}
SCRABBLE = [
    sum(points for letters, points in _POINTS.items() if chr(code).lower() in letters)
    for code in range(128)
]


class Task(NamedTuple):
    solve: Callable[..., Any]
    """Gives the output, or a tuple of several."""
    draw: Callable[[Random], list[Any]]
    constants: tuple[Any, ...] = ()
    drawn: str = ""
    """The types of which the suite allows random constants."""
    sizes: tuple[int, int] = (100, 1000)

    def cases(self, seed: int) -> list[list[tuple[Any, Any]]]:
        """For training and for the test. No input occurs twice, while there are new ones."""
        rng, (train, test) = Random(seed), self.sizes
        drawn: dict[str, list[Any]] = {}
        for _ in range(20 * (train + test)):
            if len(drawn) < train + test:
                inputs = self.draw(rng)
                drawn[repr(inputs)] = inputs
        answers = ((inputs, self.solve(*inputs)) for inputs in drawn.values())
        cases = [(inputs, each if isinstance(each, tuple) else (each,)) for inputs, each in answers]
        return [cases[:train], cases[train:]]


def _length(rng: Random, most: int, least: int = 0) -> int:
    """The shortest are the edge cases, so they get more than their share."""
    return rng.randint(least, least + 2 if rng.random() < 0.15 else most)


def _text(rng: Random, most: int, common: str = "", least: int = 0, pool: str = VISIBLE) -> str:
    share = 0.3 if common else 0
    length = _length(rng, most, least)
    return "".join(rng.choice(common if rng.random() < share else pool) for _ in range(length))


def _ints(rng: Random, bound: int = 1000, length: int | None = None) -> list[int]:
    return [
        rng.randint(-bound, bound) for _ in range(_length(rng, 50) if length is None else length)
    ]


def _whole(most: int) -> Callable[[Random], list[Any]]:
    return lambda rng: [rng.randint(1, min(20, most) if rng.random() < 0.1 else most)]


def _with_ties(count: int) -> Callable[[Random], list[Any]]:
    def draw(rng: Random) -> list[Any]:
        numbers = _ints(rng, 100, count)
        return rng.choices(numbers, k=count) if rng.random() < 0.4 else numbers

    return draw


def _three_texts(rng: Random) -> list[Any]:
    texts = [_text(rng, 49) for _ in range(3)]
    texts = rng.choices(texts, k=3) if rng.random() < 0.2 else texts
    return sorted(texts, key=len) if rng.random() < 0.4 else texts


def _loop_bounds(rng: Random) -> list[Any]:
    step, start = rng.randint(1, 10), rng.randint(-500, 499)
    return [start, rng.randint(start + 1, min(start + 20 * step, 500)), step]


def _grades(rng: Random) -> list[Any]:
    bounds = sorted(rng.sample(range(101), 4), reverse=True)
    near = max(rng.choice(bounds) - rng.randint(0, 1), 0)
    return [*bounds, near if rng.random() < 0.3 else rng.randint(0, 100)]


def _with_zeros(rng: Random) -> list[Any]:
    items = _ints(rng, 50, _length(rng, 50, 1))
    for place in rng.choices(range(len(items)), k=rng.randint(1, 5)):
        items[place] = 0
    return [items]


def _near_mirror(rng: Random) -> list[Any]:
    items = _ints(rng)
    spoilt = [item + (rng.random() < 2 / len(items)) for item in reversed(items)]
    return [items, rng.choice([items[::-1]] * 4 + [spoilt, spoilt, items[:], _ints(rng)])]


def _near_anagram(rng: Random) -> list[Any]:
    first = _text(rng, 14, pool=ascii_lowercase)
    second = first[rng.choice([0, 0, 1, 2]) :] + _text(rng, 6, pool=first + ascii_lowercase)
    return [first, "".join(rng.sample(second, len(second)))]


def _near_bounds(rng: Random) -> list[Any]:
    near = rng.choice([1000, 2000]) + rng.randint(-20, 20)
    return [near if rng.random() < 0.3 else rng.randint(-10000, 10000)]


def _similar_texts(rng: Random) -> list[Any]:
    first = _text(rng, 10)
    edited = "".join(rng.choice([each, rng.choice(VISIBLE)]) for each in first)
    return [first, rng.choice([edited, _text(rng, 10)])]


def _collatz(number: int) -> int:
    length = 1
    while number > 1:
        number, length = 3 * number + 1 if number % 2 else number // 2, length + 1
    return length


def _digits(number: int) -> list[int]:
    leading, *rest = map(int, str(abs(number)))
    return [*reversed(rest), -leading if number < 0 else leading]


def _grade(*numbers: int) -> str:
    return "ABCDF"[sum(numbers[4] < bound for bound in numbers[:4])]


def _pig_latin(text: str) -> str:
    return " ".join((w if w[0] in "aeiou" else w[1:] + w[0]) + "ay" for w in text.split())


def _differences(first: str, second: str) -> str:
    pairs = enumerate(zip(first, second, strict=False))
    return "".join(f"{at} {one} {other}\n" for at, (one, other) in pairs if one != other)


def _wallis(factors: int) -> float:
    return round(math.prod((2 + n + n % 2) / (3 + n - n % 2) for n in range(factors)), 5)


def _word_stats(text: str) -> tuple[list[int], int, float]:
    lengths, sentences = Counter(map(len, text.split())), sum(map(text.count, ".!?"))
    counts = [lengths[length] for length in range(1, max(lengths) + 1)]
    return counts, sentences, round(lengths.total() / sentences, 5)


def _word_lines(text: str, width: int) -> str:
    words = text.split()
    return "\n".join(" ".join(words[at : at + width]) for at in range(0, len(words), width))


_LARGE = (200, 2000)

TASKS = {
    "checksum": Task(
        lambda text: chr(sum(map(ord, text)) % 64 + 32),
        lambda rng: [_text(rng, 50)],
        (" ", 64),
        "int char",
    ),
    "collatz-numbers": Task(_collatz, _whole(10000), (0, 1), "int", _LARGE),
    "compare-string-lengths": Task(
        lambda a, b, c: len(a) < len(b) < len(c), _three_texts, (), "bool"
    ),
    "count-odds": Task(
        lambda items: sum(item % 2 for item in items),
        lambda rng: [_ints(rng)],
        (0, 1, 2),
        "int",
        _LARGE,
    ),
    "digits": Task(
        _digits, lambda rng: _ints(rng, 10 ** rng.randint(1, 10) - 1, 1), ("\n", *range(-10, 11))
    ),
    "double-letters": Task(
        lambda text: "".join(c * (3 if c == "!" else 1 + c.isalpha()) for c in text),
        lambda rng: [_text(rng, 20, "!" + VISIBLE[::16])],
        ("!",),
    ),
    "even-squares": Task(
        lambda n: [root**2 for root in range(2, math.isqrt(n - 1) + 1, 2)], _whole(9999)
    ),
    "for-loop-index": Task(lambda *bounds: list(range(*bounds)), _loop_bounds),
    "grade": Task(_grade, _grades, tuple("ABCDF"), "int", _LARGE),
    "last-index-of-zero": Task(
        lambda items: len(items) - 1 - items[::-1].index(0), _with_zeros, (0,), "", (150, 1000)
    ),
    "median": Task(lambda *three: sorted(three)[1], _with_ties(3), (), "int"),
    "mirror-image": Task(lambda a, b: a == b[::-1], _near_mirror, (), "bool"),
    "negative-to-zero": Task(
        lambda items: [max(item, 0) for item in items],
        lambda rng: [_ints(rng)],
        (0, []),
        "",
        _LARGE,
    ),
    "number-io": Task(
        lambda a, b: a + b,
        lambda rng: [rng.randint(-100, 100), rng.uniform(-100, 100)],
        (),
        "int float",
        (25, 1000),
    ),
    "pig-latin": Task(
        _pig_latin,
        lambda rng: [" ".join(_text(rng, 50, " ", pool=ascii_lowercase).split())],
        ("ay", " ", *"aeiou", "aeiou"),
        "str char",
        (200, 1000),
    ),
    "replace-space-with-newline": Task(
        lambda text: (text.replace(" ", "\n"), len("".join(text.split()))),
        lambda rng: [_text(rng, 20, " ")],
        (" ", "\n"),
        "str char",
    ),
    "scrabble-score": Task(
        lambda text: sum(SCRABBLE[ord(c)] for c in text),
        lambda rng: [_text(rng, 20)],
        (SCRABBLE,),
        "",
        (200, 1000),
    ),
    "small-or-large": Task(
        lambda n: "small" if n < 1000 else "large" if n >= 2000 else "",
        _near_bounds,
        ("small", "large"),
        "int",
    ),
    "smallest": Task(min, _with_ties(4), (), "int"),
    "string-differences": Task(_differences, _similar_texts, (" ", "\n"), "int", _LARGE),
    "string-lengths-backwards": Task(
        lambda texts: [len(text) for text in reversed(texts)],
        lambda rng: [[_text(rng, 50) for _ in range(_length(rng, 50))]],
        (),
        "int",
    ),
    "sum-of-squares": Task(
        lambda n: n * (n + 1) * (2 * n + 1) // 6, _whole(100), (0, 1), "int", (50, 50)
    ),
    "super-anagrams": Task(
        lambda a, b: Counter(a) <= Counter(b), _near_anagram, (), "bool char int", _LARGE
    ),
    "syllables": Task(
        lambda text: sum(map(text.count, "aeiouy")),
        lambda rng: [_text(rng, 20, "aeiouy", pool=VISIBLE[:26] + VISIBLE[52:-2])],
        ("aeiouy", *"aeiouy"),
        "char str",
    ),
    "vector-average": Task(
        lambda items: sum(items) / len(items),
        lambda rng: [[rng.uniform(-1000, 1000) for _ in range(_length(rng, 50, 1))]],
    ),
    "vectors-summed": Task(
        lambda a, b: [one + other for one, other in zip(a, b, strict=True)],
        lambda rng: [first := _ints(rng), _ints(rng, length=len(first))],
        ([],),
        "int",
        (150, 1500),
    ),
    "wallis-pi": Task(_wallis, _whole(200), (), "int float", (150, 50)),
    "word-stats": Task(
        _word_stats,
        lambda rng: [_text(rng, 99, "   \t\n.!?") + rng.choice(".!?")],
        (*".?! \t\n", []),
        "int",
    ),
    "x-word-lines": Task(
        _word_lines,
        lambda rng: [_text(rng, 100, "   \n"), rng.randint(1, 10)],
        ("\n", " "),
        "",
        (150, 2000),
    ),
}
