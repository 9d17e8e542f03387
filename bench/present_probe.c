/* Preloaded by hooks.py. It notes when Mesa's software drivers hand each picture to the X server, which is
 * below any limiter, as doubles in the file "presents". */
#include "base/clock.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <unistd.h>

static void note(void) {
    static int file = -1;
    double now_s = clock_now_s();
    if (file < 0) file = open("presents", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (write(file, &now_s, sizeof now_s) < 0) _exit(1);
}

static void *find(const char *library, const char *name) { return dlsym(dlopen(library, RTLD_LAZY), name); }

typedef int shared_put(void *, unsigned long, void *, void *, int, int, int, int, unsigned, unsigned, int);
typedef unsigned plain_put(void *, uint8_t, uint32_t, uint32_t, uint16_t, uint16_t, int16_t, int16_t, uint8_t,
                           uint8_t, uint32_t, const uint8_t *);
shared_put XShmPutImage;
plain_put xcb_put_image;

int XShmPutImage(void *display, unsigned long window, void *graphics, void *image, int from_x, int from_y,
                 int x, int y, unsigned width, unsigned height, int wants_event) {
    static shared_put *next;
    if (!next) next = find("libXext.so.6", "XShmPutImage");
    note();
    return next(display, window, graphics, image, from_x, from_y, x, y, width, height, wants_event);
}

unsigned xcb_put_image(void *connection, uint8_t format, uint32_t window, uint32_t graphics, uint16_t width,
                       uint16_t height, int16_t x, int16_t y, uint8_t pad, uint8_t depth, uint32_t bytes,
                       const uint8_t *data) {
    static plain_put *next;
    if (!next) next = find("libxcb.so.1", "xcb_put_image");
    note();
    return next(connection, format, window, graphics, width, height, x, y, pad, depth, bytes, data);
}
