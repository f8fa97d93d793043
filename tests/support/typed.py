"""Word kernels for tests: drawn at random with their meaning in plain Python, and run anywhere."""

import math
import operator
from fractions import Fraction

from hypothesis import strategies as st

import fhecast as fc
from fhecast.compiler.program import Target
from fhecast.frontends.options import with_options
from fhecast.frontends.python.sources import source_of
from fhecast.libraries.plain.runtime.clear import Backend
from fhecast.libraries.registry import BACKENDS
from fhecast.worker.executor import Executor
from support.t2 import trimmed

TYPES = [fc.Int(1), fc.Int(5), fc.Int(8), fc.UInt(3), fc.UInt(6), fc.Fixed(7, 3), fc.Fixed(6, 1)]
COMPARISONS = [getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")]
BITWISE = [operator.and_, operator.or_, operator.xor]
SHIFTS = [operator.lshift, operator.rshift]
DIVISIONS = [operator.floordiv, operator.mod, operator.truediv]
ARITHMETIC = [operator.add, operator.sub, operator.mul]


def prepared(kernel, backend, threads=1, to_run=True, **options):
    target = Target(BACKENDS[backend], threads, to_run)
    return with_options(source_of("test", kernel), options).prepare(target)


def answer_in_clear(program):
    """Its plan, step by step, with no library."""
    executor = Executor(Backend(program.parameters), program.plan)
    executor.make_inputs({})
    return program.check.read_answer(trimmed(program, executor.finish(executor.run_region())))


def stored(value, kind):
    """The fraction that a word of this type holds for the value."""
    raw = math.floor(value * 2**kind.fraction) % 2**kind.bits
    return Fraction(raw - 2**kind.bits * (raw > kind.high), 2**kind.fraction)


def meaning(function, x, y, kind):
    """Of an operator on two fractions, before it is stored in `kind`."""
    unit = 2**kind.fraction
    if function in DIVISIONS and not y:
        return x if function is operator.mod else 0
    if function in BITWISE:
        return Fraction(function(int(x * unit), int(y * unit)), unit)
    if function in SHIFTS:
        return Fraction(function(int(x * unit), int(y) if y >= 0 else 99), unit)
    return function(x, y)


@st.composite
def declared(draw, types=TYPES):
    """A type, a range within it, and a few values that take in the range's ends."""
    kind = draw(st.sampled_from(types))
    raws = st.integers(kind.low, kind.high)
    low, high = draw(st.just((kind.low, kind.high)) | st.tuples(raws, raws).map(sorted))
    values = [low, high, *draw(st.lists(st.integers(low, high), min_size=2, max_size=2))]
    values = [kind.decoded(raw) for raw in draw(st.permutations(values))]
    return kind, kind.decoded(low), kind.decoded(high), values


@st.composite
def kernels(draw, types=TYPES, statements=5):
    """Straight-line code on three batches, and a list that it fills with what it should return."""
    inputs = [draw(declared(types)) for _ in "abc"]
    binary = 2 * ARITHMETIC + 2 * DIVISIONS + BITWISE + SHIFTS + COMPARISONS
    others = ["abs", "negate", "invert", "cast", "select", "rotate", "sum"]
    places = st.integers(0, 99)
    statement = st.tuples(
        st.sampled_from(binary + others),
        st.tuples(places, places, places),
        st.sampled_from(types),
        st.none() | st.none() | st.integers(-70, 70),
    )
    code, expected = draw(st.lists(statement, min_size=1, max_size=statements)), []

    def run(a, b, c):
        pool = [
            (word, [Fraction(value) for value in each[3]])
            for word, each in zip((a, b, c), inputs, strict=True)
        ]
        for function, picks, kind, number in code:
            operands = [pool[pick % len(pool)] for pick in picks]
            word, values = _step(function, *operands, kind, number)
            pool.append((word, [stored(value, word.type) for value in values]))
        expected[:] = [value for word, values in pool[3:] for value in values[: len(word)]]
        return [word for word, _ in pool[3:]]

    words = {
        name: fc.Words(kind, low=low, high=high, values=values, batched=True)
        for name, (kind, low, high, values) in zip("abc", inputs, strict=True)
    }
    return fc.kernel(**words)(run), expected


def _step(function, first, second, third, kind, number):
    (x, xs), (y, ys), (z, zs) = first, second, third
    if function == "cast":
        return kind(x), xs
    if function == "select":
        return fc.select(z, x, y), [a if c else b for a, b, c in zip(xs, ys, zs, strict=True)]
    if function == "rotate":
        return x.rotate(-1), xs[-1:] + xs[:-1]
    if function == "sum":
        return x.sum(), [sum(xs[: len(x)])] * len(xs)
    if function == "invert":
        return ~x, [-value - Fraction(1, 2**x.type.fraction) for value in xs]
    if isinstance(function, str):
        unary = abs if function == "abs" else operator.neg
        return unary(x), list(map(unary, xs))
    if function in SHIFTS and (number is not None or y.type.fraction):
        y = abs(number or 0) % 9
        ys = [y] * len(xs)
    elif number is not None and (value := stored(Fraction(number, 4), x.type)):
        y, ys = float(value) if value.denominator > 1 else int(value), [value] * len(xs)
    if function is operator.truediv and not x.type.fraction:
        function = operator.floordiv
    word = function(x, y)
    return word, [meaning(function, a, b, word.type) for a, b in zip(xs, ys, strict=True)]
