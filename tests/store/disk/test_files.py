import os

import pytest

import fhecast as fc
from fhecast.store.disk.files import write_output


def test_an_output_goes_through_a_link(tmp_path):
    (tmp_path / "kept.csv").write_text("old")
    (tmp_path / "link.csv").symlink_to("kept.csv")
    write_output(tmp_path / "link.csv", "new", "--csv")
    assert (tmp_path / "link.csv").is_symlink()
    assert (tmp_path / "kept.csv").read_text() == "new"


def test_an_output_goes_into_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_output(tmp_path / "pipe", "rows", "--csv")
        assert reader.read() == "rows"
    assert (tmp_path / "pipe").is_fifo()


def test_a_folder_is_refused_as_an_output(tmp_path):
    with pytest.raises(fc.InputError, match=r"Is a directory\. Choose another --csv"):
        write_output(tmp_path, "rows", "--csv")
