"""Resolves a recipe to exact packages, for the oldest machine that it is to run on."""

import json
from dataclasses import dataclass
from pathlib import Path

from fhecast.ir.backend.recipe import Recipe
from fhecast.store.disk.paths import SOURCES
from fhecast.store.disk.scratch import scratch_folder
from fhecast.store.environments.conda import Environment, all_environments
from fhecast.store.environments.installers import Installer
from fhecast.store.environments.packages import Packages

# Only the tests build these two.
BROWSER = Recipe("browser", Path("browser.yml"), least_glibc=(2, 34))
CPP_TESTS = Recipe("cpp-tests", Path("cpp-tests.yml"), least_glibc=(2, 28))
# Built when the recorder is first needed.
COMPILER = Recipe("compiler", Path("compiler.yml"))
# Built when a script first imports one of their packages.
ANALYSIS = Recipe("analysis", Path("analysis.yml"), least_glibc=(2, 28))
LEARNING = Recipe("learning", Path("learning.yml"), least_glibc=(2, 28))
# The oldest that conda-forge builds for.
_OLDEST_GLIBC = (2, 17)
# By PEP 600, pip asks a module of this name which wheels the machine can load.
_MANYLINUX = "def manylinux_compatible(major, minor, arch):\n    return (major, minor) <= {}\n"


@dataclass(frozen=True)
class Lock:
    file: Path
    recipe: Path
    glibc: tuple[int, int]
    has_kernel: bool

    def refresh(self) -> None:
        asked = Packages.asked_by(self.recipe)
        with scratch_folder() as scratch:
            installer = Installer(
                scratch / "environment",
                scratch / "environment" / "bin" / "python",
                f"Locking {self.recipe}",
                "Check its requirements, the network and the free disk space.",
                {
                    "CONDA_OVERRIDE_GLIBC": "{}.{}".format(*self.glibc),
                    "CONDA_OVERRIDE_ARCHSPEC": "x86_64",
                    "CONDA_OVERRIDE_CUDA": "",
                },
            )
            installer.create(asked.conda)
            records = (installer.prefix / "conda-meta").glob("*.json")
            conda = [
                "{name}={version}={build}".format(**json.loads(r.read_bytes())) for r in records
            ]
            for folder in installer.prefix.glob("lib/python*/site-packages"):
                (folder / "_manylinux.py").write_text(_MANYLINUX.format(self.glibc))
            pip = self._wheels(installer, asked.pip) if asked.pip else []
            apart = ["--ignore-installed", *asked.kernel]
            kernel = self._wheels(installer, apart) if self.has_kernel else []
        Packages(conda, pip, kernel).save(self.file, self.recipe)

    def _wheels(self, installer: Installer, arguments: list[str]) -> list[str]:
        """What pip would add. A folder, such as the checkout itself, has no version to lock."""
        report = installer.prefix / "report.json"
        installer.pip_install("--dry-run", "--report", report, *arguments, cwd=self.recipe.parent)
        added = json.loads(report.read_bytes())["install"]
        return ["{name}=={version}".format(**e["metadata"]) for e in added if not e["is_direct"]]


def lock_of(environment: Environment) -> Lock:
    recipe = environment.recipe
    glibc = recipe.least_glibc or _OLDEST_GLIBC
    return Lock(environment.lock_file, environment.recipe_file, glibc, bool(recipe.module))


def all_locks() -> dict[str, Lock]:
    """The workflow's own is installed by the launcher, which asks for this glibc."""
    own = Lock(SOURCES / "envs" / "workflow.lock", SOURCES / "environment.yml", (2, 34), False)
    recipes = BROWSER, CPP_TESTS, COMPILER, ANALYSIS, LEARNING
    others = [*all_environments(), *map(Environment, recipes)]
    return {"workflow": own} | {each.name: lock_of(each) for each in others}
