import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from PIL import Image

from flygo.errors import FlygoError
from flygo.experiments import image_loading
from flygo.experiments.image_loading import decode_image


def encode_image(image, image_format, **options):
    content = io.BytesIO()
    image.save(content, image_format, **options)
    return content.getvalue()


def create_gradient(mode="RGB"):
    return Image.linear_gradient("L").convert(mode)


@pytest.mark.parametrize(
    "content",
    [
        *(encode_image(create_gradient(mode), "PNG") for mode in ("RGB", "RGBA", "L", "LA", "P")),
        *(encode_image(create_gradient(mode), "JPEG", progressive=True) for mode in ("RGB", "L", "CMYK")),
        encode_image(Image.fromarray(np.asarray(create_gradient("L"), np.uint16) * 257), "PNG"),
        encode_image(create_gradient(), "MPO", save_all=True, append_images=[Image.new("RGB", (64, 64))]),
    ],
    ids=lambda content: str(len(content)),
)
def test_every_kind_of_png_and_jpeg_reads_alike(content):
    expected = np.broadcast_to(np.linspace(0, 1, 64)[:, None, None], (64, 64, 3))
    np.testing.assert_allclose(decode_image(content), expected, atol=0.03)


def test_exif_orientation_is_applied():
    exif = Image.Exif()
    exif[0x0112] = 6
    image = decode_image(encode_image(create_gradient().rotate(90).resize((4000, 3000)), "JPEG", exif=exif))
    assert image[0].mean() < 0.2 < 0.8 < image[-1].mean()


def test_transparency_shows_as_white():
    assert decode_image(encode_image(Image.new("RGBA", (1, 900)), "PNG")).min() == 1


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"h8 i9",
        encode_image(create_gradient(), "GIF"),
        encode_image(create_gradient(), "PNG")[:200],
        encode_image(create_gradient(), "JPEG")[:900],
    ],
    ids=["empty", "text", "gif", "cut png", "cut jpeg"],
)
def test_incomplete_or_unsupported_image_is_refused(content):
    with pytest.raises(FlygoError, match="not a whole PNG or JPEG"):
        decode_image(content)


@pytest.mark.slow
def test_images_past_the_limits_are_refused():
    with pytest.raises(FlygoError, match="25 MB"):
        decode_image(bytes(image_loading.MAX_BYTES + 1))
    for side in (10_500, 14_000):
        with pytest.raises(FlygoError, match="110 megapixels"):
            decode_image(encode_image(Image.new("1", (side, side)), "PNG"))


@pytest.mark.parametrize("size", [(1, 1), (5, 3), (63, 200), (1001, 777)])
def test_central_square_is_shown_at_any_size(size):
    extent, image = min(size), Image.new("RGB", size, "blue")
    left, top = ((length - extent) // 2 for length in size)
    image.paste("red", (left, top, left + extent, top + extent))
    assert (decode_image(encode_image(image, "PNG")) == (1, 0, 0)).all()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_png_of_108_megapixels_is_decoded_with_one_byte_a_pixel(tmp_path):
    Image.new("1", (10_400, 10_400)).save(tmp_path / "large.png")
    script = """
import pathlib, re, sys
from flygo.experiments.image_loading import read_image_file
def read_peak_kb():
    return int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
before_kb = read_peak_kb()
assert read_image_file(pathlib.Path(sys.argv[1])).max() == 0
print(read_peak_kb() - before_kb)
"""
    growth_kb = int(subprocess.check_output([sys.executable, "-c", script, tmp_path / "large.png"]))
    assert growth_kb < 140_000


def set_declared_size(content, width, height):
    """Rewrite the size in the header of a PNG or a progressive JPEG."""
    if content.startswith(b"\x89PNG"):
        header = b"IHDR" + struct.pack(">II", width, height) + content[24:29]
        return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]
    start = content.index(b"\xff\xc2") + 5
    return content[:start] + struct.pack(">HH", height, width) + content[start + 4 :]


@pytest.mark.parametrize(
    ("mode", "image_format", "size"),
    [("RGBA", "PNG", (10_400, 10_400)), ("1", "PNG", (1, 50_000_000)), ("RGB", "JPEG", (10_400, 10_400))],
)
def test_image_that_needs_too_much_memory_is_refused_from_its_header(mode, image_format, size):
    content = set_declared_size(encode_image(create_gradient(mode), image_format, progressive=True), *size)
    with pytest.raises(FlygoError, match="MB to decode, and the limit is 200 MB"):
        decode_image(content)
