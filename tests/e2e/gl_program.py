"""A program that loads the real GL with dlopen and dlsym, as SDL does, and fails if its state is disturbed.

    gl_program.py glx|core|es|damage FRAMES [side_px=N] [layers=N] [sleep_ms=N] [lives=N] [threads=N]
                  [own_names=1] [lists=1]

It logs when each frame of its first thread ends to the file "frames".
"""

import ctypes
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_char_p, c_int, c_uint, c_void_p

KIND, FRAMES = sys.argv[1], int(sys.argv[2])
OPTIONS = {name: int(value) for name, value in (word.split("=") for word in sys.argv[3:])}
INVALID_ENUM, TIME_ELAPSED, QUERY_BUFFER, QUERY_BUFFER_BINDING = 0x500, 0x88BF, 0x9192, 0x9193
SAMPLES_PASSED, COMPILE = 0x8914, 0x1300
EGL_NONE, EGL_SUCCESS, EGL_BAD_SURFACE = 0x3038, 0x3000, 0x300D


class Pointer(c_void_p):
    """ctypes leaves a subclass as it is, so it can be passed on."""


def pointer(function, *arguments):
    function.restype = Pointer
    result = function(*arguments)
    assert result, function
    return result


def integers(*values):
    return (c_int * len(values))(*values)


x11 = ctypes.CDLL("libX11.so.6")
library = ctypes.CDLL("libGL.so.1" if KIND == "glx" else "libEGL.so.1")


def gl(name):
    look_up = library.glXGetProcAddressARB if KIND == "glx" else library.eglGetProcAddress
    return ctypes.CFUNCTYPE(c_int)(pointer(look_up, c_char_p(name.encode())).value)


class Glx:
    def __init__(self, display, window):
        self.display, self.window = display, window
        visual = pointer(library.glXChooseVisual, display, 0, integers(4, 5, 8, 8, 0))
        self.context = pointer(library.glXCreateContext, display, visual, None, 1)
        assert library.glXMakeCurrent(display, window, self.context)

    def swap(self):
        library.glXSwapBuffers(self.display, self.window)

    def close(self):
        library.glXMakeCurrent(self.display, None, None)
        library.glXDestroyContext(self.display, self.context)


class Egl:
    def __init__(self, display, window):
        self.display, config = pointer(library.eglGetDisplay, display), Pointer()
        assert library.eglInitialize(self.display, None, None)
        assert library.eglBindAPI(0x30A0 if KIND == "es" else 0x30A2)
        wanted = integers(0x3024, 8, 0x3040, 4 if KIND == "es" else 8, EGL_NONE)
        assert library.eglChooseConfig(self.display, wanted, byref(config), 1, byref(c_int()))
        version = integers(0x3098, 2, EGL_NONE) if KIND == "es" else integers(0x3098, 3, 0x30FB, 3, EGL_NONE)
        self.context = pointer(library.eglCreateContext, self.display, config, None, version)
        self.surface = pointer(library.eglCreateWindowSurface, self.display, config, window, None)
        assert library.eglMakeCurrent(self.display, self.surface, self.surface, self.context)

    def swap(self):
        if KIND == "damage":
            assert gl("eglSwapBuffersWithDamageKHR")(self.display, self.surface, integers(0, 0, 8, 8), 1)
        else:
            assert library.eglSwapBuffers(self.display, self.surface)
        assert library.eglGetError() == EGL_SUCCESS

    def close(self):
        assert not library.eglSwapBuffers(self.display, None)
        assert library.eglGetError() == EGL_BAD_SURFACE
        library.eglMakeCurrent(self.display, None, None, None)
        library.eglDestroySurface(self.display, self.surface)
        library.eglDestroyContext(self.display, self.context)


def draw():
    gl("glFlush")()
    for layer in range(OPTIONS.get("layers", 0)):
        gl("glEnable")(0x0BE2)  # blending, so that no layer hides another
        gl("glBlendFunc")(1, 1)
        gl("glRecti")(-1, -1, 1, 1 + layer)
    time.sleep(OPTIONS.get("sleep_ms", 0) / 1e3)


def use_own_query_names():
    """Old OpenGL lets a program choose them."""
    for name in range(2, 6):
        gl("glBeginQuery")(SAMPLES_PASSED, name)
        gl("glEndQuery")(SAMPLES_PASSED)


def flush_in_a_list():
    gl("glNewList")(1, COMPILE)
    gl("glFlush")()
    gl("glEndList")()


def live(display, window, log):
    """One context's life, with a query running and a query buffer bound across every swap."""
    context = (Glx if KIND == "glx" else Egl)(display, window)
    suffix, query, buffer, bound = "EXT" * (KIND == "es"), c_uint(), c_uint(), c_int()
    gl("glGenQueries" + suffix)(1, byref(query))
    if KIND != "es":
        gl("glGenBuffers")(1, byref(buffer))
        gl("glBindBuffer")(QUERY_BUFFER, buffer)
    for frame in range(FRAMES):
        gl("glBeginQuery" + suffix)(TIME_ELAPSED, query)
        gl("glClear")(0x4000)
        draw()
        if OPTIONS.get("own_names") and frame > 5:
            use_own_query_names()
        if OPTIONS.get("lists"):
            flush_in_a_list()
        if frame % 2:
            gl("glEnable")(0)
        context.swap()
        gl("glEndQuery" + suffix)(TIME_ELAPSED)
        if KIND != "es":
            gl("glGetIntegerv")(QUERY_BUFFER_BINDING, byref(bound))
        assert (gl("glGetError")(), bound.value) == (INVALID_ENUM * (frame % 2), buffer.value), frame
        if log:
            print(time.monotonic(), file=log, flush=True)
    context.close()


def run(log):
    display = pointer(x11.XOpenDisplay, None)
    root, side_px = pointer(x11.XDefaultRootWindow, display), OPTIONS.get("side_px", 32)
    window = pointer(x11.XCreateSimpleWindow, display, root, 0, 0, side_px, side_px, 0, None, None)
    x11.XMapWindow(display, window)
    for life in range(OPTIONS.get("lives", 1)):
        x11.XResizeWindow(display, window, side_px + life, side_px)
        x11.XSync(display, 0)
        live(display, window, log)


x11.XInitThreads()
with open("frames", "a") as file, ThreadPoolExecutor() as pool:
    list(pool.map(run, [file] + [None] * (OPTIONS.get("threads", 1) - 1)))
