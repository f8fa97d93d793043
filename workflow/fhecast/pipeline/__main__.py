"""What the workflow's rules run: `python -m fhecast.pipeline STEP ARGUMENT...`."""

import sys
from importlib import import_module

# A step is a function of one of these. Each rule is a new process, so it loads only its own.
_STEPS = {
    **dict.fromkeys(["environment", "measure", "ml", "train"], "measuring_steps"),
    **dict.fromkeys(["fetch", "notebook", "machines", "book", "ship"], "report_steps"),
}


def run_step(name: str, *arguments: str) -> None:
    from fhecast.errors import InputError, RunError
    from fhecast.signals import unwinding_at_a_signal
    from fhecast.store.readers.documents import speed_up_jsonschema

    speed_up_jsonschema()
    try:
        with unwinding_at_a_signal():
            getattr(import_module(f"fhecast.pipeline.{_STEPS[name]}"), name)(*arguments)
    except (InputError, RunError, OSError) as error:
        sys.exit(f"Error: {error}")


# The imports are inside, so that Ctrl-C during them prints no traceback either.
try:
    run_step(*sys.argv[1:])
except KeyboardInterrupt:
    sys.exit(130)
