"""Every Boolean unit and every unit of lookups, on all operands of small widths."""

import operator
import tracemalloc
from itertools import product

import numpy as np
import pytest

from fhecast.compiler.gates import units
from fhecast.compiler.gates.gates import LEAN, PACKED, PREFIX, Gates
from fhecast.compiler.gates.netlist import Netlist
from fhecast.compiler.modular import comparisons
from fhecast.compiler.modular.arithmetic import Arithmetic, Public
from fhecast.frontends.finding import built_in
from support.t2 import ARITHMETIC, BITWISE, COMPARISONS, calls, prepared, printed, run_in_clear

GATES = {
    "and": operator.and_,
    "xor": operator.xor,
    "majority": lambda a, b, c: (a + b + c) // 2,
    "select": np.where,
}


def signed(x, w):
    return x - (x >> (w - 1) << w)


ANSWERS = {
    units.add: lambda x, y, w: x + y,
    units.subtract: lambda x, y, w: x - y + 2**w,
    units.multiply: lambda x, y, w: x * y % 2**w,
    units.divide: lambda x, y, w: x // y + (x % y << w) if y else 2**w - 1 + (x << w),
    units.less: lambda x, y, w: x < y,
    units.less_signed: lambda x, y, w: signed(x, w) < signed(y, w),
    units.equal: lambda x, y, w: x == y,
    units.bitwise_and: lambda x, y, w: x & y,
    units.bitwise_or: lambda x, y, w: x | y,
    units.bitwise_xor: lambda x, y, w: x ^ y,
    units.shift_left: lambda x, y, w: (x << y) % 2**w,
    units.shift_right: lambda x, y, w: x >> y,
    units.shift_right_signed: lambda x, y, w: (signed(x, w) >> y) % 2**w,
}


def wires(first, width):
    return [2 * (first + place) for place in range(width)]


def evaluate(gates, outputs, columns):
    """All operands at once: each wire is an array."""
    values = [np.zeros_like(columns[0]), *columns]
    for gate in gates.gates:
        assert len({bit >> 1 for bit in gate.operands}) == len(gate.operands)
        values.append(GATES[gate.kind](*(values[bit >> 1] ^ bit & 1 for bit in gate.operands)))
    return sum((values[bit >> 1] ^ bit & 1) << place for place, bit in enumerate(outputs)).tolist()


@pytest.mark.parametrize("style", [LEAN, PREFIX, PACKED], ids=["lean", "prefix", "packed"])
@pytest.mark.parametrize("unit", ANSWERS, ids=lambda unit: unit.__name__)
def test_a_unit_is_right_on_secret_constant_and_repeated_operands(unit, style):
    for w in range(1, 6):
        xs, ys = np.array(list(product(range(2**w), repeat=2))).T
        columns = [word >> place & 1 for word in (xs, ys) for place in range(w)]
        x, y = wires(1, w), wires(1 + w, w)
        cases = [(x, y, xs, ys), (x, x, xs, xs), (x, units.inverted(x), xs, 2**w - 1 - xs)]
        for k in range(2**w) if w < 5 else ():
            fixed = np.full_like(xs, k)
            cases += [(x, units.constant(k, w), xs, fixed), (units.constant(k, w), x, fixed, xs)]
        for first, second, a, b in cases:
            gates = Gates(2 * w, style)
            found = evaluate(gates, unit(gates, first, second), columns)
            assert found == [
                ANSWERS[unit](*pair, w) for pair in zip(a.tolist(), b.tolist(), strict=True)
            ]


@pytest.mark.parametrize("style", [LEAN, PACKED])
def test_a_selection_is_right_for_any_three_bits(style):
    columns = list(np.array(list(product((0, 1), repeat=3))).T)
    for bits in product(range(8), repeat=3):
        gates = Gates(3, style)
        c, a, b = (np.array(evaluate(gates, [bit], columns)) for bit in bits)
        assert evaluate(gates, [gates.select(*bits)], columns) == np.where(c, a, b).tolist()
        assert evaluate(gates, [gates.majority(*bits)], columns) == ((a + b + c) // 2).tolist()


@pytest.mark.parametrize(
    ("unit", "extended", "kept", "bootstraps"),
    [
        (units.add, 0, 16, 46),
        (units.add, 0, 17, 47),
        (units.less, 0, 1, 16),
        (units.equal, 0, 1, 31),
        (units.multiply, 16, 32, 960),
        (units.divide, 0, 16, 510),
    ],
)
def test_bootstraps_at_16_bits(unit, extended, kept, bootstraps):
    netlist = Netlist(LEAN)
    x, y = ([netlist.input((0,)) for _ in range(16)] + [0] * extended for _ in "xy")
    netlist.keep(netlist.call(unit, x, y)[:kept])
    assert len(list(netlist.gates())) == sum(n for _, n in netlist.counts()) == bootstraps


@pytest.mark.parametrize(
    ("statement", "bootstraps"),
    [
        ("z = x & 15;", 0),
        ("z = (x << 3) ^ 200;", 0),
        ("z = x * 4;", 0),
        ("z = (x + y) & 1;", 1),
        ("z = (x) ? y : 0;", 8),
        ("z = (x) ? y : z;", 16),
        ("w = (x) ? y : z; z = (x) ? z : y; print(w);", 24),
    ],
)
def test_constants_fold_dead_gates_go_and_opposite_selections_share(statement, bootstraps):
    body = f"EncInt w, x, y, z; x = 5; y = 9; z = 3; {statement} print(z);"
    assert calls(prepared(body, "openfhe-gates", word_bits=8), "gate_bootstrap") == bootstraps


@pytest.mark.slow
def test_a_large_program_is_counted_without_its_netlist():
    tracemalloc.start()
    program = prepared(built_in()["t2/matmul"], "openfhe-gates", 2, False, size=8, word_bits=64)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    one = prepared("EncInt x, y; x = 1; y = 2; print(x * y);", "openfhe-gates", word_bits=64)
    assert calls(program, "gate_bootstrap") == 8**3 * calls(one, "gate_bootstrap") + 8**2 * 7 * 190
    assert peak < 30 * calls(program, "gate_bootstrap")


@pytest.mark.slow
@pytest.mark.parametrize("symbol", ARITHMETIC + COMPARISONS + BITWISE)
def test_lookups_are_right_on_secret_and_constant_operands(symbol):
    for w in range(1, 5):
        body = f"""EncInt x, y; int i, j;
            for (i = 0; i < {2**w}; i++) for (j = 0; j < {2**w}; j++) {{
              x = i; y = j;
              print(x {symbol} y); print(i {symbol} y); if (j) print(x {symbol} j);
            }}"""
        assert run_in_clear(prepared(body, "concrete", word_bits=w)) == printed(body, word_bits=w)


def test_lookups_add_two_bits_at_a_time_and_sum_flags_for_nothing():
    add = prepared("EncInt x, y; x = 1; y = 2; print(x + y);", "concrete", word_bits=16)
    assert calls(add, "lookup") == 15
    hamming = prepared(built_in()["t2/hamming"], "concrete", size=8, word_bits=4)
    assert calls(hamming, "lookup") <= 8 * 2 + 4


@pytest.mark.parametrize("p", [3, 5, 17, 23, 257])
def test_the_comparison_polynomials_are_right_on_every_residue(p):
    graph = Arithmetic(p)
    for x in range(p):
        assert comparisons.is_zero(graph, Public(x)).value % p == (x == 0)
        assert comparisons.is_negative(graph, Public(x)).value % p == (x > p // 2)


def test_an_order_comparison_at_65537_takes_a_few_hundred_products():
    graph = Arithmetic(65537)
    comparisons.is_negative(graph, graph.input(np.zeros(1)))
    assert sum(node.op in ("mult", "square") for node in graph.nodes) < 400
    assert graph.depth() <= 17
    for x, is_negative in ((0, 0), (32768, 0), (32769, 1), (-1, 1)):
        assert comparisons.is_negative(graph, Public(x)).value == is_negative
