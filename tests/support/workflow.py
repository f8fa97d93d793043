"""Plain Snakemake, and a copy of the project whose report takes seconds."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from fhecast.store.disk.paths import SOURCES
from fhecast.store.environments.conda import environments_folder

_PARAMETERS = (
    "run_folder = run_folders = figures_folder = models_folder = None\ncalibration_files = {}"
)
_DRAW = """
from pathlib import Path
from fhecast.store.runs import shipped_figure
svg = shipped_figure("drift").read_bytes()
for suffix in ("svg", "png", "csv"):
    Path(figures_folder, f"own_plot.{suffix}").write_bytes(svg)
"""
_CALIBRATE = """
from pathlib import Path
from fhecast.store.calibrations import reference_calibration
Path(models_folder).mkdir(parents=True, exist_ok=True)
for backend, file in calibration_files.items():
    reference_calibration(backend).save(Path(file))
"""
_REFIT_OTHERS = "import os, sys; os.makedirs(sys.argv[1])"
_BUILD_BOOK = """
import sys
from pathlib import Path
Path(sys.argv[1]).write_text("\\n<!-- Built by fhecast -->\\n")
"""


@dataclass(frozen=True)
class Project:
    sources: Path = SOURCES

    @classmethod
    def with_trivial_report(cls, folder):
        shutil.copytree(SOURCES / "workflow", folder / "workflow")
        shutil.copy(SOURCES / "Snakefile", folder)
        for name in (
            "CITATION.cff",
            "book",
            "data",
            "environment.yml",
            "envs",
            "figures",
            "kernels",
        ):
            (folder / name).symlink_to(SOURCES / name)
        (folder / "workflow/scripts/build_book.py").write_text(_BUILD_BOOK)
        (folder / "workflow/scripts/refit_others.py").write_text(_REFIT_OTHERS)
        (folder / "notebooks").mkdir()
        for name, code in {"01_plot": _DRAW, "06_model": _CALIBRATE}.items():
            (folder / f"notebooks/{name}.ipynb").write_text(json.dumps(_notebook(code)))
        return cls(folder)

    @property
    def variables(self):
        paths = {"PYTHONPATH": self.sources / "workflow", "FHECAST_ENVS": environments_folder()}
        return {name: str(path) for name, path in paths.items()}

    def start(self, workspace, *arguments, **options):
        snakemake = [sys.executable, "-P", "-m", "snakemake", "-s", self.sources / "Snakefile"]
        return subprocess.Popen(
            [*snakemake, "--cores", "all", *arguments],
            cwd=workspace,
            env=os.environ | self.variables,
            text=True,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
        )

    def snakemake(self, workspace, *arguments, status=0):
        process = self.start(workspace, *arguments)
        out, errors = process.communicate()
        assert process.returncode == status, out + errors
        return out + errors


def tree(folder):
    """Each file's time and content, and each folder, but for Snakemake's own."""
    paths = (p for p in folder.rglob("*") if ".snakemake" not in p.relative_to(folder).parts)
    return {p: (p.lstat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in paths}


def _notebook(code):
    cells = [
        {"id": name, "cell_type": "code", "source": source, "metadata": {"tags": [name]}}
        | {"outputs": [], "execution_count": None}
        for name, source in (("parameters", _PARAMETERS), ("work", code))
    ]
    kernel = {"name": "python3", "display_name": "Python", "language": "python"}
    return {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
