"""Runs one of workflow/scripts/ for a rule: `python -m fhecast.pipeline.running.step SCRIPT...`."""

import os
import sys


def _run_script() -> None:
    import runpy
    from pathlib import Path

    from fhecast.errors import InputError, RunError
    from fhecast.pipeline.running.takeover import clear_incomplete_marks
    from fhecast.signals import unwinding_at_a_signal
    from fhecast.store.disk.paths import SOURCES
    from fhecast.store.readers.documents import speed_up_jsonschema

    clear_incomplete_marks(Path())
    speed_up_jsonschema()
    os.environ["FHECAST_DIR"] = os.getcwd()
    del sys.argv[0]
    try:
        with unwinding_at_a_signal():
            runpy.run_path(str(SOURCES / "workflow" / "scripts" / sys.argv[0]), run_name="__main__")
    except (InputError, RunError, OSError) as error:
        sys.exit(f"Error: {error}")


# The imports are inside, so that Ctrl-C during them prints no traceback either.
try:
    _run_script()
except KeyboardInterrupt:
    sys.exit(130)
