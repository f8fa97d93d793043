"""The usual packages of data analysis, for a script that runs in its library's environment."""

import sysconfig
from pathlib import Path

from fhecast.frontends.scripts.imports import imported_through
from fhecast.messages import tell
from fhecast.store.environments.conda import Environment
from fhecast.store.environments.locking import ANALYSIS

_MODULES = {"PIL", "matplotlib", "pandas", "psutil", "scipy", "seaborn", "sklearn", "tqdm"}
_PACKAGES = Path("lib/python3.10/site-packages")


def lent_to(script: Path, environment: Environment) -> list[str]:
    """Folders for the end of its path: ours, or those installed when a script first needs them."""
    wanted, own = imported_through(script) & _MODULES, environment.prefix / _PACKAGES
    if environment.own_python or all((own / module).exists() for module in wanted):
        return []
    if (environment.prefix / f"lib/python{sysconfig.get_python_version()}").is_dir():
        return [sysconfig.get_path("purelib")]
    if not own.is_dir():
        return []
    analysis = Environment(ANALYSIS)
    analysis.build(tell)
    return [str(analysis.prefix / _PACKAGES)]
