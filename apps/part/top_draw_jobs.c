/* The table of partd's jobs. */
#include "top_draw.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static const double SHORT_OF_TARGET = 0.95, JOULES_PER_WH = 3600;

enum {
    PID,
    USER,
    PROGRAM,
    CARDS,
    TARGET,
    RATE,
    RATE_GRAPH,
    LATE,
    SHARE,
    POWER,
    ENERGY,
    SAVED,
    PRIORITY,
    AGE
};
static const table_column COLUMNS[] = {
    [PID] = {"PID", COLUMN_NUMBER, 5, 8},        [USER] = {"USER", COLUMN_TEXT, 8, 4},
    [PROGRAM] = {"PROGRAM", COLUMN_TEXT, 12, 0}, [CARDS] = {"GPU", COLUMN_TEXT, 3, 3},
    [TARGET] = {"TARGET", COLUMN_NUMBER, 6, 5},  [RATE] = {"RATE", COLUMN_NUMBER, 8, 1},
    [RATE_GRAPH] = {"", COLUMN_GRAPH, 8, 6},     [LATE] = {"LATE", COLUMN_NUMBER, 5, 7},
    [SHARE] = {"SHARE", COLUMN_NUMBER, 5, 11},   [POWER] = {"POWER", COLUMN_NUMBER, 5, 2},
    [ENERGY] = {"ENERGY", COLUMN_NUMBER, 7, 10}, [SAVED] = {"EST. SAVED", COLUMN_NUMBER, 7, 9},
    [PRIORITY] = {"PRIO", COLUMN_NUMBER, 4, 13}, [AGE] = {"AGE", COLUMN_NUMBER, 6, 12}};

static table_cell describe_target(const json_t *job) {
    double fps = json_reading_at(job, "target_fps"), slowdown = json_reading_at(job, "target_slowdown");
    table_cell cell = {0};
    if (fps > 0)
        TEXT_FORMAT(cell.text, "%.4g fps", fps);
    else if (is_known(slowdown))
        TEXT_FORMAT(cell.text, "+%.3g%%", 100 * slowdown);
    else
        TEXT_COPY(cell.text, json_text_at(job, "kind", "-"));
    return cell;
}

static table_cell describe_rate(const json_t *job) {
    if (json_is_true(json_object_get(job, "silent"))) return (table_cell){"silent", INK_WARNING};
    double rate = view_job_rate(job);
    if (!is_known(json_reading_at(job, "fps"))) return cell_of_reading(rate, rate < 1 ? 3 : rate < 1e3, "/s");
    table_cell cell = cell_of_reading(rate, rate < 100, " fps");
    if (rate < SHORT_OF_TARGET * json_reading_at(job, "target_fps")) cell.ink = INK_WARNING;
    return cell;
}

static table_cell describe_energy(double energy_j) {
    double energy_wh = energy_j / JOULES_PER_WH;
    return fabs(energy_wh) >= 1e3
               ? cell_of_reading(energy_wh / 1e3, 1, " kWh")
               : cell_of_reading(energy_wh, fabs(energy_wh) < 10 ? 2 : fabs(energy_wh) < 100, " Wh");
}

/* A card that is not on the page has no number here. */
static void describe_cards(const top_view *view, const json_t *cards, table_row *row) {
    char *list = row->cells[CARDS].text;
    size_t count = json_array_size(cards);
    double share = 0;
    for (size_t i = 0; i < count; i++) {
        const top_card *card = view_find_card(view, json_text_at(json_array_get(cards, i), "id", ""));
        size_t used = strlen(list);
        text_format(list + used, sizeof row->cells[CARDS].text - used, "%s%s", i ? "," : "",
                    card ? cell_of_reading(card->index, 0, "").text : "?");
        share += json_reading_at(json_array_get(cards, i), "gpu_share");
    }
    if (count == 0) row->cells[CARDS] = cell_of_reading(UNKNOWN, 0, "");
    row->cells[SHARE] = cell_of_reading(count ? 100 * share / (double)count : UNKNOWN, 0, "%");
}

static table_row describe_job(const top_view *view, const top_history *history, const json_t *job) {
    double frames = json_reading_at(job, "frames"), priority = json_reading_at(job, "priority");
    table_row row = {
        .cells = {[PID] = cell_of_reading(json_reading_at(job, "pid"), 0, ""),
                  [PROGRAM] = {.ink = INK_STRONG},
                  [TARGET] = describe_target(job),
                  [RATE] = describe_rate(job),
                  [LATE] = cell_of_reading(
                      frames > 0 ? 100 * json_reading_at(job, "late_frames") / frames : UNKNOWN, 1, "%"),
                  [POWER] = cell_of_reading(json_reading_at(job, "power_w"), 0, " W"),
                  [ENERGY] = describe_energy(json_reading_at(job, "energy_j")),
                  [SAVED] = describe_energy(json_reading_at(job, "saved_j")),
                  [PRIORITY] = cell_of_reading(priority, priority != floor(priority), ""),
                  [AGE] = cell_of_duration(json_reading_at(job, "age_s"))},
        .graph = {history ? history_of_job(history, job) : NULL, 0, json_reading_at(job, "target_fps"),
                  INK_LOAD}};

    TEXT_COPY(row.cells[USER].text,
              json_text_at(job, "user", cell_of_reading(json_reading_at(job, "uid"), 0, "").text));
    TEXT_COPY(row.cells[PROGRAM].text, json_text_at(job, "program", "-"));
    describe_cards(view, json_object_get(job, "cards"), &row);
    return row;
}

void draw_jobs(top_page *page, const top_view *view, const top_history *history, const json_t *jobs,
               int first, int rows) {
    size_t count = json_array_size(jobs);
    table_row *described = calloc(count + 1, sizeof *described);
    if (!described) return;
    for (size_t i = 0; i < count; i++) described[i] = describe_job(view, history, json_array_get(jobs, i));
    table_draw(page, &(top_table){COLUMNS, COUNT_OF(COLUMNS), history, described, (int)count}, first,
               rows - 1);
    free(described);
}
