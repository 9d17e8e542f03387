/* The stand-in libGL. glDrawArrays gives its simulated GPU `count` microseconds of work. */
#ifndef PART_STANDIN_GL_H
#define PART_STANDIN_GL_H

#include <stdbool.h>
#include <stdint.h>

void *glXGetProcAddressARB(const char *name);
int glXMakeCurrent(void *display, uintptr_t window, void *context);
void glXDestroyContext(void *display, void *context);
void glXSwapBuffers(void *display, uintptr_t window);
void glDrawArrays(unsigned mode, int first, int count);
void glFlush(void);
void glFinish(void);

/* The context ends, as when its display is closed, and a new one has the same address. */
void standin_replace_context(void);

/* Whether RTLD_NEXT starts after this library, and RTLD_DEFAULT includes it. */
bool standin_lookups_are_right(void);

#endif
