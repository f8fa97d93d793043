"""Which notebooks make a book, and the page that each becomes."""

import re
from pathlib import Path
from typing import Any

from fhecast.store.disk.paths import SOURCES
from fhecast.store.disk.privacy import without_folders

MODEL_NOTEBOOK = "06_model"
# These load the calibrations that it stores.
FORECASTING_NOTEBOOKS = (
    *("00_findings", "04_workloads", "07_validation"),
    *("10_libraries", "11_emulator", "12_vip"),
)
PUBLISHED_NOTEBOOK = "08_published"
MACHINES_NOTEBOOK = "14_machines"
_FIRST_NOTEBOOK, _LAST_NOTEBOOK = "00_findings", "09_explore"
# A book of several runs has these once.
_SHARED = (PUBLISHED_NOTEBOOK, MACHINES_NOTEBOOK, _LAST_NOTEBOOK)
_NOTEBOOK_LINK = re.compile(r"\]\((?:\.\./\.\./notebooks/)?(\d\d_\w+)\.ipynb")


def notebooks(is_first_run: bool) -> list[str]:
    stems = (path.stem for path in (SOURCES / "notebooks").glob("[0-9]*.ipynb"))
    own = (stem for stem in stems if is_first_run or stem not in _SHARED)
    return sorted(own, key=lambda stem: (stem == _LAST_NOTEBOOK, stem))


def page_of(notebook: str, run_number: int = 0) -> str:
    page = "index" if notebook == _FIRST_NOTEBOOK else notebook.partition("_")[2]
    return f"run-{run_number + 1}/{page}" if run_number and notebook not in _SHARED else page


def with_book_links(markdown: str, page: str | Path, run_number: int = 0) -> str:
    """Links are written to work in the checkout, and the book is laid out otherwise."""
    root = "../" * (len(Path(page).parts) - 1)
    linked = _NOTEBOOK_LINK.sub(lambda m: f"]({root}{page_of(m[1], run_number)}.ipynb", markdown)
    return linked.replace("](../book/", f"]({root}")


def without_paths(notebook: dict[str, Any]) -> dict[str, Any]:
    """An executed notebook, less this machine's paths, which its parameters and warnings hold."""
    notebook["metadata"].pop("papermill", None)
    notebook["cells"] = [
        cell
        for cell in notebook["cells"]
        if not {"parameters", "injected-parameters"} & set(cell["metadata"].get("tags", []))
    ]
    for output in (output for cell in notebook["cells"] for output in cell.get("outputs", [])):
        if output.get("name") == "stderr":
            output["text"] = without_folders("".join(output["text"]))
    return notebook


def as_chapter(notebook: dict[str, Any], page: str, run_number: int) -> dict[str, Any]:
    """With the book's links, and with code folded."""
    notebook = without_paths(notebook)
    for cell in notebook["cells"]:
        tags = cell["metadata"].get("tags", [])
        if cell["cell_type"] == "markdown":
            cell["source"] = with_book_links("".join(cell["source"]), page, run_number)
        elif "show-input" not in tags:
            tags = [*tags, "remove-input"]
        cell["metadata"] = {"tags": tags}
    return notebook
