/* What the hook does around a program's calls, the same for GLX and EGL.
 *
 * Each `before` is paired with an `after`. Calls that the library makes in between, as ANGLE does to the
 * system's GL, are let through. No `after` calls EGL, which would clear the error of the program's call. */
#ifndef PART_HOOKS_GL_FRAMES_H
#define PART_HOOKS_GL_FRAMES_H

#include "hooks/gl/driver.h"

/* glXGetCurrentContext or eglGetCurrentContext. */
typedef void *gl_context_finder(void);

typedef struct gl_context gl_context;

typedef struct {
    bool is_outermost;
    void *handle; /* of the context that was current */
    gl_context *context;
    uint64_t frame;
} gl_call;

/* Without `current` the frame is paced but not timed. */
gl_call gl_before_swap(gl_lookup *lookup, gl_context_finder *current, void *display, uintptr_t surface);
void gl_after_swap(gl_call call);

/* For any other call that sends commands to the GPU. `handle` is the context that is current after it. */
gl_call gl_before_flush(void);
void gl_after_flush(gl_call call, void *handle);

/* Between glNewList and glEndList. */
void gl_set_compiling_list(bool compiling);

void gl_forget_context(void *handle);
void gl_forget_display(void *display);

#endif
