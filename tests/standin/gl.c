/* A libGL with one context and a simulated GPU, which runs commands once they are flushed. It aborts at a
 * call that a real driver would refuse or stall on.
 *
 * STANDIN_GL_VERSION, STANDIN_GL_EXTENSIONS and STANDIN_GL_UUID (32 hex digits) describe it.
 * STANDIN_GL_JUMP makes its clock jump by an hour inside each frame.
 * STANDIN_GL_LOST_AT is the swap at which the context is lost.
 * STANDIN_GL_LAYERED makes the swap that is looked up call the exported one. */
#include "gl.h"

#include "base/clock.h"
#include "hooks/gl/driver.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { QUERIES = 1024 };
static const double FRAMES_AHEAD_S = 0.05;

static struct {
    bool is_stamped, is_flushed;
    double at_s; /* from the start of its batch, until that is flushed */
    uint64_t skew_ns;
} queries[QUERIES];
static unsigned query_count;
static double batch_s, free_s;
static uint64_t skew_ns;
static void *current;
static long swaps;

static const char *setting(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value ? value : otherwise;
}

static void require(bool condition) {
    if (!condition) abort();
}

static bool is_lost(void) { return swaps >= strtol(setting("STANDIN_GL_LOST_AT", "2000000000"), NULL, 10); }

static void submit(void) {
    double now_s = clock_now_s(), start_s = free_s > now_s ? free_s : now_s;
    for (unsigned query = 1; query <= query_count; query++) {
        if (!queries[query].is_flushed) queries[query].at_s += start_s;
        queries[query].is_flushed = true;
    }
    free_s = start_s + batch_s;
    batch_s = 0;
}

void glDrawArrays(unsigned mode, int first, int count) {
    (void)mode, (void)first;
    batch_s += 1e-6 * count;
    if (getenv("STANDIN_GL_JUMP")) skew_ns += 3600000000000;
}

void glFlush(void) { submit(); }

void glFinish(void) {
    submit();
    clock_sleep_until(free_s);
}

void glXSwapBuffers(void *display, uintptr_t window) {
    (void)display, (void)window;
    swaps++;
    submit();
    clock_sleep_until(free_s - FRAMES_AHEAD_S);
}

int glXMakeCurrent(void *display, uintptr_t window, void *context) {
    (void)display, (void)window;
    submit();
    current = context;
    return 1;
}

void glXDestroyContext(void *display, void *context) { (void)display, (void)context; }

void standin_replace_context(void) {
    memset(queries, 0, sizeof queries);
    query_count = 0;
}

/* As a library that is layered on the system's own does. */
static void swap_through_export(void *display, uintptr_t window) {
    void (*volatile swap)(void *, uintptr_t) = glXSwapBuffers;
    swap(display, window);
}

static void *get_current(void) { return current; }

static const char *get_string(unsigned what) {
    if (is_lost()) return NULL;
    if (what == GL_VERSION) return setting("STANDIN_GL_VERSION", "2.1");
    if (what == GL_EXTENSIONS)
        return setting("STANDIN_GL_EXTENSIONS", "GL_ARB_timer_query GL_EXT_memory_object");
    return "NVIDIA stand-in";
}

static void get_integers(unsigned what, int *values) {
    require(what == GL_VIEWPORT);
    values[2] = values[3] = 64;
}

static void get_bytes(unsigned what, unsigned index, uint8_t *bytes) {
    require(what == GL_DEVICE_UUID_EXT && index == 0);
    const char *digits = setting("STANDIN_GL_UUID", "000102030405060708090a0b0c0d0e0f");
    for (int i = 0; i < 16; i++) bytes[i] = strtoul((char[]){digits[2 * i], digits[2 * i + 1], 0}, NULL, 16);
}

static void describe_query(unsigned target, unsigned what, int *value) {
    require(target == GL_TIMESTAMP && what == GL_QUERY_COUNTER_BITS &&
            strstr(get_string(GL_EXTENSIONS), "timer_query"));
    *value = 64;
}

static void make_queries(int count, unsigned *names) {
    require(current && query_count + count < QUERIES);
    for (int i = 0; i < count; i++) names[i] = ++query_count;
}

static unsigned char is_query(unsigned query) {
    return !is_lost() && query <= query_count && queries[query].is_stamped;
}

static void stamp(unsigned query, unsigned what) {
    require(current && what == GL_TIMESTAMP && query > 0 && query <= query_count);
    queries[query].is_stamped = true;
    queries[query].is_flushed = false;
    queries[query].at_s = batch_s;
    queries[query].skew_ns = skew_ns;
}

static void read_query(unsigned query, unsigned what, uint64_t *value) {
    if (is_lost() && what == GL_QUERY_RESULT_AVAILABLE) *value = 1;
    if (is_lost()) return;
    require(current && is_query(query));
    bool is_done = queries[query].is_flushed && queries[query].at_s <= clock_now_s();
    require(is_done || what == GL_QUERY_RESULT_AVAILABLE);
    *value =
        what == GL_QUERY_RESULT ? (uint64_t)(1e9 * queries[query].at_s) + queries[query].skew_ns : is_done;
}

void *glXGetProcAddressARB(const char *name) {
    static const struct {
        const char *name, *es_name;
        void *function;
    } functions[] = {{"glXSwapBuffers", NULL, glXSwapBuffers},
                     {"glXGetCurrentContext", NULL, get_current},
                     {"glGetString", NULL, get_string},
                     {"glGetIntegerv", NULL, get_integers},
                     {"glGetUnsignedBytei_vEXT", NULL, get_bytes},
                     {"glGetQueryiv", "glGetQueryivEXT", describe_query},
                     {"glGenQueries", "glGenQueriesEXT", make_queries},
                     {"glIsQuery", "glIsQueryEXT", is_query},
                     {"glQueryCounter", "glQueryCounterEXT", stamp},
                     {"glGetQueryObjectui64v", "glGetQueryObjectui64vEXT", read_query}};
    if (getenv("STANDIN_GL_LAYERED") && strcmp(name, "glXSwapBuffers") == 0) return swap_through_export;
    bool is_es = strstr(setting("STANDIN_GL_VERSION", ""), "ES");
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (strcmp(name, is_es && functions[i].es_name ? functions[i].es_name : functions[i].name) == 0)
            return functions[i].function;
    return NULL;
}

bool standin_lookups_are_right(void) {
    return !dlsym(RTLD_NEXT, "glDrawArrays") && !dlsym(RTLD_NEXT, "glFlush") &&
           dlsym(RTLD_DEFAULT, "glDrawArrays") && dlsym(RTLD_DEFAULT, "glFlush") &&
           !dlsym(RTLD_DEFAULT, "eglSwapBuffers") && dlerror();
}
