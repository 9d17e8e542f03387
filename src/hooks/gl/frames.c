#include "hooks/gl/frames.h"

#include "base/clock.h"
#include "client/presenter.h"
#include "hooks/gl/timer.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

enum { CONTEXTS = 32, FLUSHES_TIMED = 6 };
static const double FORGOTTEN_S = 30, UNGOVERNED_S = 1;

/* Only contexts that swap have one. */
struct gl_context {
    void *handle, *display; /* NULL if the record is free */
    uintptr_t surface;
    double used_s;
    atomic_bool in_use;
    bool is_described; /* this and the rest belong to the thread that uses it */
    int flushes;       /* since the last swap */
    gl_timer timer;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gl_context contexts[CONTEXTS];
static _Atomic double last_frame_s;

static _Thread_local bool in_call;
static _Thread_local bool in_list; /* a timestamp would be compiled into the program's display list */
static _Thread_local gl_context_finder *last_finder; /* NULL until this thread has swapped */

/* The threads that held the lock or a record are not in the child, and the parent's queries are not its own.
 */
static void start_afresh_in_child(void) {
    pthread_mutex_init(&lock, NULL);
    for (gl_context *context = contexts; context < contexts + CONTEXTS; context++) {
        context->handle = NULL;
        context->in_use = false;
    }
}

static void watch_forks(void) { pthread_atfork(NULL, NULL, start_afresh_in_child); }

static void take_lock(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&lock);
}

static bool is_governed(void) { return last_frame_s > 0 && clock_now_s() - last_frame_s < UNGOVERNED_S; }

static gl_context *find(const void *handle) {
    for (gl_context *context = contexts; context < contexts + CONTEXTS; context++)
        if (context->handle == handle) return context;
    return NULL;
}

static gl_context *add(void *handle, void *display, double now_s) {
    gl_context *chosen = NULL;
    for (gl_context *context = contexts; context < contexts + CONTEXTS; context++) {
        if (context->in_use) continue;
        /* A free record comes first, since a forgotten context may only be resting, and would lose its
         * queries. */
        if (!context->handle || (!chosen && now_s - context->used_s >= FORGOTTEN_S)) chosen = context;
        if (!context->handle) break;
    }
    if (chosen) *chosen = (gl_context){.handle = handle, .display = display};
    return chosen;
}

/* A `surface` says that the context swaps. */
static gl_context *take(void *handle, void *display, uintptr_t surface) {
    if (!handle || in_list) return NULL;
    double now_s = clock_now_s();
    take_lock();
    gl_context *context = find(handle);
    if (!context && surface) context = add(handle, display, now_s);
    if (context && atomic_exchange(&context->in_use, true)) context = NULL;
    if (context) context->used_s = now_s;
    if (context && surface) context->surface = surface;
    pthread_mutex_unlock(&lock);
    return context;
}

static void give_back(gl_context *context) {
    if (context) context->in_use = false;
}

static gl_call enter(void) {
    if (in_call || !presenter_is_wanted()) return (gl_call){0};
    in_call = true;
    return (gl_call){.is_outermost = true};
}

/* It stands in for the window's size, which would cost a round trip and can raise an X error. */
static uint64_t viewport_area_px(const gl_driver *driver) {
    int box[4] = {0};
    if (driver->get_integers) driver->get_integers(GL_VIEWPORT, box);
    return (uint64_t)box[2] * (uint64_t)box[3];
}

gl_call gl_before_swap(gl_lookup *lookup, gl_context_finder *current, void *display, uintptr_t surface) {
    gl_call call = enter();
    if (!call.is_outermost || !surface) return call;
    last_finder = current;
    gl_context *context = call.context = take(current ? current() : NULL, display, surface);
    if (!context) {
        call.frame = presenter_before(surface, 0, false);
        return call;
    }
    gl_timer *timer = &context->timer;
    if (!context->is_described || !gl_timer_is_intact(timer))
        *timer = (gl_timer){.driver = gl_driver_describe(lookup)};
    context->is_described = true;
    context->flushes = 0;
    call.frame = presenter_before(surface, viewport_area_px(&timer->driver), timer->is_open);
    gl_timer_close(timer, call.frame);
    return call;
}

void gl_after_swap(gl_call call) {
    if (!call.is_outermost) return;
    presenter_after(call.frame);
    if (call.frame) last_frame_s = clock_now_s();
    if (call.context && is_governed()) {
        gl_timer_collect(&call.context->timer);
        gl_timer_open(&call.context->timer);
    } else if (call.context) {
        gl_timer_abandon(&call.context->timer);
    }
    give_back(call.context);
    in_call = false;
}

gl_call gl_before_flush(void) {
    gl_call call = last_finder ? enter() : (gl_call){0};
    if (!call.is_outermost) return call;
    call.handle = last_finder();
    gl_context *context = take(call.handle, NULL, 0);
    /* Later flushes share one span, which bounds the cost. */
    if (context && context->is_described && context->flushes < FLUSHES_TIMED) {
        context->flushes++;
        gl_timer_close(&context->timer, 0);
    }
    give_back(context);
    return call;
}

void gl_after_flush(gl_call call, void *handle) {
    if (!call.is_outermost) return;
    gl_context *context = take(handle, NULL, 0);
    /* Asking the driver would hold up a threaded one, so a plain flush does not. */
    if (context && handle != call.handle && !gl_timer_is_intact(&context->timer))
        context->is_described = false;
    if (context && context->is_described && is_governed()) gl_timer_open(&context->timer);
    give_back(context);
    in_call = false;
}

void gl_set_compiling_list(bool compiling) { in_list = compiling; }

/* Queries are not shared, and die with their context. */
static void forget(const void *handle, const void *display) {
    if (!presenter_is_wanted()) return;
    take_lock();
    for (gl_context *context = contexts; context < contexts + CONTEXTS; context++) {
        if (!context->handle || (handle ? context->handle != handle : context->display != display)) continue;
        context->handle = NULL;
        presenter_forget(context->surface);
    }
    pthread_mutex_unlock(&lock);
}

void gl_forget_context(void *handle) { forget(handle, NULL); }
void gl_forget_display(void *display) { forget(NULL, display); }
