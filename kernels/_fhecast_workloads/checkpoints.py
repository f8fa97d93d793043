"""Reads the weights in a PyTorch checkpoint, without PyTorch and without running its code.

The format is the one `torch.save` wrote before version 1.6: five pickles (a magic number, a
version, the byte order, the saved object and a list of storages' keys), and then each storage in
that list as a count and its raw elements.
"""

import io
import math
import pickle
import pickletools
from collections import OrderedDict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fhecast import InputError

_MAGIC = 0x1950A86A20F9469CFC6C
_ELEMENT_TYPES = {
    "HalfStorage": "<f2",
    "FloatStorage": "<f4",
    "DoubleStorage": "<f8",
    "LongStorage": "<i8",  # batch normalisation's count of batches
}
_RESAVE = "Save it with torch.save(model.state_dict(), path, _use_new_zipfile_serialization=False)."


class _Tensor(NamedTuple):
    """A view of a storage, whose elements come later in the file."""

    storage: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


def read_checkpoint(path: Path) -> dict[str, NDArray[np.float32]]:
    """The state dict, without the prefix that DataParallel puts on its keys."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if data.startswith(b"PK\x03\x04"):
        raise InputError(f"{path} is a zip archive, as PyTorch writes since 1.6. {_RESAVE}")
    if not data.startswith(pickle.PROTO):
        raise InputError(f"{path} is not a PyTorch checkpoint. {_RESAVE}")
    try:
        return _weights(data)
    except InputError as error:
        raise InputError(f"{path} {error}") from error
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise InputError(f"{path} is truncated or damaged. Copy or download it again.") from error


def _weights(data: bytes) -> dict[str, NDArray[np.float32]]:
    stream = io.BytesIO(data)
    element_types: dict[str, str] = {}
    if _next_pickle(stream, element_types) != _MAGIC:
        raise InputError(f"is not a PyTorch checkpoint. {_RESAVE}")
    _, system, saved, keys = (_next_pickle(stream, element_types) for _ in range(4))
    if not system["little_endian"]:
        raise InputError("was saved on a big-endian machine. Save it on a little-endian one.")
    storages = {key: _next_storage(stream, element_types[key]) for key in keys}
    tensors = _state_dict(saved)
    # Views can repeat elements, so a small file could otherwise ask for any amount of memory.
    if sum(abs(math.prod(map(int, tensor.shape))) for tensor in tensors.values()) > len(data):
        raise InputError(f"describes far more weights than it holds. {_RESAVE}")
    return {
        name.removeprefix("module."): _array(name, tensor, storages[tensor.storage])
        for name, tensor in tensors.items()
    }


def _state_dict(saved: Any) -> dict[str, _Tensor]:
    """Training scripts often save it beside other things, such as the best accuracy."""
    if isinstance(saved, dict):
        for state in (saved, *map(saved.get, ("state_dict", "model_state_dict", "model"))):
            values = state.values() if isinstance(state, dict) else ()
            if values and all(isinstance(value, _Tensor) for value in values):
                return dict(state or {})
    raise InputError(f"holds no state dict. {_RESAVE}")


def _array(name: str, tensor: _Tensor, storage: NDArray[Any]) -> NDArray[np.float32]:
    # Unlike as_strided, this constructor refuses a view that reaches outside its buffer.
    view: NDArray[Any] = np.ndarray(
        tensor.shape,
        storage.dtype,
        storage,
        int(tensor.offset) * storage.itemsize,
        [int(stride) * storage.itemsize for stride in tensor.strides],
    )
    with np.errstate(over="ignore"):
        array = view.astype(np.float32, order="C")
    if not np.isfinite(array).all():
        raise InputError(f"has NaN or infinite weights in {name!r:.80}. Use another checkpoint.")
    return array


def _next_storage(stream: io.BytesIO, element_type: str) -> NDArray[Any]:
    count = int.from_bytes(stream.read(8), "little")
    if not count:
        raise EOFError
    return np.frombuffer(stream.read(count * np.dtype(element_type).itemsize), element_type, count)


def _next_pickle(stream: io.BytesIO, element_types: dict[str, str]) -> Any:
    # The unpickler allocates whatever a length or a memo's index asks for, so look at them first.
    start = stream.tell()
    for count, (opcode, argument, _) in enumerate(pickletools.genops(stream)):
        if opcode.name.endswith("PUT") and int(argument or 0) > count:
            raise pickle.UnpicklingError("a memo index is out of range")
    stream.seek(start)
    return _Unpickler(stream, element_types).load()


class _Unpickler(pickle.Unpickler):
    """Imports nothing: the few names that a state dict needs get stand-ins."""

    def __init__(self, stream: io.BytesIO, element_types: dict[str, str]) -> None:
        super().__init__(stream)
        self._element_types = element_types

    def find_class(self, module: str, name: str) -> Any:
        # The functions are made afresh, since a pickle can set attributes on what it is given.
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch._utils", "_rebuild_tensor" | "_rebuild_tensor_v2":
                return lambda *arguments: _Tensor(*arguments[:4])
            case "torch._utils", "_rebuild_parameter":
                return lambda tensor, *_: tensor
            case "torch", _ if name in _ELEMENT_TYPES:
                return _ELEMENT_TYPES[name]
        found = f"{module}.{name}"
        raise InputError(
            f"names {found!r:.80}, which is not plain weights and was not run. {_RESAVE}"
        )

    def persistent_load(self, identifier: Any) -> Any:
        _, element_type, key, _, _, view = identifier
        if view is not None or element_type not in _ELEMENT_TYPES.values():
            raise InputError(f"holds a kind of storage that cannot be read. {_RESAVE}")
        self._element_types[key] = element_type
        return key
