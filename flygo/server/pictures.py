"""The pictures that viewers have uploaded for two-image choices."""

import asyncio
import io
from uuid import uuid4

import numpy as np
from PIL import Image

from flygo.arrays import FloatArray
from flygo.experiments.image_loading import decode_image
from flygo.protocol.errors import ApiError, label_errors
from flygo.protocol.jobs import Picture

MAX_PICTURE_COUNT = 64


class PictureStore:
    def __init__(self) -> None:
        self._pictures: dict[str, tuple[Picture, FloatArray]] = {}
        self._decode_lock = asyncio.Lock()  # Bounds peak memory to that of one image.

    async def add_picture(self, content: bytes, name: str) -> Picture:
        async with self._decode_lock:
            with label_errors("invalid_picture", file=name):
                pixels = await asyncio.to_thread(decode_image, content)
        picture = Picture(uuid4().hex, name)
        self._pictures = dict([*self._pictures.items(), (picture.id, (picture, pixels))][-MAX_PICTURE_COUNT:])
        return picture

    def get_picture(self, picture_id: str) -> tuple[Picture, FloatArray]:
        """Return the picture and its pixels, float32[height, width, 3]."""
        if picture_id not in self._pictures:
            raise ApiError("not_found", f"There is no picture {picture_id!r}. Upload it again.", "picture_missing")
        return self._pictures[picture_id]

    def encode_png(self, picture_id: str) -> bytes:
        file = io.BytesIO()
        Image.fromarray(np.rint(255 * self.get_picture(picture_id)[1]).astype(np.uint8)).save(file, "PNG")
        return file.getvalue()
