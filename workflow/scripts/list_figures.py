"""Lists the folder that each figure was drawn in: LISTING DESTINATION FOLDER..."""

import json
import sys
from pathlib import Path

from fhecast.pipeline.snakefile.book import require_own_figure
from fhecast.store.disk.files import write_atomically

listing, destination, *folders = map(Path, sys.argv[1:])
drawn = {figure.stem: str(folder) for folder in folders for figure in folder.glob("*.svg")}
for name in drawn:
    require_own_figure(destination, name)
write_atomically(listing, json.dumps(drawn, indent=1, sort_keys=True))
