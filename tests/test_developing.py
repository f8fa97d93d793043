import re

import pytest

from fhecast.store.disk.paths import SOURCES

PAGE = (SOURCES / "book/manual/developing.md").read_text()
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.parametrize(
    ("number", "folder"), [(0, "libraries/added/toy"), (1, "frontends/added/product")]
)
def test_a_worked_example_is_the_code_that_is_tested(number, folder):
    record = (SOURCES / "tests" / folder / "record.py").read_text()
    assert " ".join(EXAMPLES[number].split()) in " ".join(record.split())


def test_the_map_has_every_folder():
    folders = {each.parent.name for each in SOURCES.glob("workflow/fhecast/*/__init__.py")}
    assert set(re.findall(r"`(\w+)/(?:NAME/)?`", PAGE.split("The last four rows")[0])) == folders
