"""Reads and writes weight files as the manual describes them, with no code of PART's."""

import json
import struct
import zlib

from machine import ROOT

BUILT_IN = ROOT / "data/weights/built-in.weights"


def read_weights(path=BUILT_IN):
    """Returns the first line, the JSON line, and each array by name."""
    data = path.read_bytes()
    assert struct.unpack("<I", data[-4:])[0] == zlib.crc32(data[:-4])
    first, about, numbers = data[:-4].split(b"\n", 2)
    about, arrays = json.loads(about), {}
    for entry in about["arrays"]:
        arrays[entry["name"]] = list(struct.unpack_from(f"<{entry['count']}f", numbers))
        numbers = numbers[4 * entry["count"] :]
    assert not numbers
    return first.decode(), about, arrays


def write_weights(path, first, about, arrays):
    numbers = [value for values in arrays.values() for value in values]
    data = f"{first}\n{json.dumps(about)}\n".encode() + struct.pack(f"<{len(numbers)}f", *numbers)
    path.write_bytes(data + struct.pack("<I", zlib.crc32(data)))


def write_overflowing(path, network):
    """A sound file, in which one network's sums overflow."""
    first, about, arrays = read_weights()
    arrays[network] = [3e38] * len(arrays[network])
    write_weights(path, first, about, arrays)
