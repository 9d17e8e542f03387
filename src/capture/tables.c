#include "capture/tables.h"

#include "base/text.h"
#include "formats/cell.h"
#include "formats/load.h"
#include "formats/trace.h"

#include <strings.h>

/* MangoHud's frame time was in microseconds up to 0.6.8, and nothing but the rate beside it says so. */
static const double MICROSECONDS_ABOVE = 3e4;

typedef struct {
    double numbers[FIELD_NUMBERS];
    const table_row *cells;
} field_values;

typedef bool row_reader(capture_table *table, field_values *values, capture_row *row, part_error *error);

typedef struct table_layout {
    capture_format format;
    const char *keys[2]; /* the header has each of these; the second may be NULL */
    const char *const (*fields)[FIELD_SPELLINGS];
    row_reader *read;
} table_layout;

static const char *const UNITS[FIELD_NUMBERS] = {
    [FIELD_FRAME] = "ms",  [FIELD_GPU_TIME] = "ms",   [FIELD_UTILIZATION] = "%", [FIELD_POWER] = "W",
    [FIELD_CLOCK] = "MHz", [FIELD_TEMPERATURE] = "C", [FIELD_RATE] = "fps"};

typedef const char *const field_names[FIELD_COUNT][FIELD_SPELLINGS];

static field_names LOAD_FIELDS = {[FIELD_FRAME] = {"frame_ms"}};
static field_names TRACE_FIELDS = {[FIELD_GPU_TIME] = {"latency_ms"},
                                   [FIELD_CLOCK] = {"core_mhz"},
                                   [FIELD_SHARE] = {"share"},
                                   [FIELD_ID] = {"gpu"}};
/* FrameView, OCAT and CapFrameX all save PresentMon's table, with columns of their own. */
static field_names PRESENT_FIELDS = {[FIELD_FRAME] = {"MsBetweenPresents", "FrameTime"},
                                     [FIELD_GPU_TIME] = {"MsGPUBusy", "GPUBusy", "MsGPUActive", "GpuActive"},
                                     [FIELD_UTILIZATION] = {"GPU0Util(%)", "GPUUtilization"},
                                     [FIELD_POWER] = {"PCAT Power Total(W)", "NV Pwr(W) (API)",
                                                      "AMDPwr(W) (API)", "GPUOnlyPwr(W) (API)", "GPUPower"},
                                     [FIELD_CLOCK] = {"GPU0Clk(MHz)", "GPUFrequency"},
                                     [FIELD_TEMPERATURE] = {"GPU0Temp(C)", "GPUTemperature"},
                                     [FIELD_VSYNC] = {"SyncInterval"},
                                     [FIELD_NAME] = {"Application"},
                                     [FIELD_ID] = {"ProcessID"},
                                     [FIELD_CHAIN] = {"SwapChainAddress"},
                                     [FIELD_FRAME_TYPE] = {"FrameType"}};
static field_names MANGOHUD_FIELDS = {
    [FIELD_FRAME] = {"frametime"},      [FIELD_UTILIZATION] = {"gpu_load"}, [FIELD_POWER] = {"gpu_power"},
    [FIELD_CLOCK] = {"gpu_core_clock"}, [FIELD_TEMPERATURE] = {"gpu_temp"}, [FIELD_RATE] = {"fps"},
    [FIELD_ELAPSED] = {"elapsed"}};
static field_names QUERY_FIELDS = {
    [FIELD_UTILIZATION] = {"utilization.gpu [%]"},
    [FIELD_POWER] = {"power.draw [W]", "power.draw.average [W]", "power.draw.instant [W]", "power.draw"},
    [FIELD_CLOCK] = {"clocks.current.graphics [MHz]", "clocks.current.sm [MHz]"},
    [FIELD_TEMPERATURE] = {"temperature.gpu"},
    [FIELD_NAME] = {"name"},
    [FIELD_ID] = {"index", "uuid", "pci.bus_id"},
    [FIELD_TIMESTAMP] = {"timestamp"}};

static const char *text_of(const capture_table *table, const field_values *values, table_field field) {
    return table_text_at(values->cells, table->columns[field][0]);
}

static bool find_stream(capture_table *table, const field_values *values, capture_row *row,
                        part_error *error) {
    return intake_find_stream(table->intake, text_of(table, values, FIELD_NAME),
                              text_of(table, values, FIELD_ID), text_of(table, values, FIELD_CHAIN), row,
                              error);
}

static bool read_plain(capture_table *table, field_values *values, capture_row *row, part_error *error) {
    if (!find_stream(table, values, row, error)) return false;
    intake_read_stamp(table->intake, text_of(table, values, FIELD_TIMESTAMP), row);
    return intake_add(table->intake, row, error);
}

/* The driver's complaints come among the rows. */
static bool read_queried(capture_table *table, field_values *values, capture_row *row, part_error *error) {
    bool is_remark =
        !*table_text_at(values->cells, 1) && !is_known(row->power_w) && !is_known(row->utilization);
    return is_remark || read_plain(table, values, row, error);
}

static bool read_traced(capture_table *table, field_values *values, capture_row *row, part_error *error) {
    double share = values->numbers[FIELD_SHARE];
    if (row->gpu_ms < 0 || share < 0 || share > 1)
        return FAIL(error, ERROR_INVALID, "latency_ms cannot be negative, and share lies between 0 and 1");
    if (!*text_of(table, values, FIELD_ID))
        return FAIL(error, ERROR_INVALID,
                    "with no frame_ms column this must be a trace, but the row names no gpu");
    row->gpu_ms = row->gpu_ms > 0 && share != 0 ? row->gpu_ms / known_or(share, 1) : UNKNOWN;
    if (!(row->core_mhz > 0)) row->core_mhz = NAN;
    return read_plain(table, values, row, error);
}

/* PresentMon 1 and MangoHud write 0 for what they do not know. */
static void forget_zeros(capture_row *row) {
    if (row->frame_ms == 0) row->frame_ms = UNKNOWN;
    if (row->gpu_ms == 0) row->gpu_ms = UNKNOWN;
    if (row->core_mhz == 0) row->core_mhz = NAN;
    if (row->temperature_c == 0) row->temperature_c = NAN;
}

static bool read_present(capture_table *table, field_values *values, capture_row *row, part_error *error) {
    capture *read = table->intake->read;
    const char *type = text_of(table, values, FIELD_FRAME_TYPE);
    if (!*read->gpu_name) TEXT_COPY(read->gpu_name, table_text_at(values->cells, table->gpu_name_column));
    if (!find_stream(table, values, row, error)) return false;
    forget_zeros(row);
    double *carried_ms = &read->streams.items[row->stream].carried_ms;
    if (!cell_is_missing(type) && strcasecmp(type, "Application") != 0 && strcasecmp(type, "Unknown") != 0) {
        read->generated_rows++;
        if (table->counts_presents) *carried_ms += known_or(row->frame_ms, 0);
        return true;
    }
    row->frame_ms += *carried_ms;
    *carried_ms = 0;
    row->has_vsync = values->numbers[FIELD_VSYNC] > 0;
    return intake_add(table->intake, row, error);
}

static bool read_mangohud(capture_table *table, field_values *values, capture_row *row, part_error *error) {
    double fps = values->numbers[FIELD_RATE];
    bool has_times = table->columns[FIELD_FRAME][0] >= 0;
    if (fps * row->frame_ms > 0) table->units_per_ms = fps * row->frame_ms > MICROSECONDS_ABOVE ? 1e3 : 1;
    if (!has_times)
        row->frame_ms = fps > 0 ? 1e3 / fps : UNKNOWN;
    else
        row->frame_ms = fps != 0 && table->units_per_ms > 0 ? row->frame_ms / table->units_per_ms : UNKNOWN;
    row->time_s = values->numbers[FIELD_ELAPSED] * (has_times ? 1e-9 : 1e-6);
    forget_zeros(row);
    return find_stream(table, values, row, error) && intake_add(table->intake, row, error);
}

/* The first that fits is taken. */
static const table_layout LAYOUTS[] = {
    {CAPTURE_LOAD, {"frame_ms"}, LOAD_FIELDS, read_plain},
    {CAPTURE_TRACE, {"latency_ms"}, TRACE_FIELDS, read_traced},
    {CAPTURE_TRACE, {"time_s", "gpu"}, TRACE_FIELDS, read_traced},
    {CAPTURE_MANGOHUD, {"fps", "frametime"}, MANGOHUD_FIELDS, read_mangohud},
    {CAPTURE_MANGOHUD, {"fps", "gpu_load"}, MANGOHUD_FIELDS, read_mangohud},
    {CAPTURE_PRESENTMON, {"MsBetweenPresents"}, PRESENT_FIELDS, read_present},
    {CAPTURE_PRESENTMON, {"FrameTime", "Application"}, PRESENT_FIELDS, read_present},
    {CAPTURE_NVIDIA_SMI, {"power.draw [W]"}, QUERY_FIELDS, read_queried},
    {CAPTURE_NVIDIA_SMI, {"power.draw.average [W]"}, QUERY_FIELDS, read_queried},
    {CAPTURE_NVIDIA_SMI, {"power.draw.instant [W]"}, QUERY_FIELDS, read_queried},
    {CAPTURE_NVIDIA_SMI, {"power.draw"}, QUERY_FIELDS, read_queried},
    {CAPTURE_NVIDIA_SMI, {"utilization.gpu [%]"}, QUERY_FIELDS, read_queried},
};

static const char *choose_layout(void *context, const table_row *row) {
    capture_table *table = context;
    for (const table_layout *layout = LAYOUTS; layout < LAYOUTS + COUNT_OF(LAYOUTS); layout++) {
        if (!table_has_cell(row, layout->keys[0]) ||
            (layout->keys[1] && !table_has_cell(row, layout->keys[1])))
            continue;
        table->layout = layout;
        return layout->keys[0];
    }
    return table_has_cell(row, "0.1% Min FPS") ? (table->layout = NULL, "0.1% Min FPS") : NULL;
}

/* Under MangoHud's "os,cpu,gpu,..." come their values, unquoted. */
static bool read_title(void *context, const char *text, part_error *error) {
    capture_table *table = context;
    capture *read = table->intake->read;
    const char *second = strstr(text, ", "), *third = second ? strstr(second + 2, ", ") : NULL;
    if (table->expects_system && third)
        TEXT_FORMAT(read->gpu_name, "%.*s", (int)strcspn(third + 2, ","), third + 2);
    table->expects_system = strncasecmp(text, "os, cpu, gpu", strlen("os, cpu, gpu")) == 0;
    table->is_by_capframex |= strncasecmp(text, "//GameName=", strlen("//GameName=")) == 0;
    if (strncasecmp(text, "//GPU=", strlen("//GPU=")) == 0)
        TEXT_COPY(read->gpu_name, text + strlen("//GPU="));
    return load_check_version(text, "trace", TRACE_VERSION, error) && load_check_title(NULL, text, error);
}

static capture_format name_the_tool(const capture_table *table, const table_row *row) {
    if (table->layout->format != CAPTURE_PRESENTMON) return table->layout->format;
    if (table_has_column(row, "GPU0Util(%)")) return CAPTURE_FRAMEVIEW;
    if (table->is_by_capframex || !table_has_column(row, "Application")) return CAPTURE_CAPFRAMEX;
    return table_has_column(row, "Motherboard") ? CAPTURE_OCAT : CAPTURE_PRESENTMON;
}

static bool read_header(void *context, const table_row *row, part_error *error) {
    capture_table *table = context;
    if (!table->layout) {
        table->intake->read->format = CAPTURE_MANGOHUD;
        return FAIL(error, ERROR_INVALID,
                    "this is MangoHud's summary; give the log beside it, whose name lacks _summary");
    }
    table->intake->read->format = name_the_tool(table, row);
    if (table->is_foreign_only && !capture_is_foreign(table->layout->format))
        return FAIL(error, ERROR_UNSUPPORTED, "this is one of PART's own files");
    for (int field = 0; field < FIELD_COUNT; field++) {
        int *column = table->columns[field];
        const char *const *names = table->layout->fields[field];
        for (int i = 0; i < FIELD_SPELLINGS && names[i]; i++) {
            if (!table_find_column(row, names[i], column, error)) return false;
            column += *column >= 0;
        }
        *column = -1;
    }
    table->counts_presents = table_has_column(row, "MsBetweenPresents");
    table->gpu_name_column = -1;
    for (int i = 0; i < TABLE_MAX_COLUMNS; i++) /* by its letters alone, OCAT's "GPU #" would match too */
        if (strcasecmp(table_text_at(row, i), "GPU") == 0) table->gpu_name_column = i;
    return true;
}

static bool read_row(void *context, const table_row *cells, part_error *error) {
    capture_table *table = context;
    field_values values = {.cells = cells};
    for (int field = 0; field < FIELD_NUMBERS; field++) {
        double *number = &values.numbers[field];
        *number = UNKNOWN;
        for (const int *column = table->columns[field]; *column >= 0 && !is_known(*number); column++) {
            if (!table_number_at(cells, *column, UNITS[field], number, error)) return false;
            if (field == FIELD_POWER && *number == 0) *number = UNKNOWN;
        }
    }
    double *numbers = values.numbers;
    for (int field = FIELD_UTILIZATION; field <= FIELD_TEMPERATURE; field++)
        numbers[field] = clamp(numbers[field], -1e30, 1e30);
    capture_row row = {.time_s = UNKNOWN,
                       .frame_ms = numbers[FIELD_FRAME],
                       .gpu_ms = numbers[FIELD_GPU_TIME],
                       .utilization = (float)(numbers[FIELD_UTILIZATION] / 100),
                       .power_w = (float)numbers[FIELD_POWER],
                       .core_mhz = (float)numbers[FIELD_CLOCK],
                       .temperature_c = (float)numbers[FIELD_TEMPERATURE]};
    return table->layout->read(table, &values, &row, error);
}

table_reader capture_table_reader(capture_table *table) {
    return (table_reader){.key_column = "frame_ms",
                          .find_key = choose_layout,
                          .title = read_title,
                          .header = read_header,
                          .row = read_row,
                          .context = table,
                          .name_column = "Application",
                          .cut_off = &table->intake->read->is_cut_off};
}
