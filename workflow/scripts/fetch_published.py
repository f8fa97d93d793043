"""Fetches CryptOracle's measurements and lists them: LISTING. The report can do without them."""

import sys
from pathlib import Path

from fhecast.messages import tell
from fhecast.papers.cryptoracle.measurements import COLLECTION
from fhecast.store import downloads
from fhecast.store.disk.files import write_atomically
from fhecast.store.disk.paths import Workspace

try:
    files = downloads.fetch_all(COLLECTION, Workspace(Path()).cache)
except downloads.UnavailableError as error:
    files = []
    tell(f"The chapter on published data will show the shipped figures. {error}")
write_atomically(Path(sys.argv[1]), "".join(f"{file.name}\n" for file in files))
