#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 2, 0))) static void append(part_error *error, const char *format,
                                                         va_list arguments) {
    size_t used = strlen(error->message);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
}

static error_kind kind_of(int number) {
    switch (number) {
    case EACCES:
    case EPERM:
    case EROFS: return ERROR_DENIED;
    case ENOENT: return ERROR_MISSING;
    case EINVAL:
    case ERANGE: return ERROR_INVALID;
    case EOPNOTSUPP: return ERROR_UNSUPPORTED;
    case EBUSY:
    case EAGAIN: return ERROR_BUSY;
    case ETIME:
    case ETIMEDOUT: return ERROR_TIMED_OUT;
    case ENODEV: return ERROR_LOST;
    default: return ERROR_SYSTEM;
    }
}

void error_set(part_error *error, error_kind kind, const char *format, ...) {
    if (!error) return;
    *error = (part_error){.kind = kind};
    va_list arguments;
    va_start(arguments, format);
    append(error, format, arguments);
    va_end(arguments);
}

void error_set_errno(part_error *error, const char *format, ...) {
    if (!error) return;
    int number = errno;
    *error = (part_error){.kind = kind_of(number)};
    va_list arguments;
    va_start(arguments, format);
    append(error, format, arguments);
    va_end(arguments);
    error_append(error, ": %s", strerror(number));
    errno = number;
}

void error_prefix(part_error *error, const char *format, ...) {
    if (!error) return;
    part_error cause = *error;
    error->message[0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    append(error, format, arguments);
    va_end(arguments);
    error_append(error, "%s", cause.message);
}

void error_append(part_error *error, const char *format, ...) {
    if (!error) return;
    va_list arguments;
    va_start(arguments, format);
    append(error, format, arguments);
    va_end(arguments);
}

void notify(const notifier *to, const char *format, ...) {
    if (!to || !to->say) return;
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    to->say(to->context, line);
}

bool error_none_of(const part_error *errors, int count, part_error *error) {
    for (int i = 0; i < count; i++)
        if (errors[i].kind != ERROR_NONE) return FAIL(error, errors[i].kind, "%s", errors[i].message);
    return true;
}
