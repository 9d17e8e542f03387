/* What a context offers for timing. It is found with calls that cannot raise a GL error. */
#ifndef PART_HOOKS_GL_DRIVER_H
#define PART_HOOKS_GL_DRIVER_H

#include <stdbool.h>
#include <stdint.h>

/* The few values needed from Khronos's registry, so that the hook builds without GL's headers. */
enum {
    GL_VIEWPORT = 0x0BA2,
    GL_VENDOR = 0x1F00,
    GL_RENDERER = 0x1F01,
    GL_VERSION = 0x1F02,
    GL_EXTENSIONS = 0x1F03,
    GL_NUM_EXTENSIONS = 0x821D,
    GL_QUERY_COUNTER_BITS = 0x8864,
    GL_QUERY_RESULT = 0x8866,
    GL_QUERY_RESULT_AVAILABLE = 0x8867,
    GL_TIMESTAMP = 0x8E28,
    GL_QUERY_BUFFER = 0x9192,
    GL_QUERY_BUFFER_BINDING = 0x9193,
    GL_DEVICE_UUID_EXT = 0x9597,
};

/* glXGetProcAddress or eglGetProcAddress. */
typedef void *gl_lookup(const char *name);

typedef struct {
    bool has_timestamps;
    char gpu[48]; /* as presenter_gpu_time wants it; empty if unknown */
    void (*get_integers)(unsigned what, int *values);
    void (*make_queries)(int count, unsigned *queries);
    unsigned char (*is_query)(unsigned query);
    void (*stamp)(unsigned query, unsigned what);
    void (*read_query)(unsigned query, unsigned what, uint64_t *value);
    void (*bind_buffer)(unsigned target, unsigned buffer); /* NULL unless results can go to a buffer */
    void (*read_clock)(unsigned what, uint64_t *ns);       /* NULL unless the renderer is software */
} gl_driver;

/* Describes the context that is current. */
gl_driver gl_driver_describe(gl_lookup *lookup);

#endif
