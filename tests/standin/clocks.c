/* Preloaded, this moves the clocks that a suspend or an administrator moves, as the first card says. */
#include "machine.h"

#include <dlfcn.h>
#include <time.h>

int clock_gettime(clockid_t clock, struct timespec *now) {
    static int (*next)(clockid_t, struct timespec *);
    if (!next) *(void **)&next = dlsym(RTLD_NEXT, "clock_gettime");
    int status = next(clock, now);
    const standin_card *first = clock == CLOCK_BOOTTIME || clock == CLOCK_REALTIME ? machine_cards() : NULL;
    if (first) now->tv_sec += (time_t)(first->slept_s + (clock == CLOCK_REALTIME ? first->wall_jump_s : 0));
    return status;
}
