"""Arrays and Pillow images as grey pixels, and as records."""

import importlib
import itertools
import math
import os
from collections.abc import Iterable, Iterator
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np
from glyphd._arguments import warn
from glyphd._records import RECORD
from numpy.typing import ArrayLike, NDArray

from . import _native

# Of one call into the encoder. This bounds the memory for conversions, and the wait after Ctrl-C.
_BLOCK_PIXELS = 1 << 20
_LUMA = (0.299, 0.587, 0.114)


@runtime_checkable
class PillowImage(Protocol):
    def getexif(self) -> Any: ...


Image = ArrayLike | PillowImage


def _pixels_of(image: Any) -> NDArray[Any]:
    if isinstance(image, str | os.PathLike):
        raise TypeError(f"{image!r} is not an image: pass PIL.Image.open(path), or read whole pages with glyphd.Reader")
    if not isinstance(image, np.ndarray) and isinstance(image, PillowImage):
        image = importlib.import_module("PIL.ImageOps").exif_transpose(image)
        if not image.mode.startswith(("I", "F")):  # Pillow would clip these to 8 bits
            transparent = image.mode.upper().endswith("A") or "transparency" in image.info
            image = image.convert("RGBA" if transparent else "L")
    return np.asarray(image)


def _without_colour(stack: NDArray[Any]) -> NDArray[Any]:
    """From n x height x width x channels: grey, grey and alpha, RGB or RGBA."""
    channels = stack.shape[3]
    if channels == 1:
        return stack[..., 0]
    grey = stack[..., 0].astype(float) if channels == 2 else stack[..., :3] @ _LUMA
    if channels in (2, 4):
        alpha = stack[..., -1] / np.maximum(stack[..., -1].max(axis=(1, 2), keepdims=True), 1e-9, dtype=float)
        white = np.maximum(stack.max(axis=(1, 2, 3)), 255 if stack.dtype == np.uint8 else 1e-9, dtype=float)[
            :, None, None
        ]
        shown = white + (grey - white) * alpha
        white_ink = np.ptp(shown, axis=(1, 2), keepdims=True) < white / 255
        grey = np.where(white_ink, white * (1 - alpha), shown)
    return grey.round().astype("u1") if stack.dtype == np.uint8 else grey


def _grey(stack: NDArray[Any]) -> NDArray[np.uint8]:
    """As glyphctl reads a .npy file: bytes are grey values, unless they span too little to be, such as 0 and 1. Other
    numbers span each image's own range."""
    if stack.dtype.kind not in "biuf":
        raise TypeError(f"an image holds numbers, not {stack.dtype}")
    if 0 in stack.shape[1:]:
        raise ValueError(f"an image of shape {stack.shape[1:]} has no pixels")
    if stack.ndim == 4:
        stack = _without_colour(stack)
    as_it_is = stack.max(axis=(1, 2), keepdims=True) > 16 if stack.dtype == np.uint8 else np.False_
    if as_it_is.all():
        return np.ascontiguousarray(stack)
    values = stack.astype(float)
    low, high = values.min(axis=(1, 2), keepdims=True), values.max(axis=(1, 2), keepdims=True)
    if not np.isfinite(low).all() or not np.isfinite(high).all():
        raise ValueError("an image holds NaN or an infinite value")
    shares = np.where(high > low, (values - low) / np.where(high > low, high - low, 1), values > 0)
    return np.where(as_it_is, stack, 255 * shares + 0.5).astype("u1", order="C")


def _channels_last(stack: NDArray[Any]) -> NDArray[Any]:
    if stack.ndim == 4 and stack.shape[3] > 4 >= stack.shape[1]:
        return np.moveaxis(stack, 1, 3)
    return stack


def grey_image(image: Image) -> NDArray[np.uint8]:
    pixels = _pixels_of(image)
    stack = _channels_last(pixels[None])
    if stack.ndim != 3 and (stack.ndim != 4 or stack.shape[3] > 4):
        raise ValueError(f"an image is height x width, with up to 4 channels, not shape {pixels.shape}")
    return np.asarray(_grey(stack)[0])


def is_one_image(pixels: NDArray[Any]) -> bool:
    """Three axes are a stack, unless the last could only be channels."""
    return pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] in (1, 3, 4) and min(pixels.shape[:2]) >= 8)


def _check_not_flattened(pixels: NDArray[Any]) -> None:
    """scikit-learn and OpenML keep a row of pixels for each image, which would pass for a single image."""
    height, width = pixels.shape
    side = math.isqrt(width)
    if side < 8 or side * side != width or height == width:
        return
    advice = (
        f"for {height} flattened images, pass glyphd.encode(x.reshape(-1, {side}, {side})); for one, glyphd.encode([x])"
    )
    if max(height, width) > 4 * min(height, width):
        raise ValueError(f"shape {pixels.shape} is unlikely for a glyph: {advice}")
    warn(f"shape {pixels.shape} is taken for one image: {advice}")


def _stacks(images: Any) -> Iterator[NDArray[np.uint8]]:
    """In order, each of them n x height x width."""
    if hasattr(images, "__array__") or not isinstance(images, Iterable) or isinstance(images, str):
        images = _pixels_of(images)
        if images.ndim == 2:
            _check_not_flattened(images)
        if is_one_image(images):
            images = [images]
        elif images.ndim in (3, 4) and _channels_last(images).shape[3:] <= (4,):
            step = 1 + _BLOCK_PIXELS // max(math.prod(images.shape[1:]), 1)
            yield from (_grey(_channels_last(images[at : at + step])) for at in range(0, len(images), step))
            return
        elif images.size and (images.dtype != object or images.ndim == 0):
            raise ValueError(f"images are n x height x width, with up to 4 channels, not shape {images.shape}")
    yield from (grey_image(image)[None] for image in images)


def encode(images: Image | Iterable[Image], *, ink: Literal["auto", "dark", "light"] = "auto") -> NDArray[np.void]:
    """One RECORD for each image of a glyph: from a stack, from a list of arrays or Pillow images, or from one image.

    They may have any dtype, contrast and margin, grey or colour, and up to 2,048 pixels a side. Whether the `ink` is
    darker or lighter than the paper is judged by the borders of the first 64, unless it is given.
    """
    if ink not in ("auto", "dark", "light"):
        raise ValueError(f'ink is "auto", "dark" or "light", not {ink!r}')
    stacks = _stacks(images)
    head: list[NDArray[np.uint8]] = []
    sample: list[NDArray[np.uint8]] = []
    while (wanted := _native.POLARITY_SAMPLE - sum(map(len, sample))) and (stack := next(stacks, None)) is not None:
        head.append(stack)
        sample.append(stack[:wanted])
    light_on_dark = _native.light_on_dark(sample) if ink == "auto" else ink == "light"

    encoded, block, pixels = [], [], 0
    for stack in itertools.chain(head, stacks):
        block.append(stack)
        pixels += stack.size
        if pixels >= _BLOCK_PIXELS:
            encoded.append(_native.encode(block, light_on_dark))
            block, pixels = [], 0
    return np.concatenate([*encoded, _native.encode(block, light_on_dark)]).view(RECORD)
