"""`./fhecast lock`: refreshes the environments' locks."""

from typing import Annotated

import typer

from fhecast.cli.main import new_app, run_app
from fhecast.errors import InputError, RunError
from fhecast.messages import tell
from fhecast.store.environments.locking import all_locks
from fhecast.store.environments.platforms import locks_apply

app = new_app()


@app.command()
def lock(
    names: Annotated[list[str] | None, typer.Argument(help="Only these environments.")] = None,
) -> None:
    """Lock every environment to the newest packages that its recipe allows."""
    locks = all_locks()
    if unknown := [name for name in names or [] if name not in locks]:
        raise InputError(f"There is no environment '{unknown[0]}'. Choose from {', '.join(locks)}.")
    if not locks_apply():
        raise RunError("The locks are for x86-64 Linux. Refresh them on such a machine.")
    for name in names or locks:
        tell(f"Locking the {name} environment.")
        locks[name].refresh()
        print(locks[name].file)


if __name__ == "__main__":
    run_app(app, "fhecast lock")
