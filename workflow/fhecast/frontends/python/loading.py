"""Runs a file of kernels as Python would import it, but leaves no bytecode beside it."""

import sys
from pathlib import Path
from types import ModuleType

from fhecast.frontends.python.kernel import located

# The name under which a module keeps the folders that it imported from.
FOLDERS = "__fhecast_folders__"


def run_file(path: Path, folders: list[str]) -> ModuleType:
    module = ModuleType(f"_fhecast_kernels_{path.stem}")
    vars(module).update({"__file__": str(path), FOLDERS: folders})
    sys.modules[module.__name__] = module
    sys.path.extend(folders)
    # For the modules that it imports from beside it.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        exec(compile(path.read_bytes(), str(path), "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        raise located(error, str(path)) from error
    finally:
        sys.dont_write_bytecode = before
        for folder in folders:
            sys.path.remove(folder)
    return module
