/* The entry points of libpart-gl.so, however the program finds them: by linking, by dlsym, or by a
 * GetProcAddress.
 *
 * One process can hold several functions of the same name: the driver's, an overlay's, ANGLE's. So each entry
 * point exists once for each of a few routes, and a route always leads to the same function. The exported one
 * leads to whatever the program would have been linked to. */
#include "client/presenter.h"
#include "hooks/gl/frames.h"
#include "hooks/gl/loader.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
#define HIDDEN __attribute__((visibility("hidden")))
#define SPREAD(...) __VA_ARGS__

/* Name, visibility, how it returns, result, handler, parameters, arguments. What libraries offer only through
 * GetProcAddress is not exported. */
// clang-format off
#define ENTRIES(X)                                                                                           \
    X(glXGetProcAddress, EXPORTED, return, void *, look_up, (const char *name), (name))                      \
    X(glXGetProcAddressARB, EXPORTED, return, void *, look_up, (const char *name), (name))                   \
    X(eglGetProcAddress, EXPORTED, return, void *, look_up, (const char *name), (name))                      \
    X(glXSwapBuffers, EXPORTED, , void, glx_swap, (void *d, uintptr_t s), (d, s))                            \
    X(glXSwapBuffersMscOML, HIDDEN, return, int64_t, glx_swap_at,                                            \
      (void *d, uintptr_t s, int64_t count, int64_t divisor, int64_t rest), (d, s, count, divisor, rest))    \
    X(eglSwapBuffers, EXPORTED, return, unsigned, egl_swap, (void *d, uintptr_t s), (d, s))                  \
    X(eglSwapBuffersWithDamageKHR, HIDDEN, return, unsigned, egl_swap_damage,                                \
      (void *d, uintptr_t s, const int *boxes, int count), (d, s, boxes, count))                             \
    X(eglSwapBuffersWithDamageEXT, HIDDEN, return, unsigned, egl_swap_damage,                                \
      (void *d, uintptr_t s, const int *boxes, int count), (d, s, boxes, count))                             \
    X(glFlush, EXPORTED, , void, flush, (void), (0))                                                         \
    X(glFinish, EXPORTED, , void, flush, (void), (0))                                                        \
    X(glNewList, EXPORTED, , void, begin_list, (unsigned list, unsigned mode), (list, mode))                 \
    X(glEndList, EXPORTED, , void, end_list, (void), (0))                                                    \
    X(glXMakeCurrent, EXPORTED, return, int, bind_one, (void *d, uintptr_t s, void *c), (d, s, c))           \
    X(glXMakeContextCurrent, EXPORTED, return, int, bind_two,                                                \
      (void *d, uintptr_t s, uintptr_t read, void *c), (d, s, read, c))                                      \
    X(eglMakeCurrent, EXPORTED, return, int, bind_two,                                                       \
      (void *d, uintptr_t s, uintptr_t read, void *c), (d, s, read, c))                                      \
    X(glXDestroyContext, EXPORTED, , void, glx_destroy, (void *d, void *c), (d, c))                          \
    X(eglDestroyContext, EXPORTED, return, unsigned, egl_destroy, (void *d, void *c), (d, c))                \
    X(eglTerminate, EXPORTED, return, unsigned, egl_terminate, (void *d), (d))
// clang-format on

enum { LINKED, ROUTES = 5 };

typedef struct {
    void *_Atomic target;
    gl_lookup *_Atomic lookup; /* of the target's library */
    gl_context_finder *_Atomic current;
} route;

typedef struct {
    const char *name;
    void *doors[ROUTES];
} entry;

#define NUMBER(name, ...) ENTRY_##name,
enum { ENTRIES(NUMBER) ENTRY_COUNT };

static const entry entries[ENTRY_COUNT];
static route routes[ENTRY_COUNT][ROUTES];

static const entry *entry_of(const route *way) { return &entries[(way - routes[0]) / ROUTES]; }
static bool is_egl(const entry *point) { return point->name[0] == 'e'; }
static int lookup_for(const entry *point) {
    return is_egl(point) ? ENTRY_eglGetProcAddress : ENTRY_glXGetProcAddressARB;
}

/* NULL if the process has no such function. */
static route *open_route(int number, int index) {
    route *way = &routes[number][index];
    if (way->target) return way;
    void *target = loader_find_anywhere(entries[number].name, entries[number].doors[LINKED]);
    if (!target) return NULL;
    loader_pin(target);
    way->target = target;
    return way;
}

/* It calls nothing unless the name is GL's: see libc_dlsym. */
static const entry *find_entry(const char *name) {
    const char *rest = name && name[0] == 'e' ? name + 1 : name;
    if (!rest || rest[0] != 'g' || rest[1] != 'l' || rest[2] < 'A' || rest[2] > 'Z') return NULL;
    for (const entry *point = entries; point < entries + ENTRY_COUNT; point++)
        if (strcmp(point->name, name) == 0) return point;
    return NULL;
}

static bool is_door(const entry *point, const void *function) {
    for (int index = 0; index < ROUTES; index++)
        if (function == point->doors[index]) return true;
    return false;
}

/* What to give the program in place of `target`. */
static void *divert(const entry *point, void *target, gl_lookup *lookup) {
    if (!point || !target || is_door(point, target) || !presenter_is_wanted()) return target;
    for (int index = LINKED + 1; index < ROUTES; index++) {
        route *way = &routes[point - entries][index];
        void *held = NULL;
        if (atomic_compare_exchange_strong(&way->target, &held, target)) {
            way->lookup = lookup;
            loader_pin(target);
            loader_pin((void *)lookup);
        }
        if (!held || held == target) return point->doors[index];
    }
    return target;
}

static void *look_up(route *way, const char *name) {
    gl_lookup *lookup = way->target;
    return divert(find_entry(name), lookup(name), lookup);
}

static gl_call before_swap(route *way, void *display, uintptr_t surface) {
    if (!way->current && presenter_is_wanted()) {
        const entry *point = entry_of(way);
        const route *linked = way->lookup ? NULL : open_route(lookup_for(point), LINKED);
        if (linked) way->lookup = linked->target;
        if (way->lookup)
            way->current = way->lookup(is_egl(point) ? "eglGetCurrentContext" : "glXGetCurrentContext");
    }
    gl_context_finder *current = way->current;
    return gl_before_swap(way->lookup, current, display, surface);
}

static void glx_swap(route *way, void *display, uintptr_t surface) {
    void (*target)(void *, uintptr_t) = way->target;
    gl_call call = before_swap(way, display, surface);
    target(display, surface);
    gl_after_swap(call);
}

static int64_t glx_swap_at(route *way, void *display, uintptr_t surface, int64_t count, int64_t divisor,
                           int64_t rest) {
    int64_t (*target)(void *, uintptr_t, int64_t, int64_t, int64_t) = way->target;
    gl_call call = before_swap(way, display, surface);
    int64_t result = target(display, surface, count, divisor, rest);
    gl_after_swap(call);
    return result;
}

static unsigned egl_swap(route *way, void *display, uintptr_t surface) {
    unsigned (*target)(void *, uintptr_t) = way->target;
    gl_call call = before_swap(way, display, surface);
    unsigned result = target(display, surface);
    gl_after_swap(call);
    return result;
}

static unsigned egl_swap_damage(route *way, void *display, uintptr_t surface, const int *boxes, int count) {
    unsigned (*target)(void *, uintptr_t, const int *, int) = way->target;
    gl_call call = before_swap(way, display, surface);
    unsigned result = target(display, surface, boxes, count);
    gl_after_swap(call);
    return result;
}

static void flush(route *way, int unused) {
    (void)unused;
    void (*target)(void) = way->target;
    gl_call call = gl_before_flush();
    target();
    gl_after_flush(call, call.handle);
}

static void begin_list(route *way, unsigned list, unsigned mode) {
    void (*target)(unsigned, unsigned) = way->target;
    gl_set_compiling_list(true);
    target(list, mode);
}

static void end_list(route *way, int unused) {
    (void)unused;
    void (*target)(void) = way->target;
    target();
    gl_set_compiling_list(false);
}

static int bind_one(route *way, void *display, uintptr_t surface, void *context) {
    int (*target)(void *, uintptr_t, void *) = way->target;
    gl_call call = gl_before_flush();
    int bound = target(display, surface, context);
    gl_after_flush(call, bound ? context : NULL);
    return bound;
}

static int bind_two(route *way, void *display, uintptr_t draw, uintptr_t read, void *context) {
    int (*target)(void *, uintptr_t, uintptr_t, void *) = way->target;
    gl_call call = gl_before_flush();
    int bound = target(display, draw, read, context);
    gl_after_flush(call, bound ? context : NULL);
    return bound;
}

static void glx_destroy(route *way, void *display, void *context) {
    void (*target)(void *, void *) = way->target;
    gl_forget_context(context);
    target(display, context);
}

static unsigned egl_destroy(route *way, void *display, void *context) {
    unsigned (*target)(void *, void *) = way->target;
    gl_forget_context(context);
    return target(display, context);
}

static unsigned egl_terminate(route *way, void *display) {
    unsigned (*target)(void *) = way->target;
    gl_forget_display(display);
    return target(display);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DOOR(door, index, name, give, result, handler, parameters, arguments)                                \
    result door parameters {                                                                                 \
        route *way = open_route(ENTRY_##name, index);                                                        \
        give way ? handler(way, SPREAD arguments) : (result)0;                                               \
    }
#define DOORS(name, visibility, give, result, handler, parameters, arguments)                                \
    visibility result name parameters;                                                                       \
    DOOR(name, LINKED, name, give, result, handler, parameters, arguments)                                   \
    static DOOR(name##_1, 1, name, give, result, handler, parameters, arguments) static DOOR(                \
        name##_2, 2, name, give, result, handler, parameters,                                                \
        arguments) static DOOR(name##_3, 3, name, give, result, handler, parameters,                         \
                               arguments) static DOOR(name##_4, 4, name, give, result, handler, parameters,  \
                                                      arguments)
#define ROW(name, ...) {#name, {name, name##_1, name##_2, name##_3, name##_4}},
// NOLINTEND(bugprone-macro-parentheses)

ENTRIES(DOORS)
static const entry entries[ENTRY_COUNT] = {ENTRIES(ROW)};

__attribute__((noinline)) static void *find_hooked(void *handle, const entry *point, const void *caller) {
    symbol_finder *next = loader_next_dlsym();
    const entry *sibling = &entries[lookup_for(point)];
    void *lookup = presenter_is_wanted() ? next(handle, sibling->name) : NULL;
    void *found = next(handle, point->name);
    /* A program that probes for GL must not find it where there is only the hook. */
    if (found == point->doors[LINKED]) found = loader_find_for(caller, point->name, found);
    return divert(point, found, is_door(sibling, lookup) ? NULL : lookup);
}

/* RTLD_NEXT and RTLD_DEFAULT depend on the return address, so the last call must be a jump. The build
 * therefore always optimises this file, and on 32 bits clang must be told as well. */
EXPORTED void *dlsym(void *restrict handle, const char *restrict name) {
    const entry *point = handle == RTLD_NEXT ? NULL : find_entry(name);
    if (point) return find_hooked(handle, point, __builtin_return_address(0));
    symbol_finder *next = loader_next_dlsym();
#if __has_attribute(musttail)
    __attribute__((musttail))
#endif
    return next(handle, name);
}
