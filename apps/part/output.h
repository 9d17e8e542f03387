/* What every command prints the same way. */
#ifndef PART_APPS_OUTPUT_H
#define PART_APPS_OUTPUT_H

#include "base/error.h"
#include "formats/json.h"
#include "govern/goal.h"

enum { EXIT_FAILED = 1, EXIT_BAD_INPUT = 2 };

/* Lines on standard error. */
extern const notifier NOTES;
/* For code that holds a card, and must not wait for a full pipe: a line that would block is dropped. */
extern const notifier HURRIED_NOTES;

/* Notes that are worth printing only if the command then succeeds. Starts as all zeros. */
typedef struct {
    char lines[8][sizeof(part_error)];
    int count;
} held_notes;

/* A notifier's `say`. */
void hold_note(void *notes, const char *line);
void release_notes(const held_notes *notes);

/* Prints the error, and returns `status`. */
int fail_with(const part_error *error, int status);
/* Prints and releases the value; returns the exit status. */
int print_json(json_t *value);
/* For when a thread is held up in a driver, whose exit handlers might wait for it. */
_Noreturn void exit_at_once(int status);

extern const char STANDARD_OUTPUT[];
/* STANDARD_OUTPUT itself for "-", else `path`, which may be NULL. */
const char *output_path(const char *path);

typedef struct {
    const char *option, *path; /* the latter is NULL if it was not given */
    bool is_input;
} named_file;

/* Checks that each output can be written, and is none of the other files. */
bool outputs_check(const named_file *files, int count, part_error *error);
/* Refuses --apply under PART_READ_ONLY. */
bool check_may_apply(bool apply, part_error *error);

typedef struct {
    char text[48];
} figure;

/* The value with its unit, or "unknown". */
figure format_figure(double value, int decimals, const char *unit);

#endif
