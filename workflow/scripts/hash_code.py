"""Lists a checksum of each source file: LISTING

The files are no arguments. Snakemake moves so long a command into a file, and lets the shell
expand that file's path.
"""

import hashlib
import sys
from pathlib import Path

from fhecast.pipeline.planning.fingerprint import source_files
from fhecast.store.disk.files import write_atomically

sums = (f"{hashlib.sha256(file.read_bytes()).hexdigest()}\n" for file in source_files())
write_atomically(Path(sys.argv[1]), "".join(sums))
