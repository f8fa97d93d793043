"""Makes the manual's table of the papers say what the book's own run has."""

import re
from typing import Any

from fhecast.pipeline.report.chapters import PUBLISHED_NOTEBOOK
from fhecast.plots.marks import ABSENT, BORROWED, CONTENT, FORECAST, MEASURED

_SECTION_LINK = re.compile(r"(\d\d_\w+)\.ipynb#([\w-]+)")
_HEADING = re.compile(r"^## (.+)$", re.MULTILINE)
_STATUS = re.compile(r"(?<=\| )[^|\n]*\bmeasured\b[^|\n]*(?= \|$)", re.IGNORECASE)


def with_own_statuses(markdown: str, notebooks: dict[str, Any]) -> str:
    """`notebooks` are the executed ones, by name. A row is judged by the sections it links to."""
    contents = {
        (name, section): marks
        for name, notebook in notebooks.items()
        for section, marks in _contents(notebook).items()
    }
    return "\n".join(_row(line, contents) for line in markdown.split("\n"))


def _contents(notebook: dict[str, Any]) -> dict[str, set[str]]:
    """What the outputs under each heading say that they hold."""
    sections: dict[str, set[str]] = {"": set()}
    current = sections[""]
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown":
            for heading in _HEADING.findall("".join(cell["source"])):
                current = sections[re.sub(r"\W+", "-", heading.lower())] = set()
        current.update(out.get("metadata", {}).get(CONTENT) for out in cell.get("outputs", []))
    return {name: {BORROWED} for name in sections} if BORROWED in sections[""] else sections


def _row(line: str, contents: dict[tuple[str, str], set[str]]) -> str:
    links = _SECTION_LINK.findall(line)
    own = [contents.get(link, set()) for link in links if link[0] != PUBLISHED_NOTEBOOK]
    if not own or not (written := _STATUS.search(line)):
        return line
    if all(MEASURED in marks and ABSENT not in marks for marks in own):
        return line
    found = set().union(*own)
    if MEASURED in found:
        status = f"In part: {written[0][0].lower()}{written[0][1:]}"
    else:
        status = "Only a forecast in this run" if FORECAST in found else "Not in this run"
        if BORROWED in found:
            status += "; the chapter shows the reference run"
        if len(own) < len(links):
            status += "; theirs is recomputed"
    return line[: written.start()] + status + line[written.end() :]
