"""Regroups sums so that the products in each are relinearized once."""

from __future__ import annotations

from collections import Counter

from fhecast.compiler.modular.arithmetic import Arithmetic

_PRODUCTS = ("mult", "square")


def share_relinearizations(graph: Arithmetic) -> Arithmetic:
    """Three-part ciphertexts meet only each other, which is all that OpenFHE's BFV allows."""
    waits, result = _waiting(graph), Arithmetic(graph.modulus)
    result.inputs = graph.inputs
    # Each value as the sum of a two-part and a three-part node, either of which may be absent.
    sums: list[tuple[int | None, int | None]] = []

    def added(op: str, x: int | None, y: int | None) -> int | None:
        if y is None:
            return x
        if x is None:
            return y if op == "add" else result.node("negate", y)
        return result.node(op, x, y)

    def whole(two: int | None, three: int | None) -> int:
        value = added("add", two, None if three is None else result.node("relinearize", three))
        assert value is not None
        return value

    for position, node in enumerate(graph.nodes):
        result.origin = node.origin
        value: tuple[int | None, int | None]
        if node.op in ("add", "sub"):
            x, y = (sums[arg] for arg in node.args)
            value = added(node.op, x[0], y[0]), added(node.op, x[1], y[1])
        else:
            args = [whole(*sums[arg]) for arg in node.args]
            if node.op in _PRODUCTS and position in waits:
                value = None, result.node("mult_no_relin", args[0], args[-1])
            else:
                value = result.append(node._replace(args=tuple(args))), None
        sums.append(value if position in waits else (whole(*value), None))
    result.outputs = [whole(*sums[position]) for position in graph.outputs]
    return result


def _waiting(graph: Arithmetic) -> set[int]:
    """The products and partial sums that only feed one sum of several products."""
    uses = Counter(arg for node in graph.nodes for arg in node.args) + Counter(graph.outputs)
    root: dict[int, int] = {}
    for position in reversed(range(len(graph.nodes))):
        node = graph.nodes[position]
        for arg in node.args if node.op in ("add", "sub") else ():
            if uses[arg] == 1 and graph.nodes[arg].origin.timing is node.origin.timing:
                root[arg] = root.get(position, position)
    products = Counter(
        top for position, top in root.items() if graph.nodes[position].op in _PRODUCTS
    )
    return {position for position, top in root.items() if products[top] > 1}
