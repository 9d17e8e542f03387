#!/usr/bin/env python3
"""rocm_smi.py BUILD LIBRARY SNAPSHOT...: PART's AMD readings beside ROCm SMI's, on copies of sysfs.

LIBRARY is librocm_smi64.so, and a snapshot is a folder that holds card0/device. It needs root: ROCm SMI
looks only at /sys, so the copy is mounted there, in a namespace of this process's own. It only reads."""

import ctypes
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CLONE_NEWNS = 0x20000
ADDRESS, LOCATION = "0000:03:00.0", 0x300
EDGE, CURRENT = 0, 0


def build_tree(snapshot: Path, root: Path) -> None:
    device = root / "devices/pci0000:00" / ADDRESS
    shutil.copytree(next(snapshot.glob("card*/device")), device)
    links = {root / "class/hwmon" / path.name: path for path in device.glob("hwmon/*")}
    links |= {path / "device": device for path in device.glob("hwmon/*")}
    for name in ("card0", "renderD128"):
        links |= {device / "drm" / name / "device": device, root / "class/drm" / name: device / "drm" / name}
    for link, target in links.items():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(os.path.relpath(target, link.parent))
    (device / "vendor").write_text("0x1002\n")
    node = root / "class/kfd/kfd/topology/nodes/0"
    (node / "io_links").mkdir(parents=True)
    properties = {
        "simd_count": 1,
        "location_id": LOCATION,
        "domain": 0,
        "hive_id": 0,
        "drm_render_minor": 128,
    }
    properties |= {"simd_arrays_per_engine": 1, "cu_per_simd_array": 1, "array_count": 1, "unique_id": 1}
    (node / "properties").write_text("".join(f"{key} {value}\n" for key, value in properties.items()))
    (node / "gpu_id").write_text("1\n")
    (node / "name").write_text("gpu\n")


def read_rocm(library: ctypes.CDLL) -> dict[str, float | None]:
    def ask(name: str, unit: float, *before: int, outputs: int = 1, pick: int = 0) -> float | None:
        values = [ctypes.c_int64() for _ in range(outputs)]
        status = getattr(library, f"rsmi_dev_{name}_get")(0, *before, *map(ctypes.byref, values))
        return values[pick].value / unit if status == 0 else None

    if library.rsmi_init(ctypes.c_uint64(0)) != 0:
        sys.exit("ROCm SMI does not start on this tree")
    readings = {
        "power_w": ask("power", 1e6, outputs=2),
        "power_limit_w": ask("power_cap", 1e6, 0),
        "power_limit_max_w": ask("power_cap_range", 1e6, 0, outputs=2),
        "power_limit_min_w": ask("power_cap_range", 1e6, 0, outputs=2, pick=1),
        "power_limit_default_w": ask("power_cap_default", 1e6),
        "temperature_c": ask("temp_metric", 1e3, EDGE, CURRENT),
        "utilization": ask("busy_percent", 100),
    }
    for key, clock in (("core_mhz", 0), ("memory_mhz", 4)):
        table = (
            ctypes.c_uint32 * 128
        )()  # a flag, the count, the current level, and 64-bit hertz from byte 16
        is_read = library.rsmi_dev_gpu_clk_freq_get(0, clock, table) == 0 and table[2] < table[1]
        readings[key] = table[4 + 2 * table[2]] / 1e6 if is_read else None
    library.rsmi_shut_down()
    return readings


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    if ctypes.CDLL(None).unshare(CLONE_NEWNS) != 0:
        sys.exit("mounting needs root")
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    subprocess.run(["mount", "-t", "tmpfs", "own", "/dev/shm"], check=True)
    env = os.environ | {"PART_READ_ONLY": "1", "PART_NVML_LIBRARY": "", "PART_SYSFS_ROOT": "/sys"}
    for snapshot in map(Path, sys.argv[3:]):
        with tempfile.TemporaryDirectory() as root:
            build_tree(snapshot, Path(root))
            subprocess.run(["mount", "--bind", "-o", "ro", root, "/sys"], check=True)
            theirs = read_rocm(ctypes.CDLL(sys.argv[2]))
            listing = subprocess.check_output([Path(sys.argv[1], "part"), "devices", "--json"], env=env)
            subprocess.run(["umount", "/sys"], check=True)
        (ours,) = json.loads(listing)["devices"]
        same = [key for key, value in theirs.items() if value is not None and ours[key] == value]
        others = [f"{key} {ours[key]} against {theirs[key]}" for key in theirs if ours[key] != theirs[key]]
        print(f"{snapshot.name}: {len(same)} equal; {', '.join(others) or 'no difference'}")


if __name__ == "__main__":
    main()
