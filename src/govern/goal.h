/* What flags or a program's profiles ask of a run, on one power source. */
#ifndef PART_GOVERN_GOAL_H
#define PART_GOVERN_GOAL_H

#include "base/number.h"
#include "formats/json.h"

static const double MIN_FPS = 0.1, MAX_FPS = 2000;
static const double MIN_BUDGET_W = 1, MAX_BUDGET_W = 1e5;
static const double MIN_HEAT_LIMIT_C = 30, MAX_HEAT_LIMIT_C = 120;
static const double MIN_PRIORITY = 0.01, MAX_PRIORITY = 100;

typedef enum { ON_MAINS, ON_BATTERY, POWER_SOURCES } power_source;
extern const char *const POWER_SOURCE_NAMES[POWER_SOURCES];

/* What is not asked is UNKNOWN or empty. At most one of fps and slowdown is known. */
typedef struct {
    double fps, slowdown, budget_w, max_temperature_c, priority;
    char progress[16];  /* a preset */
    char profiles[256]; /* the names of those that had a say, for people */
} run_goal;

#define NO_GOAL ((run_goal){UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, "", ""})

/* Fills what `goal` leaves open from `weaker`, and names `weaker` if that gave anything. */
void goal_fill(run_goal *goal, const run_goal *weaker);

typedef struct {
    char text[96];
} goal_text;

/* Its target and limits, such as "30 fps, within 45 W, under 75 C". */
goal_text goal_describe(const run_goal *goal);

json_t *goal_encode(const run_goal *goal);
/* Leaves out whatever is absent or out of range. */
run_goal goal_decode(const json_t *object);

/* "5%" or "5", as a fraction. The error calls it `name`. */
bool slowdown_read(const char *name, const char *text, double *slowdown, part_error *error);

#endif
