#include "interrupt.h"

#include "base/clock.h"
#include "base/number.h"

#include <signal.h>
#include <stdatomic.h>

/* A signal sent to a whole process group can arrive twice. */
enum { ECHO_MS = 1000 };
static atomic_int pending;
static bool is_requested;
static atomic_llong first_ms;

static void end_by(int number) {
    signal(number, SIG_DFL);
    raise(number);
}

static void note(int number) {
    long long now_ms = (long long)(1e3 * clock_now_s());
    if (!pending) first_ms = now_ms;
    pending = number;
    if (now_ms - first_ms > ECHO_MS) end_by(number);
}

void interrupt_defer(void) {
    static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
    for (int i = 0; i < COUNT_OF(SIGNALS); i++) {
        struct sigaction before, action = {.sa_handler = note, .sa_flags = SA_RESTART};
        if (sigaction(SIGNALS[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(SIGNALS[i], &action, NULL);
    }
}

void interrupt_request(void) { is_requested = true; }
bool interrupt_is_pending(void) { return pending != 0 || is_requested; }
int interrupt_signal(void) { return pending; }

void interrupt_deliver(void) {
    if (pending) end_by(pending);
}
