/* The formats that are delimited tables. */
#ifndef PART_CAPTURE_TABLES_H
#define PART_CAPTURE_TABLES_H

#include "capture/intake.h"
#include "formats/table.h"

enum { FIELD_SPELLINGS = 6 };

typedef enum {
    FIELD_FRAME,
    FIELD_GPU_TIME,
    FIELD_UTILIZATION,
    FIELD_POWER,
    FIELD_CLOCK,
    FIELD_TEMPERATURE,
    FIELD_VSYNC,
    FIELD_RATE,
    FIELD_SHARE,
    FIELD_ELAPSED,
    FIELD_NUMBERS,
    /* Texts. */
    FIELD_NAME = FIELD_NUMBERS,
    FIELD_ID,
    FIELD_CHAIN,
    FIELD_FRAME_TYPE,
    FIELD_TIMESTAMP,
    FIELD_COUNT
} table_field;

/* Starts with its first two fields set, and the rest zero. */
typedef struct {
    capture_intake *intake;
    bool is_foreign_only;
    const struct table_layout *layout;
    int columns[FIELD_COUNT][FIELD_SPELLINGS + 1]; /* those that the table has, best first, up to a -1 */
    int gpu_name_column;
    double units_per_ms; /* of MangoHud's frame time; 0 until a row has shown it */
    bool is_by_capframex, expects_system, counts_presents;
} capture_table;

table_reader capture_table_reader(capture_table *table);

#endif
