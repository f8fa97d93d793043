"""The report drops a link to a chapter that it lacks, so its build does not find a misspelt one."""

import re

from fhecast.store.disk.paths import SOURCES


def test_every_file_that_the_manual_links_to_exists():
    links = [
        (page, target)
        for page in (SOURCES / "README.md", *SOURCES.glob("book/manual/*.md"))
        for target in re.findall(r"\]\(([^)#]+)", page.read_text())
        if "://" not in target
    ]
    assert links
    assert [(page.name, to) for page, to in links if not (page.parent / to).exists()] == []
