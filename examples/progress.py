"""Reports a batch job's progress: part run --slowdown 5% -- python3 progress.py"""

import ctypes
import time

libpart = ctypes.CDLL("libpart.so.0")
libpart.part_connect.restype = ctypes.c_void_p
libpart.part_progress.argtypes = [ctypes.c_void_p, ctypes.c_double]
libpart.part_disconnect.argtypes = [ctypes.c_void_p]


def train(samples: int) -> None:
    """In place of a step on the GPU."""
    time.sleep(samples / 3200)


part = libpart.part_connect()  # None when the job is not governed, which every call accepts
for _ in range(100):
    train(64)
    libpart.part_progress(part, 64)
libpart.part_disconnect(part)
