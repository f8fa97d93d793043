"""The triangles of a graph, from the upper half of its adjacency matrix by rows."""

from itertools import combinations

import numpy as np

import fhecast as fc


def native(edges: np.ndarray, size: int) -> int:
    later: list[set[int]] = [set() for _ in range(size)]
    for (i, j), is_edge in zip(combinations(range(size), 2), edges.tolist(), strict=True):
        if is_edge:
            later[i].add(j)
    return sum(len(later[i] & later[j]) for i in range(size) for j in later[i])


@fc.kernel(
    edges=fc.Words(fc.Bool, lambda size: size * (size - 1) // 2),
    size=8,
    sizes=range(3, 65),
    full_size=32,
    exact=native,
)
def triangle_count(edges: list[fc.EncryptedWord], size: int) -> fc.EncryptedWord:
    """The number of triangles in a graph with as many vertices as the size says."""
    edge = dict(zip(combinations(range(size), 2), edges, strict=True))
    first, *rest = (
        edge[i, j] * sum(edge[i, k] * edge[j, k] for k in range(j + 1, size))
        for i, j in combinations(range(size - 1), 2)
    )
    return sum(rest, first)
