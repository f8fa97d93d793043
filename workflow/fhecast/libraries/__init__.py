"""All that is known of each library: a folder, with its backends in `record.py`."""

import os

VARIABLE = "FHECAST_LIBRARIES"
OWN_FOLDERS = [
    os.path.abspath(os.path.expanduser(folder))
    for folder in os.environ.get(VARIABLE, "").split(os.pathsep)
    if folder
]
if OWN_FOLDERS:
    __path__ += OWN_FOLDERS
    # Workers and Snakemake start in other folders.
    os.environ[VARIABLE] = os.pathsep.join(OWN_FOLDERS)
