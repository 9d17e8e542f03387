/* Errors that carry their cause. A fallible function returns false (or NULL) and fills one in. */
#ifndef PART_BASE_ERROR_H
#define PART_BASE_ERROR_H

#include <stdbool.h>

typedef enum {
    ERROR_NONE,
    ERROR_INVALID,     /* bad input, or a value that a driver refused */
    ERROR_UNSUPPORTED, /* the feature does not exist here */
    ERROR_DENIED,
    ERROR_MISSING,
    ERROR_BUSY,      /* may work later */
    ERROR_TIMED_OUT, /* likewise, and may even have worked */
    ERROR_LOST,      /* the device is gone */
    ERROR_SYSTEM,
} error_kind;

static inline bool error_may_pass(error_kind kind) { return kind == ERROR_BUSY || kind == ERROR_TIMED_OUT; }

typedef struct {
    error_kind kind;
    char message[768];
} part_error;

/* Each of these accepts a NULL error. */
void error_set(part_error *error, error_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Takes the kind from errno, and appends its text. */
void error_set_errno(part_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Puts context before, or a remedy after, the message that is already there. */
void error_prefix(part_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
void error_append(part_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For jobs that each had an error of their own, zeroed at first: passes on the first that was set. */
bool error_none_of(const part_error *errors, int count, part_error *error);

/* For `return FAIL(...)`. */
#define FAIL(...) (error_set(__VA_ARGS__), false)
#define FAIL_ERRNO(...) (error_set_errno(__VA_ARGS__), false)
#define FAIL_MEMORY(error) FAIL(error, ERROR_SYSTEM, "out of memory")

/* Where library code sends a line that the user should see while work goes on. */
typedef struct {
    void (*say)(void *context, const char *line);
    void *context;
} notifier;

void notify(const notifier *to, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For what is said only once: true the first time that it holds. */
static inline bool is_news(bool holds, bool *told) {
    bool news = holds && !*told;
    *told |= holds;
    return news;
}

#endif
