"""Decodes a PNG or JPEG into the image on a tethered fly's screen."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, JpegImagePlugin

from flygo.arrays import FloatArray
from flygo.errors import FlygoError

MAX_BYTES = 25_000_000
MAX_PIXELS = 110_000_000
MAX_DECODED_BYTES = 200_000_000
SCREEN_PIXELS = 64

_BYTES_PER_PIXEL = {"1": 1, "L": 1, "P": 1, "I;16": 2}
"""In Pillow's memory. Other modes take 4."""
_BYTES_PER_ROW_OR_COLUMN = 24
"""Row pointers and the decoder's line buffers, which dominate in an image that is one pixel wide or high."""


def decode_image(content: bytes, name: str = "The picture") -> FloatArray:
    """Return the central square, upright and on white, as RGB from 0 to 1, float32[SCREEN_PIXELS, SCREEN_PIXELS, 3]."""
    if len(content) > MAX_BYTES:
        raise FlygoError(f"{name} is larger than {MAX_BYTES // 10**6} MB. Save a smaller copy.")
    pixel_limit_error = FlygoError(f"{name} has more than {MAX_PIXELS // 10**6} megapixels. Save a smaller copy.")
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(content), formats=("PNG", "JPEG"))
        if image.width * image.height > MAX_PIXELS:
            raise pixel_limit_error
        if (decoded_bytes := _estimate_decoded_bytes(image)) > MAX_DECODED_BYTES:
            raise FlygoError(
                f"{name} has {image.width:,} x {image.height:,} pixels and needs {decoded_bytes // 10**6} MB to "
                f"decode, and the limit is {MAX_DECODED_BYTES // 10**6} MB. Save a smaller copy."
            )
        screen = _resample_to_screen(image)
    except Image.DecompressionBombError as error:
        raise pixel_limit_error from error
    except (OSError, ValueError, SyntaxError) as error:
        raise FlygoError(f"{name} is not a whole PNG or JPEG. Export it as one; HEIC and WebP are not read.") from error
    return np.asarray(screen, np.float32) / 255


def read_image_file(path: Path) -> FloatArray:
    with path.open("rb") as file:
        return decode_image(file.read(MAX_BYTES + 1), str(path))


def _estimate_decoded_bytes(image: Image.Image) -> int:
    pixel_count = image.width * image.height
    if not isinstance(image, JpegImagePlugin.JpegImageFile):
        overhead = _BYTES_PER_ROW_OR_COLUMN * (image.width + image.height)
        return pixel_count * _BYTES_PER_PIXEL.get(image.mode, 4) + overhead
    if not image.info.get("progressive"):
        return pixel_count * 4 // 64  # Decoded at an eighth of its width and height.
    # A progressive decoder holds a 16-bit coefficient for every sample of every component.
    sampling_factors = [horizontal * vertical for _, horizontal, vertical, _ in image.layer]
    return 2 * pixel_count * sum(sampling_factors) // max(*sampling_factors, 1)


def _resample_to_screen(image: Image.Image) -> Image.Image:
    """Convert one strip for each row of the screen, so that no second copy of the full image is allocated."""
    image.draft("RGB", (SCREEN_PIXELS, SCREEN_PIXELS))
    extent = min(image.size)
    left, top = (image.width - extent) // 2, (image.height - extent) // 2
    square = Image.new("RGBA", (SCREEN_PIXELS, SCREEN_PIXELS))
    for row in range(SCREEN_PIXELS):
        start, stop = (top + boundary * extent // SCREEN_PIXELS for boundary in (row, row + 1))
        strip = image.crop((left, start, left + extent, max(stop, start + 1)))
        if strip.mode == "I;16":
            strip = strip.point(lambda value: value / 257)
        square.paste(strip.convert("RGBA").resize((SCREEN_PIXELS, 1), Image.Resampling.BOX), (0, row))
    square.getexif()[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
    ImageOps.exif_transpose(square, in_place=True)
    return Image.alpha_composite(Image.new("RGBA", square.size, "white"), square).convert("RGB")
