"""Writers for the forms of image that Pillow does not write. Each takes an array of rows and gives a file's bytes."""

import itertools
import struct
import zlib

import numpy as np


def _packed(values, bits):
    """Rows of samples, the highest bit first, each row padded to a whole byte."""
    if bits % 8 == 0:
        return values.astype(f">u{bits // 8}").tobytes()
    digits = (values[..., None].astype(np.uint16) >> np.arange(bits - 1, -1, -1, dtype=np.uint16)) & 1
    return np.packbits(digits.reshape(len(values), -1).astype(np.uint8), axis=1).tobytes()


def tiff_of(pixels, bits, photometric=None, tile=None, planes=False, tags=None):
    pixels = np.atleast_3d(pixels)
    height, width, bands = pixels.shape
    blocks = np.dsplit(pixels, bands) if planes else [pixels]
    if tile:
        padded = [np.pad(block, [(0, -height % tile), (0, -width % tile), (0, 0)]) for block in blocks]
        corners = list(itertools.product(range(0, height, tile), range(0, width, tile)))
        blocks = [block[y : y + tile, x : x + tile] for block in padded for y, x in corners]
    data = [_packed(block, bits) for block in blocks]
    sizes = [len(block) for block in data]
    offsets = list(itertools.accumulate(sizes, initial=8))
    fields = {256: width, 257: height, 258: [bits] * bands, 259: 1, 277: bands, 284: 1 + planes}
    fields[262] = (1 if bands < 3 else 2) if photometric is None else photometric
    fields |= {322: tile, 323: tile, 324: offsets[:-1], 325: sizes} if tile else {273: offsets[:-1], 279: sizes}
    body, entries = b"".join(data), b""
    for tag, values in sorted((fields | (tags or {})).items()):
        values = np.atleast_1d(values).astype(">u4")
        entries += struct.pack(">HHII", tag, 4, len(values), values[0] if len(values) == 1 else 8 + len(body))
        body += values.tobytes()
    return (
        b"MM\0*" + struct.pack(">I", 8 + len(body)) + body + struct.pack(">H", len(entries) // 12) + entries + bytes(4)
    )


def png_of(pixels, bits):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    height, width, bands = pixels.shape
    header = struct.pack(">IIBBxxx", width, height, bits, {1: 0, 2: 4, 3: 2, 4: 6}[bands])
    rows = zlib.compress(b"".join(b"\0" + _packed(row[None], bits) for row in pixels), 1)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + rows) + chunk(b"IEND")


def pnm_of(pixels, most, plain=False):
    kind = (2 if plain else 5) + (pixels.ndim == 3)
    data = " ".join(map(str, pixels.ravel().tolist())).encode() if plain else _packed(pixels, 8 if most < 256 else 16)
    return b"P%d\n%d %d\n%d\n" % (kind, pixels.shape[1], pixels.shape[0], most) + data


def bmp_of(grey, form):
    """`grey` has a width that 4 divides."""
    height, width = grey.shape

    def info(height, bits, compression):
        return struct.pack("<IiiHHI20x", 40, width, height, 1, bits, compression)

    def runs(row):
        whole = [(len(list(run)), value) for value, run in itertools.groupby(row.tolist())]
        return b"".join(bytes([min(n - at, 255), value]) for n, value in whole for at in range(0, n, 255)) + b"\0\0"

    palette = b"".join(bytes([shade] * 3 + [0]) for shade in range(256))
    if form == "os2":
        header, data = struct.pack("<IHHHH", 12, width, height, 1, 24), np.repeat(grey[::-1], 3).tobytes()
    elif form == "565":
        header = info(height, 16, 3) + struct.pack("<3I", 0xF800, 0x7E0, 0x1F)
        data = ((grey[::-1] > 127) * 0xFFFF).astype("<u2").tobytes()
    elif form == "rle":
        header, data = info(height, 8, 1) + palette, b"".join(map(runs, grey[::-1])) + b"\0\1"
    else:
        header, data = info(-height, 8, 0) + palette, grey.tobytes()
    return b"BM" + struct.pack("<I4xI", 14 + len(header) + len(data), 14 + len(header)) + header + data
