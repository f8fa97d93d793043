"""Which notebooks make a book, and the page that each becomes."""

import os
import re
from pathlib import Path

from fhecast.model.notebook_cells import ENERGY_NOTEBOOK, MODEL_NOTEBOOK, WORK_NOTEBOOK
from fhecast.store.disk.paths import SOURCES

# The name of each page of a book, by the name that it has in a whole report.
Pages = dict[str, str]

_COSTS_NOTEBOOK = "16_costs"
_FIRST_NOTEBOOK, _LAST_NOTEBOOK = "00_findings", "09_explore"
# These load the calibrations that the model notebook stores.
FORECASTING_NOTEBOOKS = (
    *("00_findings", "04_workloads", "07_validation", "08_published", _LAST_NOTEBOOK),
    *("10_libraries", "11_emulator", "12_vip", _COSTS_NOTEBOOK, "17_unmeasured", WORK_NOTEBOOK),
)
PUBLISHED_NOTEBOOK = "08_published"
READING_PUBLISHED = (PUBLISHED_NOTEBOOK, ENERGY_NOTEBOOK)
# These price programs on other machines too.
READING_OTHERS = ("04_workloads", PUBLISHED_NOTEBOOK, _COSTS_NOTEBOOK, _LAST_NOTEBOOK)
MACHINES_NOTEBOOK = "14_machines"
# A book of several runs has these once.
_SHARED = (PUBLISHED_NOTEBOOK, MACHINES_NOTEBOOK, "19_releases", _LAST_NOTEBOOK)
# The notebooks are in the order of their names, but that each of these follows another.
_FOLLOWS = {
    ENERGY_NOTEBOOK: MODEL_NOTEBOOK,
    _COSTS_NOTEBOOK: "02_parameters",
    WORK_NOTEBOOK: "07_validation",
}
_NOTEBOOK_LINK = re.compile(r"\]\((?:\.\./\.\./notebooks/)?(\d\d_\w+)\.ipynb")
# Jupyter's anchors keep a heading's capitals, and the book's do not.
_ANCHOR = re.compile(r"(\]\([^:)#]*)(#[^)]+\))")
_PAGE_LINK = re.compile(
    r"\[(?P<text>[^\[\]]*)\]\((?P<page>[\w./-]+)(?P<rest>\.(?:ipynb|md)(?:#[^)]*)?)\)"
)


def notebooks(is_first_run: bool) -> list[str]:
    stems = (path.stem for path in (SOURCES / "notebooks").glob("[0-9]*.ipynb"))
    own = (stem for stem in stems if is_first_run or stem not in _SHARED)
    return sorted(own, key=lambda stem: (stem == _LAST_NOTEBOOK, _FOLLOWS.get(stem, stem), stem))


def page_of(notebook: str, run_number: int = 0) -> str:
    page = "index" if notebook == _FIRST_NOTEBOOK else notebook.partition("_")[2]
    return f"run-{run_number + 1}/{page}" if run_number and notebook not in _SHARED else page


def with_book_links(
    markdown: str, page: str | Path, run_number: int = 0, pages: Pages | None = None
) -> str:
    """Links are written to work in the checkout. One to a page that the book lacks becomes text."""
    root = "../" * (len(Path(page).parts) - 1)
    linked = _NOTEBOOK_LINK.sub(lambda m: f"]({root}{page_of(m[1], run_number)}.ipynb", markdown)
    linked = _ANCHOR.sub(lambda m: m[1] + m[2].lower(), linked).replace("](../book/", f"]({root}")

    def placed(link: re.Match[str]) -> str:
        name = (pages or {}).get(os.path.normpath(Path(page).parent / link["page"]))
        # A study's chapter may lack the section.
        rest = ".ipynb" if link["rest"].startswith(".ipynb") else link["rest"]
        return f"[{link['text']}]({root}{name}{rest})" if name else link["text"]

    return linked if pages is None else _PAGE_LINK.sub(placed, linked)
