"""Kepler's equation E = M + e sin E in the clear, by five methods that stop on convergence."""

import math
from itertools import count

CONVERGED = 1e-10
# The power series converges only for eccentricities below this.
LAPLACE_LIMIT = 0.6627


def by_iteration(mean: float, e: float) -> float:
    anomaly = mean
    while abs((better := mean + e * math.sin(anomaly)) - anomaly) > CONVERGED:
        anomaly = better
    return better


def by_newton(mean: float, e: float) -> float:
    anomaly = mean
    while abs(residual := anomaly - e * math.sin(anomaly) - mean) > CONVERGED:
        anomaly -= residual / (1 - e * math.cos(anomaly))
    return anomaly


def by_bisection(mean: float, e: float) -> float:
    anomaly, step = mean, e / 2
    while step > CONVERGED:
        anomaly += step if anomaly - e * math.sin(anomaly) < mean else -step
        step /= 2
    return anomaly


def by_power_series(mean: float, e: float) -> float:
    anomaly, n = mean, 1
    while (e / LAPLACE_LIMIT) ** n > CONVERGED:
        harmonics = sum(
            (-1) ** k * math.comb(n, k) * (n - 2 * k) ** (n - 1) * math.sin((n - 2 * k) * mean)
            for k in range((n + 1) // 2)
        )
        anomaly += 2 * (e / 2) ** n / math.factorial(n) * harmonics
        n += 1
    return anomaly


def by_bessel_series(mean: float, e: float) -> float:
    anomaly = mean
    for n in count(1):
        if (weight := bessel_weight(n, e)) < CONVERGED:
            break
        anomaly += weight * math.sin(n * mean)
    return anomaly


def bessel_weight(n: int, e: float) -> float:
    """2 J_n(n e) / n, the weight of sin(n M), from the Bessel function's own series."""
    half = n * e / 2
    total, term, k = 0.0, half**n / math.factorial(n), 0
    while abs(term) > CONVERGED**2:
        total, k = total + term, k + 1
        term *= -half * half / (k * (k + n))
    return 2 * total / n


METHODS = (by_iteration, by_newton, by_bisection, by_power_series, by_bessel_series)
