"""A kernel whose steps are so cheap that the executor's own time shows."""

import fhecast as fc


@fc.kernel(x=fc.Reals(16), y=fc.Reals(16))
def many_steps(x, y):
    for _ in range(1000):
        x = x + y
    return x
