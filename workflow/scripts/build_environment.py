"""Builds a library's environment: NAME OUTPUT, which is its stamp or a receipt."""

import sys
from pathlib import Path

from fhecast.errors import RunError
from fhecast.messages import tell
from fhecast.profiler.lock import beside_no_measurement
from fhecast.store.disk.files import write_atomically
from fhecast.store.environments.conda import Environment

environment, output = Environment(sys.argv[1]), Path(sys.argv[2])
with beside_no_measurement(tell):
    try:
        environment.build(tell)
    except RunError as error:
        if output == environment.stamp:
            raise
        tell(f"Error: {error}\nThe jobs that need it will fail, and the others go on.")
if output != environment.stamp:
    write_atomically(output, "")
