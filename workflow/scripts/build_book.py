"""Compiles the executed notebooks and the manual: INDEX NOTEBOOK..."""

import sys
from pathlib import Path

from fhecast.messages import tell
from fhecast.pipeline.report.book import build_book
from fhecast.profiler.lock import beside_no_measurement

index, *notebooks = map(Path, sys.argv[1:])
with beside_no_measurement(tell):
    tell("Building the book")
    build_book(notebooks, index.parent)
