"""Brings the values that enter a bootstrap into its range, and back after it."""

import math
from collections.abc import Mapping
from dataclasses import replace

from fhecast.compiler.ckks import clear
from fhecast.compiler.ckks.encoding import largest_coefficient
from fhecast.compiler.ckks.packing import padded
from fhecast.ir.graph import Circuit, Vector

# One product before the bootstrap, and one after.
SCALING_LEVELS = 2
# A bootstrap's error grows with the cube of a coefficient. Up to here, every ring keeps 3 digits.
_LARGEST_COEFFICIENT = 1.25


def with_scaled_bootstraps(circuit: Circuit, inputs: Mapping[str, Vector]) -> Circuit:
    """The circuit itself, if no value needs it."""
    live = circuit.live()
    bootstraps = [position for position in live if circuit.nodes[position].op == "bootstrap"]
    operands = replace(circuit, outputs=[circuit.nodes[p].args[0] for p in bootstraps])
    values = clear.evaluate(operands, {name: padded(each) for name, each in inputs.items()})
    factors = {
        position: 2.0 ** math.ceil(math.log2(largest))
        for position, largest in zip(bootstraps, map(largest_coefficient, values), strict=True)
        if largest > _LARGEST_COEFFICIENT
    }
    if not factors:
        return circuit
    scaled = Circuit(constants=circuit.constants, shares=circuit.shares)
    moved = {
        p: scaled.add_input(name, circuit.nodes[p].length) for name, p in circuit.inputs.items()
    }
    for position in live:
        node = circuit.nodes[position]
        args = tuple(moved[argument] for argument in node.args)
        if factor := factors.get(position):
            product = node._replace(op="mult_scalar", args=args, scalar=1 / factor)
            refreshed = scaled.add(node._replace(args=(scaled.add(product),)))
            moved[position] = scaled.add(product._replace(args=(refreshed,), scalar=factor))
        elif node.op != "input":
            moved[position] = scaled.add(node._replace(args=args))
    scaled.outputs = [moved[position] for position in circuit.outputs]
    return scaled
