"""`./fhecast lab`: JupyterLab on the notebooks."""

import os
import sys
from typing import Annotated

import typer

from fhecast.cli import options as o
from fhecast.cli.main import new_app, run_app
from fhecast.errors import RunError
from fhecast.messages import tell
from fhecast.store.disk.paths import SOURCES, Workspace
from fhecast.store.environments.conda import all_environments, jupyter_folder
from fhecast.store.locating import find_run

app = new_app()


@app.command()
def lab(
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[-- JUPYTER ARGS]")] = None,
    run: Annotated[str, typer.Option(help="The run that the notebooks open on.")] = "reference",
    dir: o.Dir = None,
) -> None:
    """Open the notebooks in JupyterLab, with a kernel for each library as well."""
    workspace = Workspace.find(dir)
    os.environ.update(FHECAST_RUN=str(find_run(workspace, run)), FHECAST_DIR=str(workspace.root))
    for environment in all_environments():
        try:
            environment.add_jupyter_kernel(tell)
        except RunError as error:
            tell(f"JupyterLab opens without a kernel for {environment.name}. {error}")
    paths = (str(jupyter_folder()), os.environ.get("JUPYTER_PATH"))
    os.environ["JUPYTER_PATH"] = os.pathsep.join(filter(None, paths))
    as_root = ["--allow-root"] if os.geteuid() == 0 else []
    os.chdir(SOURCES / "notebooks")
    os.execv(
        sys.executable, [sys.executable, "-P", "-m", "jupyterlab", *as_root, *(arguments or [])]
    )


if __name__ == "__main__":
    run_app(app, "fhecast lab")
