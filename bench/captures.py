#!/usr/bin/env python3
"""captures.py BUILD CAPTURE...: how fast `part inspect` reads each, repeated to 20 MB and to 200 MB.

`wc -l`, which only looks at each byte, is measured beside it."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SMALL_BYTES, FACTOR, REPEATS, LEAST_MB_PER_S = 20_000_000, 10, 5, 100


def write_repeated(capture: Path, path: Path, factor: int) -> None:
    text = capture.read_bytes()
    if text.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{"):
        document = json.loads(text)
        runs = json.dumps(document.pop("Runs"))[1:-1].encode()
        head, body, tail = json.dumps(document)[:-1].encode() + b', "Runs": [' + runs, b"," + runs, b"]}"
    else:
        lines = text.splitlines(keepends=True)[:-1]
        head, body, tail = b"".join(lines), b"".join(lines[len(lines) // 2 :]), b""
    with open(path, "wb") as file:
        file.write(head)
        for _ in range(factor * (SMALL_BYTES // len(body)) - len(head) // len(body)):
            file.write(body)
        file.write(tail)


def run(*words: str | Path) -> tuple[float, float]:
    """Seconds, and the peak memory in MB."""
    began_s = time.perf_counter()
    result = subprocess.run(["time", "-f", "%M", *words], capture_output=True, check=True)
    return time.perf_counter() - began_s, int(result.stderr.split()[-1]) / 1e3


def measure(part: Path, capture: Path, folder: Path) -> bool:
    small, large = folder / "small", folder / "large"
    write_repeated(capture, small, 1)
    write_repeated(capture, large, FACTOR)
    os.sync()
    rounds = [
        (run(part, "inspect", small), run(part, "inspect", large), run("wc", "-l", large))
        for _ in range(REPEATS)
    ]
    small_s, large_s, peer_s = (statistics.median(each[i][0] for each in rounds) for i in range(3))
    small_mb, large_mb = rounds[0][0][1], rounds[0][1][1]
    size_mb = large.stat().st_size / 1e6
    scale = FACTOR * small.stat().st_size / large.stat().st_size
    times, memories = scale * large_s / small_s, scale * large_mb / small_mb
    is_met = size_mb / large_s >= LEAST_MB_PER_S and max(times, memories) <= FACTOR
    print(
        f"{'ok' if is_met else 'SHORT':5} {capture.name:46} {size_mb / large_s:5.0f} {size_mb / peer_s:6.0f} "
        f"{times:6.1f} {memories:7.1f} {large_mb:5.0f}",
        flush=True,
    )
    return is_met


def main() -> int:
    if len(sys.argv) < 3:
        print(__doc__, file=sys.stderr)
        return 2
    print(
        f"At least {LEAST_MB_PER_S} MB/s, and {FACTOR} times the length for at most {FACTOR} times the cost."
    )
    print(f"{'':52}  MB/s  wc -l x time  memory    MB")
    with tempfile.TemporaryDirectory() as folder:
        verdicts = [
            measure(Path(sys.argv[1], "part").resolve(), Path(name), Path(folder)) for name in sys.argv[2:]
        ]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
