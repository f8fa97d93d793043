"""Newton-Raphson on f(x) = x² - c, with an equation in each slot."""

import numpy as np

import fhecast as fc

ITERATIONS = 3
CONVERGED = 1e-12


def native(c: np.ndarray) -> np.ndarray:
    roots = []
    for square in c.tolist():
        x = (1 + square) / 2
        while abs(residual := x * x - square) > CONVERGED:
            x -= residual / (2 * x)
        roots.append(x)
    return np.array(roots)


@fc.kernel(
    c=fc.Reals(lambda size: size, low=1, high=4),
    size=64,
    full_size=8192,
    exact=native,
    tolerance=1e-5,
    parameters={"scale_bits": 42, "first_bits": 52, "digits": 3},
)
def nr_solver(c: fc.Encrypted) -> fc.Encrypted:
    """The positive roots of as many equations x² = c as the size says, by Newton-Raphson."""
    x = (c + 1) / 2
    # A root is a fixed point, so iterations after convergence need no conditional move.
    for _ in range(ITERATIONS):
        inverse_slope = fc.polynomial(x, lambda t: 1 / (2 * t), low=0.75, high=2.75, degree=7)
        x = x - (x * x - c) * inverse_slope
    return x
