import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from fhecast.errors import InputError
from fhecast.papers.ml.exchange.shared_folder import make_shared_folder, shared_file

# Another than the user's first, where there is one.
GROUP = max([os.getegid(), *os.getgroups()]) if os.geteuid() else 4321


@pytest.fixture(params=[0o000, 0o077])
def umask(request):
    before = os.umask(request.param)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_new_folder_is_its_users_alone(tmp_path, umask):
    make_shared_folder(tmp_path / "a/shared", None)
    assert mode(tmp_path / "a/shared") == 0o700


def test_roles_that_start_at_once_get_one_folder_of_their_group(tmp_path, umask):
    folder = tmp_path / "a/shared"
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(make_shared_folder, [folder] * 3, [str(GROUP)] * 3))
    with shared_file(folder / "message"):
        pass
    assert (mode(folder), mode(folder / "message")) == (0o2770, 0o640)
    assert folder.stat().st_gid == (folder / "message").stat().st_gid == GROUP
    assert list(folder.parent.iterdir()) == [folder]


def test_a_folder_that_exists_keeps_its_permissions(tmp_path):
    tmp_path.chmod(0o1777)
    make_shared_folder(tmp_path, None)
    with pytest.raises(InputError, match="is not private to the group"):
        make_shared_folder(tmp_path, str(GROUP))
    assert mode(tmp_path) == 0o1777
