"""The usual packages of data analysis, for a script that runs in its library's environment."""

from pathlib import Path

from fhecast.frontends.scripts.imports import imported_through
from fhecast.messages import tell
from fhecast.store.environments.conda import Environment
from fhecast.store.environments.locking import ANALYSIS

_MODULES = {"PIL", "matplotlib", "pandas", "psutil", "scipy", "seaborn", "sklearn", "tqdm"}
_PACKAGES = Path("lib/python3.10/site-packages")


def lent_to(script: Path, environment: Environment) -> list[str]:
    """Folders for the end of its path. They are installed when a script first needs them."""
    own = environment.prefix / _PACKAGES
    if environment.own_python or not own.is_dir():
        return []
    if all((own / module).exists() for module in imported_through(script) & _MODULES):
        return []
    analysis = Environment(ANALYSIS)
    analysis.build(tell)
    return [str(analysis.prefix / _PACKAGES)]
