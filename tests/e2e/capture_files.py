"""One made-up run as each tool would save it, and what a spreadsheet makes of a table."""

import json
import math
import re

COUNT = 120
FRAME_MS = [round(14 + 4 * math.sin(i / 9) + i % 3, 3) for i in range(COUNT)]
MEAN_MS = sum(FRAME_MS) / COUNT


def table(columns, frames=FRAME_MS, above=()):
    """Each column is a value, or a function of the frame time and the seconds so far."""
    rows, time_s = [*above, list(columns)], 0
    for ms in frames:
        time_s += ms / 1e3
        cells = [cell(ms, time_s) if callable(cell) else cell for cell in columns.values()]
        rows.append([f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in cells])
    return rows


def frame_ms(ms, _):
    return float(ms)


def busy_ms(ms, _):
    return 0.97 * ms


PROCESS = {"Application": "game.exe", "ProcessID": 7, "SwapChainAddress": "0x1F", "SyncInterval": 0}
MANGOHUD_TITLE = [["os", "cpu", "gpu", "ram"], ["Linux", "Ryzen", "Radeon", "16"]]


def mangohud(per_ms, **extra):
    rates = {"fps": lambda ms, _: 1e3 / ms, "frametime": lambda ms, _: float(ms * per_ms)}
    rest = {"gpu_load": 99, "gpu_core_clock": 2000, "gpu_power": 150, "elapsed": lambda _, s: int(s * 1e9)}
    return table(rates | extra | rest, above=MANGOHUD_TITLE)


def stamp(_, time_s):
    return f"2026/07/14 08:12:{time_s:06.3f}"


# By name: the format, the rows, and the power that it holds.
TABLES = {
    "presentmon1": (
        "presentmon",
        table(PROCESS | {"msBetweenPresents": frame_ms, "msGPUActive": busy_ms}),
        None,
    ),
    "presentmon2": (
        "presentmon",
        table(PROCESS | {"FrameTime": frame_ms, "CPUBusy": 3.5, "GPUBusy": busy_ms}),
        None,
    ),
    "presentmon3": (
        "presentmon",
        table(
            PROCESS
            | {
                "FrameType": "Application",
                "MsBetweenPresents": frame_ms,
                "MsGPUBusy": busy_ms,
                "MsUntilDisplayed": "NA",
            }
        ),
        None,
    ),
    "frameview": (
        "frameview",
        table(
            PROCESS
            | {
                "GPU": "RTX",
                "MsBetweenPresents": frame_ms,
                "GPU0Util(%)": 99,
                "PCAT Power Total(W)": "NA",
                "NV Pwr(W) (API)": 150.5,
            }
        ),
        150.5,
    ),
    "ocat": (
        "ocat",
        table(PROCESS | {"MsBetweenPresents": frame_ms, "Motherboard": "", "GPU #": "", "GPU": "RTX"}),
        None,
    ),
    "capframex": (
        "capframex",
        table(
            PROCESS | {"MsBetweenPresents": frame_ms, "Dropped": 0},
            above=[["//GameName=Game"], ["//GPU=RTX"]],
        ),
        None,
    ),
    "mangohud-us": ("mangohud", mangohud(1e3), 150),
    "mangohud-ms": ("mangohud", mangohud(1, cpu_power=30), 150),
    "query": (
        "nvidia-smi",
        table(
            {
                "timestamp": stamp,
                "index": 0,
                "utilization.gpu [%]": lambda ms, _: int(4 * ms),
                "power.draw [W]": 150.5,
            }
        ),
        150.5,
    ),
    "dmon": (
        "nvidia-smi-dmon",
        table(
            {"# gpu": 0, "pwr": 150, "gtemp": 60, "mtemp": "-", "sm": lambda ms, _: int(4 * ms), "pclk": 1900}
        ),
        150,
    ),
    "load": ("load", table({"frame": 1, "frame_ms": frame_ms}), None),
}


def capframex_json(runs=1):
    sensors = {
        "MeasureTime": {"Values": [1, 2]},
        "cpu": {"Name": "CPU Package", "Type": "Power", "Values": [9, 9]},
    }
    sensors["gpu"] = {"Name": "GPU Power", "Type": "Power", "Values": [150, 150]}
    run = {"CaptureData": {"Dropped": [False] * COUNT, "MsBetweenPresents": FRAME_MS}, "SensorData2": sensors}
    return json.dumps(
        {"Info": {"ProcessName": "game.exe", "Comment": 'a [1, "2]'}, "Runs": [run] * runs}, indent=1
    )


def saved(rows, separator=",", ending="\n", cell=lambda text: text):
    return "".join(separator.join(map(cell, row)) + ending for row in rows)


def with_decimal_comma(text):
    return text.replace(".", ",") if re.fullmatch(r"[\d.]+", text) else text


def with_units(rows):
    patterns = {
        "ms": "ms[BG]|frame_ms|FrameTime|Busy",
        "W": r"\(W\)|\[W\]|gpu_power|pwr",
        "%": "%|gpu_load|^sm",
    }
    header = rows[-COUNT - 1]
    units = [
        next((f" {u}" for u, p in patterns.items() if re.search(p, name.replace("Ms", "ms"))), "")
        for name in header
    ]
    return rows[:-COUNT] + [
        [cell + unit * cell[:1].isdigit() for cell, unit in zip(row, units, strict=True)]
        for row in rows[-COUNT:]
    ]


def spreadsheet_forms(rows):
    """Files that must all mean the same."""
    width = max(map(len, rows))
    padded = [row + [""] * (width - len(row)) for row in rows]
    european = saved(padded, ";", "\r\n", with_decimal_comma)
    texts = {
        "semicolons and decimal commas": european,
        "quoted decimal commas": saved(rows, cell=lambda text: f'"{with_decimal_comma(text)}"'),
        "tabs": saved(rows, "\t"),
        "a BOM": "\ufeff" + saved(rows),
        "CRLF": saved(rows, ending="\r\n"),
        "capitals": saved(rows).upper(),
        "small letters": saved(rows).lower(),
        "a title": saved([["My run, on Tuesday"], [""] * width, *padded]),
        "blank rows": saved([each for row in padded for each in (row, [""] * width, [])]),
        "units": saved(with_units(rows)),
        "N/A": saved(rows, cell=lambda text: "#N/A" if text in ("NA", "-") else text),
        "no last line ending": saved(rows)[:-1],
        "a cut-off last line": saved(rows) + ",".join(rows[-1][:-1]),
    }
    return {name: text.encode() for name, text in texts.items()} | {
        "UTF-16": saved(rows, "\t", "\r\n").encode("utf-16"),
        "all at once": european.upper().encode("utf-16"),
    }
