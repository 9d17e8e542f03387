/* Marks its frames, so that PART can pace them:
 *
 *     cc frames.c -o frames $(pkg-config --cflags --libs libpart)
 *     part run --fps 30 -- ./frames */
#include <part.h>

#include <stdio.h>
#include <threads.h>

enum { FRAMES = 60 };

/* In place of submitting work to a GPU and waiting for it. */
static void render(void) { thrd_sleep(&(struct timespec){.tv_nsec = 5000000}, NULL); }

int main(void) {
    part_client *part = part_connect();
    if (!part) puts("Not governed, so running flat out.");
    for (int frame = 0; frame < FRAMES; frame++) {
        part_frame_begin(part);
        render();
        part_frame_end(part);
    }
    part_disconnect(part);
    return 0;
}
