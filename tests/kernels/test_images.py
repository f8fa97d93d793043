import io
import struct
import zlib

import numpy as np
import pytest
from _fhecast_workloads.images import (
    CLASSES,
    held_out_images,
    read_image,
    training_images,
)
from PIL import Image

from fhecast.data import MissingError
from fhecast.errors import InputError

PIXELS = np.random.default_rng(0).integers(0, 256, (32, 32, 3), dtype=np.uint8)
GREY = PIXELS[..., 0]


@pytest.fixture
def cifar10(mirror):
    if not (mirror / "cifar10").is_dir():
        pytest.skip("FHECAST_MIRROR holds no copy of CIFAR-10")


def saved(folder, pixels, name="image.png", **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(folder / name, **options)
    return folder / name


def test_the_held_out_images_are_the_first_test_images(cifar10):
    images, labels = held_out_images()
    assert (images.shape, images.dtype, labels.shape) == ((1000, 32, 32, 3), np.uint8, (1000,))
    assert [CLASSES[label] for label in labels[:5]] == ["cat", "ship", "ship", "airplane", "frog"]
    assert images[0, 0, 0].tolist() == [158, 112, 49]


def test_every_training_batch_matches_its_labels(cifar10):
    images, labels = training_images()
    assert (images.shape, images.dtype, labels.shape) == ((4000, 32, 32, 3), np.uint8, (4000,))
    assert [CLASSES[label] for label in labels[:4]] == ["frog", "truck", "truck", "deer"]
    # The nearest class mean gets about 27% right, and 10% with the labels out of step.
    held_out, held_out_labels = held_out_images()
    means = np.array([held_out[held_out_labels == k].mean(axis=0).ravel() for k in range(10)])
    distances = (means**2).sum(axis=1) - 2.0 * images.reshape(4000, -1) @ means.T
    assert (distances.argmin(axis=1) == labels).reshape(4, 1000).mean(axis=1).min() > 0.2


def test_without_the_data_the_images_are_missing(monkeypatch):
    monkeypatch.delenv("FHECAST_MIRROR", raising=False)
    with pytest.raises(MissingError):
        held_out_images()


@pytest.mark.parametrize("name", ["a.png", "a.bmp", "a.tiff", "a.ppm", "a.webp"])
def test_a_lossless_file_gives_its_pixels(tmp_path, name):
    image = read_image(saved(tmp_path, PIXELS, name, lossless=True))
    np.testing.assert_array_equal(image, PIXELS, strict=True)


@pytest.mark.parametrize("mode", ["RGB", "CMYK"])
def test_a_jpeg_gives_its_colour(tmp_path, mode):
    path = saved(tmp_path, Image.new("RGB", (32, 32), (200, 30, 90)).convert(mode), "a.jpg")
    assert np.abs(read_image(path) - np.array([200, 30, 90])).max() <= 3


@pytest.mark.parametrize("name", ["a.png", "a.tiff", "a.pgm"])
@pytest.mark.parametrize("grey", [GREY, GREY.astype(np.uint16) * 257], ids=["8-bit", "16-bit"])
def test_grey_fills_three_channels(tmp_path, grey, name):
    image = read_image(saved(tmp_path, grey, name))
    np.testing.assert_array_equal(image, np.dstack([GREY] * 3), strict=True)


@pytest.mark.parametrize("name", ["a.png", "a.gif"])
def test_a_palette_is_looked_up(tmp_path, name):
    palette = PIXELS.reshape(-1, 3)[:256]
    image = Image.fromarray(GREY)
    image.putpalette(palette.tobytes())
    np.testing.assert_array_equal(read_image(saved(tmp_path, image, name)), palette[GREY])


@pytest.mark.parametrize(("alpha", "shown"), [(255, [0, 100, 255]), (51, [204, 224, 255])])
def test_transparency_shows_white(tmp_path, alpha, shown):
    path = saved(tmp_path, Image.new("RGBA", (32, 32), (0, 100, 255, alpha)))
    assert read_image(path)[5, 7].tolist() == shown


@pytest.mark.parametrize("name", ["a.png", "a.tiff"])
def test_the_exif_orientation_is_applied(tmp_path, name):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    path = saved(tmp_path, np.rot90(PIXELS), name, exif=exif)
    np.testing.assert_array_equal(read_image(path), PIXELS)


def test_another_size_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"image\.png is 64×48 pixels\. Crop or scale it to 32×32"):
        read_image(saved(tmp_path, Image.new("RGB", (64, 48))))


@pytest.mark.parametrize(("side", "cause"), [(10_000, "10000×10000"), (60_000, "too many pixels")])
def test_a_decompression_bomb_is_refused_by_its_header(tmp_path, recwarn, side, cause):
    path = saved(tmp_path, PIXELS)
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_image(path)
    assert not recwarn


def test_floating_point_pixels_are_refused(tmp_path):
    with pytest.raises(InputError, match="8 or 16 bits"):
        read_image(saved(tmp_path, GREY.astype(np.float32), "a.tiff"))


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n"])
def test_what_is_no_image_is_refused(tmp_path, content):
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(InputError, match=r"a\.png is not an image"):
        read_image(tmp_path / "a.png")


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM"])
def test_a_truncated_file_is_refused(tmp_path, kind):
    Image.fromarray(PIXELS).save(whole := io.BytesIO(), kind)
    (tmp_path / "a").write_bytes(whole.getvalue()[:-200])
    with pytest.raises(InputError, match="truncated or damaged"):
        read_image(tmp_path / "a")


@pytest.mark.parametrize(("name", "cause"), [("absent.png", "No such file"), (".", "directory")])
def test_a_path_that_is_no_file_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        read_image(tmp_path / name)
