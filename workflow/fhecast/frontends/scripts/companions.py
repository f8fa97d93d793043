"""The usual packages of data analysis, for a script that runs in its library's environment."""

import sysconfig
from pathlib import Path

from fhecast.frontends.scripts.imports import imported_through
from fhecast.ir.backend.recipe import Recipe
from fhecast.messages import tell
from fhecast.store.environments.conda import Environment
from fhecast.store.environments.locking import ANALYSIS, LEARNING

_MODULES = {"PIL", "matplotlib", "pandas", "psutil", "scipy", "seaborn", "sklearn", "tqdm"}
_PACKAGES = Path("lib/python3.10/site-packages")


def lent_to(script: Path, environment: Environment) -> list[str]:
    """Folders for the end of its path: ours, or those installed when a script first needs them."""
    wanted, own = imported_through(script) & _MODULES, environment.prefix / _PACKAGES
    if environment.own_python or all((own / module).exists() for module in wanted):
        return []
    if (environment.prefix / f"lib/python{sysconfig.get_python_version()}").is_dir():
        more = [_packages_of(LEARNING)] if "sklearn" in wanted else []
        return [sysconfig.get_path("purelib"), *more]
    return [_packages_of(ANALYSIS)] if own.is_dir() else []


def _packages_of(recipe: Recipe) -> str:
    environment = Environment(recipe)
    environment.build(tell)
    return str(max(environment.prefix.glob("lib/python3.*/site-packages")))
