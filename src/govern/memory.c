#include "govern/memory.h"

#include "base/file.h"
#include "base/text.h"
#include "formats/json.h"

#include <string.h>

static const char FORMAT[] = "part-model";
enum { VERSION = 1 };

static void locate(const memory_key *key, char folder[PATH_MAX], char path[PATH_MAX]) {
    char card[128], program[128];
    const char *slash = strrchr(key->program, '/');
    TEXT_COPY(card, key->card_id);
    TEXT_COPY(program, slash ? slash + 1 : key->program);
    text_make_file_name(card);
    text_make_file_name(program);
    text_format(folder, PATH_MAX, "%s/models/%s", key->state, card);
    text_format(path, PATH_MAX, "%s/%s.json", folder, program);
}

static bool within(double value, double low, double high) { return value >= low && value <= high; }

static bool decode(const json_t *document, card_memory *memory) {
    const json_t *points = json_object_get(document, "points");
    *memory = (card_memory){.speed_exponent = json_reading_at(document, "speed_exponent"),
                            .soonest_s = json_reading_at(document, "delay_min_s"),
                            .latest_s = json_reading_at(document, "delay_max_s")};
    if (!json_is_array(points) || json_array_size(points) > POWER_BINS) return false;
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *item = json_array_get(points, i);
        power_point point = {json_reading_at(item, "mhz"), json_reading_at(item, "duty"),
                             json_reading_at(item, "power_w"), json_reading_at(item, "weight_s")};
        if (!within(point.clock, 0, 1e4) || !within(point.duty, 0, 1.001) ||
            !within(point.power_w, 1e-3, 1e5) || !within(point.weight_s, 1e-6, 1e3))
            return false;
        memory->points[memory->point_count++] = point;
    }
    return within(memory->speed_exponent, 0, 2) && within(memory->soonest_s, 0, 5) &&
           within(memory->latest_s, 0, 5);
}

bool memory_read(const memory_key *key, card_memory *memory, part_error *error) {
    char folder[PATH_MAX], path[PATH_MAX];
    locate(key, folder, path);
    json_t *document = json_document_read(path, FORMAT, VERSION, error);
    bool read = document && (decode(document, memory) ||
                             FAIL(error, ERROR_INVALID, "%s has a missing or impossible field", path));
    json_decref(document);
    return read;
}

bool memory_write(const memory_key *key, const card_memory *memory, part_error *error) {
    char folder[PATH_MAX], path[PATH_MAX];
    locate(key, folder, path);
    if (!folder_create(folder, error)) return false;
    json_t *points = json_array();
    for (const power_point *point = memory->points; point < memory->points + memory->point_count; point++)
        json_array_append_new(points,
                              json_pack("{s:f, s:f, s:f, s:f}", "mhz", point->clock, "duty", point->duty,
                                        "power_w", point->power_w, "weight_s", point->weight_s));
    return json_write_file(path,
                           json_pack("{s:s, s:i, s:f, s:f, s:f, s:o}", "format", FORMAT, "version", VERSION,
                                     "speed_exponent", memory->speed_exponent, "delay_min_s",
                                     memory->soonest_s, "delay_max_s", memory->latest_s, "points", points),
                           error);
}
