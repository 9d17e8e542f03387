/* The live sysfs attributes of the stand-in AMD and Intel cards, which reject and round as the kernel does.
 */
#ifndef PART_TESTS_ATTRIBUTES_H
#define PART_TESTS_ATTRIBUTES_H

#include "machine.h"

#include <stdio.h>

/* False for a name that is an ordinary file in the tree. */
bool attribute_show(const standin_card *card, const char *name, FILE *out);
/* Returns 0 or an errno value. */
int attribute_store(standin_card *card, const char *name, const char *text);
/* The process's DRM fdinfo. */
void attribute_show_client(const standin_card *card, const standin_process *process, FILE *out);

#endif
