#include "render/record.h"

#include "base/file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

bool record_write(const char *path, const frame_cost *costs, int frame_count, part_error *error) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream) return FAIL_MEMORY(error);
    fputs("# PART render record, version 1\nframe,frame_ms,rays\n", stream);
    for (int i = 0; i < frame_count; i++)
        fprintf(stream, "%d,%.4f,%" PRIu64 "\n", i, 1e3 * costs[i].cpu_s, costs[i].rays);
    bool whole = !ferror(stream);
    bool written = fclose(stream) == 0 && whole ? file_replace(path, text, size, error) : FAIL_MEMORY(error);
    free(text);
    return written;
}
