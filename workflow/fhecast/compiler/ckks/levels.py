"""Which level each value of a packed circuit lives at.

A level counts the rescalings that a ciphertext can still take: `depth` at the top, 0 at the last
limb.
"""

from fhecast.ir.graph import Circuit, Node

PRODUCTS = frozenset({"mult", "square", "mult_plain", "mult_scalar"})
SOURCES = frozenset({"input", "bootstrap"})
# OpenFHE spends a level on scaling a ciphertext before it bootstraps it.
BOOTSTRAP_ENTRY_LEVEL = 1


def cost(node: Node) -> int:
    """The levels that the node consumes."""
    return node.levels or int(node.op in PRODUCTS)


def lowest_levels(circuit: Circuit, output_levels: list[int]) -> dict[int, int]:
    """The lowest level at which each live value still serves all that reads it."""
    levels = dict.fromkeys(circuit.live(), 0)
    for position, level in zip(circuit.outputs, output_levels, strict=True):
        levels[position] = max(levels[position], level)
    for position in reversed(levels):
        node = circuit.nodes[position]
        needed = levels[position] + cost(node)
        if node.op == "bootstrap":
            needed = BOOTSTRAP_ENTRY_LEVEL
        for argument in node.args:
            levels[argument] = max(levels[argument], needed)
    return levels


def highest_levels(circuit: Circuit, input_level: int, depth: int) -> dict[int, int]:
    """The level of each live value when none is given up early."""
    levels: dict[int, int] = {}
    for position in circuit.live():
        node = circuit.nodes[position]
        if node.op in SOURCES:
            levels[position] = input_level if node.op == "input" else depth
        else:
            levels[position] = min(levels[arg] for arg in node.args) - cost(node)
    return levels


def required_depth(circuit: Circuit, output_level: int) -> int:
    return max(lowest_levels(circuit, [output_level] * len(circuit.outputs)).values())
