"""Remakes the shipped weights and ranges of the image workloads, and scores them."""

from fhecast.messages import tell
from fhecast.papers.cryptoracle.training import train
from fhecast.profiler.lock import beside_no_measurement

with beside_no_measurement(tell):
    train(tell)
