/* The dynamic loader, as seen from behind the hook's own dlsym. */
#ifndef PART_HOOKS_GL_LOADER_H
#define PART_HOOKS_GL_LOADER_H

typedef void *symbol_finder(void *handle, const char *name);

/* The dlsym that the program would call without the hook: libc's, or an overlay's. */
symbol_finder *loader_next_dlsym(void);

/* The `name` that code at `caller` would see if the hook did not export its `own`. If there is none: NULL,
 * and dlerror says so. */
void *loader_find_for(const void *caller, const char *name, const void *own);

/* The same for a call from anywhere. A plug-in's libraries are not in the global scope, yet its calls arrive
 * at the hook. */
void *loader_find_anywhere(const char *name, const void *own);

/* Keeps the library with this address loaded, so that the address stays good after the program's dlclose. */
void loader_pin(const void *address);

#endif
