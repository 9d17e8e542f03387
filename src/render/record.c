#include "render/record.h"

#include "base/file.h"

#include <inttypes.h>
#include <stdlib.h>

bool record_begin(cost_record *record, record_kind kind, part_error *error) {
    *record = (cost_record){.kind = kind};
    record->stream = open_memstream(&record->text, &record->size);
    if (!record->stream) return FAIL_MEMORY(error);
    fputs(kind == RECORD_FRAMES ? "# PART render record, version 1\nframe,frame_ms,rays\n"
                                : "# PART tile record, version 1\nframe,x_px,y_px,device,tile_ms,rays\n",
          record->stream);
    return true;
}

void record_free(cost_record *record) {
    if (record->stream) fclose(record->stream);
    free(record->text);
}

void record_add(cost_record *record, int frame_index, const frame_data *frame, const frame_split *split) {
    if (!record->stream) return;
    while (split->workers[record->timed_by].device_s_per_cost == 0) record->timed_by++;
    double scale = 1e3 * split->workers[record->timed_by].device_s_per_cost;
    if (record->kind == RECORD_FRAMES) {
        fprintf(record->stream, "%d,%.4f,%" PRIu64 "\n", frame_index, scale * (double)split->rays,
                split->rays);
        return;
    }
    int across = (int)tiles_along(frame->width_px);
    for (int tile = 0; tile < split->tile_count; tile++)
        fprintf(record->stream, "%d,%u,%u,%d,%.6g,%" PRIu64 "\n", frame_index, tile % across * TILE_SIDE_PX,
                tile / across * TILE_SIDE_PX, split->worker_of[tile], scale * split->cost[tile],
                split->measured[tile].rays);
}

bool record_write(cost_record *record, const char *path, part_error *error) {
    if (fflush(record->stream) != 0 || ferror(record->stream)) return FAIL_MEMORY(error);
    return file_replace(path, record->text, record->size, error);
}
