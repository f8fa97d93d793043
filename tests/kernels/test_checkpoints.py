import pickle
import struct

import numpy as np
import pytest
from _fhecast_workloads.checkpoints import read_checkpoint

from fhecast.errors import InputError

STORAGE = np.arange(8, dtype="<f4")


def pickled(value):
    """The opcodes that push a value. Bytes stand for themselves, as opcodes."""
    match value:
        case bytes():
            return value
        case tuple():
            return pickle.MARK + b"".join(map(pickled, value)) + pickle.TUPLE
        case dict():
            items = b"".join(pickled(key) + pickled(item) for key, item in value.items())
            return call("collections", "OrderedDict") + pickle.MARK + items + pickle.SETITEMS
        case str():
            return pickle.BINUNICODE + struct.pack("<I", len(value)) + value.encode()
    return pickle.dumps(value, 2)[2:-1]


def named(module, name):
    return pickle.GLOBAL + f"{module}\n{name}\n".encode()


def call(module, name, *arguments):
    return named(module, name) + pickled(arguments) + pickle.REDUCE


def tensor(offset=0, shape=(2, 4), strides=(4, 1), kind="FloatStorage", view=None):
    storage = pickled(("storage", named("torch", kind), "0", "cpu", 8, view)) + pickle.BINPERSID
    return call("torch._utils", "_rebuild_tensor_v2", storage, offset, shape, strides, False, {})


def checkpoint(folder, saved, storage=STORAGE, little_endian=True):
    parts = [0x1950A86A20F9469CFC6C, 1001, {"little_endian": little_endian}, saved, ("0",)]
    pickles = b"".join(b"\x80\x02" + pickled(part) + pickle.STOP for part in parts)
    path = folder / "weights.th"
    path.write_bytes(pickles + struct.pack("<q", storage.size) + storage.tobytes())
    return path


def test_resnet20_has_its_published_shape(mirror):
    path = mirror / "resnet20" / "resnet20-12fca82f.th"
    if not path.is_file():
        pytest.skip("FHECAST_MIRROR holds no copy of ResNet-20")
    weights = read_checkpoint(path)
    assert len(weights) == 97
    assert sum(array.size for name, array in weights.items() if "running" not in name) == 269_722
    assert weights["layer3.0.conv1.weight"].shape == (64, 32, 3, 3)
    assert all(array.min() >= 0 for name, array in weights.items() if "running_var" in name)
    assert weights["linear.bias"][:2] == pytest.approx([0.193559, -0.343101], abs=1e-6)


def test_views_of_a_storage_are_read_under_plain_names(tmp_path):
    state = {"module.a": tensor(), "b.module.c": tensor(1, (3, 2), (1, 4)), "d": tensor(7, (), ())}
    weights = read_checkpoint(checkpoint(tmp_path, {"best": 91.7, "state_dict": state}))
    assert {name: array.tolist() for name, array in weights.items()} == {
        "a": [[0, 1, 2, 3], [4, 5, 6, 7]],
        "b.module.c": [[1, 5], [2, 6], [3, 7]],
        "d": 7,
    }


@pytest.mark.parametrize(("kind", "dtype"), [("Half", "<f2"), ("Double", "<f8"), ("Long", "<i8")])
def test_other_elements_become_float32(tmp_path, kind, dtype):
    path = checkpoint(tmp_path, {"a": tensor(kind=f"{kind}Storage")}, STORAGE.astype(dtype))
    np.testing.assert_array_equal(read_checkpoint(path)["a"], STORAGE.reshape(2, 4), strict=True)


@pytest.mark.parametrize("is_first", [True, False])
def test_pickled_code_is_never_run(tmp_path, is_first):
    proof = tmp_path / "ran"
    code = call("os", "system", f"touch '{proof}'")
    path = checkpoint(tmp_path, {"a": code})
    if is_first:
        path.write_bytes(b"\x80\x02" + code + pickle.STOP)
    with pytest.raises(InputError, match=r"weights\.th names 'os\.system'.*was not run"):
        read_checkpoint(path)
    assert not proof.exists()


def test_a_file_cut_anywhere_is_refused(tmp_path):
    path = checkpoint(tmp_path, {"a": tensor()})
    whole = path.read_bytes()
    for length in range(1, len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="truncated or damaged"):
            read_checkpoint(path)


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ({"a": tensor(offset=1)}, "damaged"),
        ({"a": tensor(offset=-1)}, "damaged"),
        ({"a": tensor(strides=(-4, 1))}, "damaged"),
        ({"a": tensor(shape=(2,), strides=(2**40,))}, "damaged"),
        ({"a": tensor(shape=(3,), strides=(2**60,))}, "damaged"),
        ({"a": tensor(shape=(10**4, 10**4), strides=(0, 0))}, "more weights than it holds"),
        ({"a": tensor() + pickle.LONG_BINPUT + struct.pack("<I", 10**6)}, "damaged"),
        ({"a": tensor(view=("1", 0, 4))}, "kind of storage"),
        ({"a": tensor(), "best": 91.7}, "no state dict"),
        (tensor(), "no state dict"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsound_contents_are_refused(tmp_path, saved, cause):
    with pytest.raises(InputError, match=cause):
        read_checkpoint(checkpoint(tmp_path, saved))


def test_weights_that_are_not_finite_are_refused(tmp_path):
    with pytest.raises(InputError, match="NaN or infinite weights in 'a'"):
        read_checkpoint(checkpoint(tmp_path, {"a": tensor()}, STORAGE * np.nan))


def test_a_big_endian_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="big-endian"):
        read_checkpoint(checkpoint(tmp_path, {"a": tensor()}, little_endian=False))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a PyTorch checkpoint"),
        (b"<html>", "not a PyTorch checkpoint"),
        (pickle.dumps([1, 2]), "not a PyTorch checkpoint"),
        (b"PK\x03\x04", "zip archive.*_use_new_zipfile_serialization=False"),
    ],
)
def test_another_format_is_refused(tmp_path, content, cause):
    (tmp_path / "a.th").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_checkpoint(tmp_path / "a.th")


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_checkpoint(tmp_path / "absent.th")
