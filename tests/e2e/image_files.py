"""Decoders for PNG and EXR files. Each returns the width, the height, and RGB values from the top left."""

import itertools
import struct
import zlib


def paeth(left, above, corner):
    return min(left, above, corner, key=lambda value: abs(left + above - corner - value))


PNG_PREDICTORS = (
    lambda left, above, corner: 0,
    lambda left, above, corner: left,
    lambda left, above, corner: above,
    lambda left, above, corner: (left + above) // 2,
    paeth,
)


def read_png(path):
    """Only 8-bit RGB without interlacing."""
    data, at, chunks = path.read_bytes(), 8, {}
    assert data[:at] == b"\x89PNG\r\n\x1a\n"
    while at < len(data):
        size, name = struct.unpack_from(">I4s", data, at)
        chunks[name] = chunks.get(name, b"") + data[at + 8 : at + 8 + size]
        at += size + 12
    width, height, *layout = struct.unpack(">IIBBBBB", chunks[b"IHDR"])
    assert layout == [8, 2, 0, 0, 0] and b"IEND" in chunks
    filtered, values, above = zlib.decompress(chunks[b"IDAT"]), [], [0] * (3 * width + 3)
    for start in range(0, len(filtered), 3 * width + 1):
        predict, row = PNG_PREDICTORS[filtered[start]], [0, 0, 0]
        for i, difference in enumerate(filtered[start + 1 : start + 1 + 3 * width]):
            row.append((difference + predict(row[i], above[i + 3], above[i])) % 256)
        values += row[3:]
        above = row
    return width, height, values


def unzip_exr_block(packed):
    """After zlib come differences between bytes, and then a split into even and odd bytes."""
    split = bytes(itertools.accumulate(zlib.decompress(packed), lambda last, step: (last + step - 128) % 256))
    block = bytearray(len(split))
    block[0::2], block[1::2] = split[: len(split) // 2], split[len(split) // 2 :]
    return block


def read_exr(path):
    """Only scan lines of 32-bit floats with ZIP compression."""
    data, at, header = path.read_bytes(), 8, {}
    assert data[:at] == struct.pack("<II", 20000630, 2)
    while data[at]:
        name, kind, rest = data[at:].split(b"\0", 2)
        (size,) = struct.unpack_from("<I", rest)
        header[name] = rest[4 : 4 + size]
        at += len(name) + len(kind) + 6 + size
    channels = b"".join(struct.pack("<2sI4xII", name, 2, 1, 1) for name in (b"B", b"G", b"R")) + b"\0"
    assert (header[b"channels"], header[b"compression"]) == (channels, b"\3")
    assert header[b"dataWindow"] == header[b"displayWindow"]
    width, height = (last + 1 for last in struct.unpack("<4i", header[b"dataWindow"])[2:])
    values = []
    for offset in struct.unpack_from(f"<{-(-height // 16)}Q", data, at + 1):
        top, size = struct.unpack_from("<iI", data, offset)
        block = data[offset + 8 : offset + 8 + size]
        if size < 12 * width * min(16, height - top):
            block = unzip_exr_block(block)
        for row in struct.iter_unpack(f"<{3 * width}f", block):
            values += (row[plane * width + x] for x in range(width) for plane in (2, 1, 0))
    return width, height, values
