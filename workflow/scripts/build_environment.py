"""Builds a library's environment: NAME."""

import sys

from fhecast.messages import tell
from fhecast.profiler.lock import beside_no_measurement
from fhecast.store.environments.conda import Environment

with beside_no_measurement(tell):
    Environment(sys.argv[1]).build(tell)
