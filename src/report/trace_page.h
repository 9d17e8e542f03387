/* The HTML report of one or more traces. */
#ifndef PART_REPORT_TRACE_PAGE_H
#define PART_REPORT_TRACE_PAGE_H

#include "report/digest.h"

typedef struct {
    char text[48];
} quantity;

/* In a unit that suits their size; empty if they are unknown. */
quantity describe_duration(double seconds);
quantity describe_energy(double joules);

bool trace_page_write(const char *path, const trace_digest *digests, int count, part_error *error);

#endif
