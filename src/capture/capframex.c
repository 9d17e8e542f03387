#include "capture/capframex.h"

#include "base/text.h"
#include "capture/json_lists.h"

#include <stdlib.h>

enum {
    FRAME,
    GPU_TIME,
    SYNC,
    FRAME_LISTS,
    SENSOR_TIME = FRAME_LISTS,
    POWER,
    LOAD,
    CLOCK,
    TEMPERATURE,
    LISTS
};
static const char *const NAMES[LISTS] = {
    "MsBetweenPresents", "GpuActive", "SyncInterval", "MeasureTime", "Power", "Load", "Clock", "Temperature"};

static double number_at(const number_list *list, size_t index) {
    return index < list->count ? clamp(list->items[index], -1e30, 1e30) : UNKNOWN;
}

/* It writes 0 for what it does not know. */
static double reading_at(const number_list *list, size_t index) {
    double value = number_at(list, index);
    return value == 0 ? UNKNOWN : value;
}

static bool is_gpu_power(const char *name) {
    return strstr(name, "GPU Power") || strstr(name, "GPU Total") || strstr(name, "GPU TBP") ||
           strstr(name, "GPU TDP");
}

static const json_t *find_list(const json_t *run, int list) {
    json_t *sensors = json_object_get(run, "SensorData2"), *sensor;
    if (list < FRAME_LISTS) return json_object_get(json_object_get(run, "CaptureData"), NAMES[list]);
    if (list == SENSOR_TIME) return json_object_get(json_object_get(sensors, NAMES[list]), "Values");
    const char *key;
    json_object_foreach(sensors, key, sensor) {
        const char *name = json_text_at(sensor, "Name", "");
        if (strcmp(json_text_at(sensor, "Type", ""), NAMES[list]) == 0 &&
            (list == POWER ? is_gpu_power(name) : strcmp(name, "GPU Core") == 0))
            return json_object_get(sensor, "Values");
    }
    return NULL;
}

/* A reading covers the time up to it. */
static void read_sensors(const number_list *lists, double time_s, size_t *at, capture_row *row) {
    while (number_at(&lists[SENSOR_TIME], *at) < time_s && *at + 1 < lists[SENSOR_TIME].count) ++*at;
    if (!is_known(number_at(&lists[SENSOR_TIME], *at))) return;
    row->power_w = (float)reading_at(&lists[POWER], *at);
    row->utilization = (float)(number_at(&lists[LOAD], *at) / 100);
    row->core_mhz = (float)reading_at(&lists[CLOCK], *at);
    row->temperature_c = (float)reading_at(&lists[TEMPERATURE], *at);
}

static bool read_run(capture_intake *intake, json_source source, const json_t *run, number_list *lists,
                     part_error *error) {
    if (!find_list(run, FRAME)) return FAIL(error, ERROR_INVALID, "it has no CaptureData.MsBetweenPresents");
    for (int list = 0; list < LISTS; list++) {
        if (json_lists_read(source, find_list(run, list), &lists[list], error)) continue;
        error_prefix(error, "%s ", NAMES[list]);
        return false;
    }
    double time_s = 0;
    for (size_t i = 0, sensed = 0; i < lists[FRAME].count; i++) {
        capture_row row = EMPTY_ROW;
        row.frame_ms = reading_at(&lists[FRAME], i);
        row.gpu_ms = reading_at(&lists[GPU_TIME], i);
        row.has_vsync = number_at(&lists[SYNC], i) > 0;
        read_sensors(lists, time_s, &sensed, &row);
        time_s += known_or(row.frame_ms, 0) / 1e3;
        if (intake_add(intake, &row, error)) continue;
        error_prefix(error, "frame %zu: ", i + 1);
        return false;
    }
    return true;
}

static bool read_document(capture_intake *intake, json_source source, const json_t *root, part_error *error) {
    capture *read = intake->read;
    const json_t *info = json_object_get(root, "Info"), *runs = json_object_get(root, "Runs");
    if (json_object_get(root, "benchmarks") || json_object_get(root, "profiles"))
        return FAIL(error, ERROR_INVALID,
                    "%s is a benchmark's report, not a capture; `part analyze` reads those", read->path);
    if (!json_is_object(json_array_get(runs, 0)))
        return FAIL(error, ERROR_INVALID, "%s is JSON, but no CapFrameX capture: it has no Runs", read->path);
    TEXT_COPY(read->gpu_name, json_text_at(info, "GPU", ""));
    number_list lists[LISTS] = {0};
    bool is_read =
        intake_find_stream(intake, json_text_at(info, "ProcessName", ""), "", "", &(capture_row){0}, error);
    for (size_t i = 0; is_read && i < json_array_size(runs); i++) {
        is_read = read_run(intake, source, json_array_get(runs, i), lists, error);
        if (!is_read) error_prefix(error, "%s, run %zu: ", read->path, i + 1);
    }
    for (int list = 0; list < LISTS; list++) free(lists[list].items);
    return is_read;
}

bool capframex_read(capture_intake *intake, const char *text, size_t size, part_error *error) {
    json_source source = {text, size};
    json_t *root = json_lists_parse(source, error);
    if (!root) error_prefix(error, "%s, ", intake->read->path);
    bool is_read = root && read_document(intake, source, root, error);
    json_decref(root);
    return is_read;
}
