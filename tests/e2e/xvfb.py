"""A private X server, and an environment in which programs draw on it with Mesa's software drivers."""

import contextlib
import platform
import subprocess

from machine import BUILD

DESKTOP = ("VK_", "MANGOHUD", "WAYLAND_", "XDG_", "SDL_", "LIBGL_", "MESA_", "GALLIUM_", "__GLX_", "__EGL_")


@contextlib.contextmanager
def server(*options):
    """Yields the value for DISPLAY."""
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-nocursor", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield f":{int(process.stdout.readline())}"
        finally:
            process.terminate()


def environment(base, display, folder):
    """`base`, cut off from the user's desktop and from any real GPU."""
    return {name: value for name, value in base.items() if not name.startswith(DESKTOP)} | {
        "DISPLAY": display,
        "HOME": str(folder),
        "XDG_RUNTIME_DIR": str(folder),
        "DBUS_SESSION_BUS_ADDRESS": f"unix:path={folder}/nowhere",
        "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={folder}/nowhere",
        "VK_DRIVER_FILES": f"/usr/share/vulkan/icd.d/lvp_icd.{platform.machine()}.json",
        "NODEVICE_SELECT": "1",
        "LIBGL_ALWAYS_SOFTWARE": "1",
        "__GLX_VENDOR_LIBRARY_NAME": "mesa",
        "__EGL_VENDOR_LIBRARY_FILENAMES": "/usr/share/glvnd/egl_vendor.d/50_mesa.json",
        "LP_NUM_THREADS": "1",
        "MESA_SHADER_CACHE_DIR": str(BUILD / "tests"),
    }
