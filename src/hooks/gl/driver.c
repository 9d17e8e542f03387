#include "hooks/gl/driver.h"

#include "client/presenter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    gl_lookup *lookup;
    const char *(*get_string)(unsigned what);
    const char *(*get_string_at)(unsigned what, unsigned index);
    void (*get_integers)(unsigned what, int *values);
    bool is_es;
    long version; /* 33 for 3.3 */
} context_facts;

static const char *text_of(const context_facts *facts, unsigned what) {
    const char *text = facts->get_string(what);
    return text ? text : "";
}

static void read_version(context_facts *facts) {
    const char *text = text_of(facts, GL_VERSION);
    char *rest;
    facts->is_es = strstr(text, "OpenGL ES") == text;
    facts->version = 10 * strtol(text + strcspn(text, "0123456789"), &rest, 10);
    if (*rest == '.') facts->version += strtol(rest + 1, NULL, 10);
}

static bool has_word(const char *list, const char *word) {
    size_t length = strlen(word);
    for (const char *at = list; at && (at = strstr(at, word)); at += length)
        if (at[length] == ' ' || at[length] == '\0') return true;
    return false;
}

/* Core profiles refuse the single list, and old versions have nothing else. */
static bool has_extension(const context_facts *facts, const char *name) {
    if (facts->version < 30) return has_word(text_of(facts, GL_EXTENSIONS), name);
    int count = 0;
    if (facts->get_string_at) facts->get_integers(GL_NUM_EXTENSIONS, &count);
    for (int i = 0; i < count; i++)
        if (has_word(facts->get_string_at(GL_EXTENSIONS, (unsigned)i), name)) return true;
    return false;
}

static bool has_feature(const context_facts *facts, long desktop_version, const char *extension) {
    return (!facts->is_es && facts->version >= desktop_version) || has_extension(facts, extension);
}

static void *timer_function(const context_facts *facts, const char *name) {
    char full[64];
    snprintf(full, sizeof full, "%s%s", name, facts->is_es ? "EXT" : "");
    return facts->lookup(full);
}

static void find_timestamps(gl_driver *driver, const context_facts *facts) {
    if (!has_feature(facts, 33, facts->is_es ? "GL_EXT_disjoint_timer_query" : "GL_ARB_timer_query")) return;
    void (*describe_query)(unsigned, unsigned, int *) = timer_function(facts, "glGetQueryiv");
    driver->make_queries = timer_function(facts, "glGenQueries");
    driver->is_query = timer_function(facts, "glIsQuery");
    driver->stamp = timer_function(facts, "glQueryCounter");
    driver->read_query = timer_function(facts, "glGetQueryObjectui64v");
    int bits = 0;
    if (describe_query && driver->make_queries && driver->is_query && driver->stamp && driver->read_query)
        describe_query(GL_TIMESTAMP, GL_QUERY_COUNTER_BITS, &bits);
    driver->has_timestamps = bits > 0;
    if (has_feature(facts, 44, "GL_ARB_query_buffer_object") ||
        has_extension(facts, "GL_AMD_query_buffer_object"))
        driver->bind_buffer = facts->lookup("glBindBuffer");
}

/* NVIDIA gives GL the same UUID as NVML. */
static void name_nvidia_card(gl_driver *driver, const context_facts *facts) {
    if (!strstr(text_of(facts, GL_VENDOR), "NVIDIA") || !has_extension(facts, "GL_EXT_memory_object")) return;
    void (*get_bytes)(unsigned, unsigned, uint8_t *) = facts->lookup("glGetUnsignedBytei_vEXT");
    if (!get_bytes) return;
    uint8_t uuid[16] = {0};
    get_bytes(GL_DEVICE_UUID_EXT, 0, uuid);
    char *end = stpcpy(driver->gpu, "GPU");
    for (int i = 0; i < 16; i++)
        end += sprintf(end, i == 0 || i == 4 || i == 6 || i == 8 || i == 10 ? "-%02x" : "%02x", uuid[i]);
}

gl_driver gl_driver_describe(gl_lookup *lookup) {
    context_facts facts = {.lookup = lookup,
                           .get_string = lookup("glGetString"),
                           .get_string_at = lookup("glGetStringi"),
                           .get_integers = lookup("glGetIntegerv")};
    gl_driver driver = {.get_integers = facts.get_integers};
    if (!facts.get_string || !facts.get_integers) return driver;
    read_version(&facts);
    find_timestamps(&driver, &facts);
    const char *renderer = text_of(&facts, GL_RENDERER);
    if (strstr(renderer, "llvmpipe") || strstr(renderer, "softpipe")) {
        snprintf(driver.gpu, sizeof driver.gpu, "%s", PRESENTER_SOFTWARE);
        driver.read_clock = timer_function(&facts, "glGetInteger64v");
    } else {
        name_nvidia_card(&driver, &facts);
    }
    return driver;
}
