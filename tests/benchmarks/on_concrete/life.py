"""Generations of the game of life on a torus, as a module that feeds on its own results."""

import numpy as np
from concrete import fhe

SIDE = 6
RING = sum(np.roll(np.eye(SIDE, dtype=int), shift, axis=0) for shift in (-1, 0, 1))
LIVES = fhe.LookupTable([int(5 <= total <= 7) for total in range(32)])


@fhe.module()
class Life:
    @fhe.function({"grid": "encrypted"})
    def step(grid):
        return LIVES[2 * (RING @ grid @ RING) - grid]


grids = [np.random.default_rng(seed).integers(0, 2, (SIDE, SIDE)) for seed in range(50)]
life = Life.compile({"step": [*grids, np.ones((SIDE, SIDE), int), np.zeros((SIDE, SIDE), int)]})
state = life.step.encrypt(grids[0])
for _ in range(2):
    state = life.step.run(state)
print(life.step.decrypt(state))
