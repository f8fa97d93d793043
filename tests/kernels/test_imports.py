"""The built-in kernels use only what a user's kernel may, and stay out of its way."""

import ast
import shutil

import pytest

import fhecast as fc
from fhecast import data
from fhecast.frontends.python.finding import built_in
from fhecast.store.disk.paths import KERNELS

PUBLIC = {
    "fhecast",
    "fhecast.data",
    *(f"fhecast.{name}" for name in fc.__all__),
    *(f"fhecast.data.{name}" for name in data.__all__),
}


def private_names(source):
    """Those that it imports, and those that it reaches as attributes of what it imports."""
    nodes, used, bound = list(ast.walk(ast.parse(source))), set(), {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            origin = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                used.add(origin + alias.name)
                bound[alias.asname or alias.name] = origin + alias.name
    for node in nodes:
        if isinstance(node, ast.Attribute):
            owner = ast.unparse(node.value)
            if (module := bound.get(owner, owner)) in ("fhecast", "fhecast.data"):
                used.add(f"{module}.{node.attr}")
    return {name for name in used - PUBLIC if name.partition(".")[0] == "fhecast"}


def test_no_file_of_the_kernels_uses_a_private_name():
    found = {path: private_names(path.read_text()) for path in KERNELS.rglob("*.py")}
    assert KERNELS / "_fhecast_workloads" / "resnet.py" in found
    assert {path: names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    "source",
    [
        "import fhecast.store",
        "from fhecast import store",
        "from fhecast.errors import InputError",
        "from fhecast.data import downloads",
        "def load():\n    from fhecast.ir.graph import Circuit",
        "import fhecast as fc\nfc.ir.graph",
        "from fhecast import data\ndata.downloads",
    ],
)
def test_a_private_name_is_noticed(source):
    assert private_names(source)


def test_helpers_are_no_programs():
    assert not [name for name in built_in() if name.startswith("_")]


def test_a_copy_of_a_workload_runs_beside_a_users_modules_of_the_helpers_names(tmp_path, no_data):
    copy = tmp_path / "copy.py"
    shutil.copy(KERNELS / "workloads" / "cifar10.py", copy)
    for name in ("images", "layers", "classifier"):
        (tmp_path / f"{name}.py").write_text("OWNER = 'user'")
    copy.write_text(copy.read_text() + "\nimport classifier\nassert classifier.OWNER == 'user'\n")
    assert fc.predict(str(copy)).operations == fc.predict("workloads/cifar10").operations
