"""CIFAR-10's images, and a user's own image in the same form."""

import json
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fhecast import InputError
from fhecast.data import fetch

if TYPE_CHECKING:
    from PIL.Image import Image

CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")

_SIDE = 32
_BATCH = 1000
_FIRST_TEST_BATCH = 50  # the 50,000 training images come first
_RESIZE = f"Crop or scale it to {_SIDE}×{_SIDE} pixels."
# Pillow knows more formats, but hands some of them, such as EPS, to other programs.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")


def held_out_images() -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """Test images 0 to 999, as (image, row, column, RGB), and their places in CLASSES."""
    return _batches([_FIRST_TEST_BATCH])


def training_images() -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """Training images 0 to 3,999 and their labels, in the same form."""
    return _batches(range(4))


def read_image(path: Path) -> NDArray[np.uint8]:
    """The image as a viewer shows it: upright, in 8-bit RGB, and on white where transparent."""
    # Imported here to keep `predict` quick to start.
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Name an image file.") from error
    # Pillow warns of odd metadata and of huge images. The first is harmless, the second refused.
    with file, warnings.catch_warnings(action="ignore"):
        try:
            image = Image.open(file, formats=_FORMATS)
            # The header gives the size, so a large image is never decoded.
            if image.size != (_SIDE, _SIDE):
                raise InputError(f"{path} is {image.width}×{image.height} pixels. {_RESIZE}")
            return _as_rgb(ImageOps.exif_transpose(image), path)
        except InputError:
            raise
        except Image.DecompressionBombError as error:
            raise InputError(f"{path} has too many pixels to open safely. {_RESIZE}") from error
        except UnidentifiedImageError as error:
            raise InputError(
                f"{path} is not an image, or its header is damaged. Save it as one of "
                f"{', '.join(_FORMATS)}."
            ) from error
        except (OSError, SyntaxError, ValueError, TypeError, EOFError) as error:
            message = f"{path} is truncated or damaged ({error}). Copy or save it again."
            raise InputError(message) from error


def _as_rgb(image: "Image", path: Path) -> NDArray[np.uint8]:
    if image.mode.startswith(("I", "F")):
        # Pillow's own conversion clips these greys at 255 and does not scale them.
        deep = np.asarray(image)
        if image.mode == "F" or deep.min() < 0 or deep.max() > 65535:
            raise InputError(
                f"{path} has 32-bit or signed pixels, so its white is unknown. Save it with 8 or "
                "16 bits a channel."
            )
        grey = np.where(deep == image.info.get("transparency"), 255, np.rint(deep / 257))
        return np.dstack([grey] * 3).astype(np.uint8)
    rgba = np.asarray(image.convert("RGBA"), dtype=np.float64)
    opacity = rgba[..., 3:] / 255
    return np.asarray(np.rint(rgba[..., :3] * opacity + 255 * (1 - opacity)), dtype=np.uint8)


def _batches(numbers: Sequence[int]) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    from PIL import Image

    script = fetch("cifar10", "cifar10_labels.js").read_text()
    labels = np.array(json.loads(script[script.index("[") : script.rindex("]") + 1]), np.int64)
    batches = []
    for number in numbers:
        # Each row of the sheet's pixels is one whole image.
        with Image.open(fetch("cifar10", f"cifar10_batch_{number}.png")) as sheet:
            batches.append(np.asarray(sheet).reshape(_BATCH, _SIDE, _SIDE, 3))
    return np.concatenate(batches), labels.reshape(-1, _BATCH)[list(numbers)].ravel()
