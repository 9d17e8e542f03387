#include "hooks/gl/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>

/* Sanitizers call dlsym before any constructor has run, and before malloc or strcmp can be used. */
static symbol_finder *libc_dlsym(void) {
    static const char *const versions[] = {
#if __GLIBC_PREREQ(2, 34)
        "GLIBC_2.34",
#endif
        "GLIBC_2.2.5",
        "GLIBC_2.0",
        "GLIBC_2.17",
        "GLIBC_2.4",
        "GLIBC_2.27"
    };
    static symbol_finder *_Atomic found;
    for (size_t i = 0; !found && i < sizeof versions / sizeof *versions; i++)
        found = (symbol_finder *)dlvsym(RTLD_NEXT, "dlsym", versions[i]);
    return found;
}

symbol_finder *loader_next_dlsym(void) {
    static symbol_finder *_Atomic found;
    if (!found) found = (symbol_finder *)libc_dlsym()(RTLD_NEXT, "dlsym");
    return found;
}

/* RTLD_NEXT is relative to the return address, so this must never become a tail call. */
static void *find_after_hook(const char *name) {
    void *volatile found = libc_dlsym()(RTLD_NEXT, name);
    return found;
}

static void *find_in(const char *path, const char *name, const void *own) {
    void *library = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library) return NULL;
    void *found = libc_dlsym()(library, name);
    dlclose(library);
    return found == own ? NULL : found;
}

void *loader_find_for(const void *caller, const char *name, const void *own) {
    Dl_info place;
    void *found = find_after_hook(name);
    if (!found && dladdr(caller, &place)) found = find_in(place.dli_fname, name, own);
    return found ? found : find_after_hook(name);
}

typedef struct {
    int skip;
    char path[PATH_MAX];
} library_search;

/* Only the path is taken, since dlopen in here could deadlock with another thread's. */
static int copy_path(struct dl_phdr_info *library, size_t bytes, void *data) {
    (void)bytes;
    library_search *search = data;
    return search->skip-- == 0 && snprintf(search->path, sizeof search->path, "%s", library->dlpi_name) >= 0;
}

void *loader_find_anywhere(const char *name, const void *own) {
    void *found = find_after_hook(name);
    for (int index = 0; !found; index++) {
        library_search search = {.skip = index};
        if (!dl_iterate_phdr(copy_path, &search)) break;
        found = find_in(search.path, name, own);
    }
    dlerror();
    return found;
}

void loader_pin(const void *address) {
    Dl_info place;
    if (dladdr(address, &place) && !dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD)) dlerror();
}
