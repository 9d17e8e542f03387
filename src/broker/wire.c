#include "broker/wire.h"

#include "base/text.h"

#include <string.h>

static const double LARGEST_LIMIT = 1e6;
static const char *const ERROR_NAMES[] = {
    [ERROR_NONE] = "system",         [ERROR_INVALID] = "invalid", [ERROR_UNSUPPORTED] = "unsupported",
    [ERROR_DENIED] = "denied",       [ERROR_MISSING] = "missing", [ERROR_BUSY] = "busy",
    [ERROR_TIMED_OUT] = "timed_out", [ERROR_LOST] = "lost",       [ERROR_SYSTEM] = "system"};

const char *const CLAIM_PURPOSE_NAMES[CLAIM_PURPOSES] = {"look", "watch", "govern", "tune"};

char *wire_line(json_t *message, size_t *size) {
    char *line = message ? json_dumps(message, JSON_COMPACT | JSON_REAL_PRECISION(12)) : NULL;
    json_decref(message);
    if (!line) return NULL;
    *size = strlen(line) + 1;
    line[*size - 1] = '\n';
    return line;
}

char *wire_reply_line(const char *request, json_t *keys, size_t *size) {
    json_t *message = json_pack("{s:o}", "reply", json_from_text(request));
    if (keys) json_object_update_new(message, keys);
    return wire_line(message, size);
}

json_t *wire_from_error(const part_error *error) {
    return json_pack("{s:s, s:o}", "error", ERROR_NAMES[error->kind], "message",
                     json_from_text(error->message));
}

char *wire_parting_line(const part_error *cause, size_t *size) {
    json_t *message = wire_from_error(cause);
    json_object_set_new(message, "reply", json_null());
    return wire_line(message, size);
}

json_t *wire_accept_reply(json_t *reply, part_error *error) {
    const char *name = json_text_at(reply, "error", NULL);
    if (!name) return reply;
    int kind = text_find(name, ERROR_NAMES, COUNT_OF(ERROR_NAMES));
    error_set(error, kind > ERROR_NONE ? (error_kind)kind : ERROR_SYSTEM, "%s",
              json_text_at(reply, "message", "partd refuses"));
    json_decref(reply);
    return NULL;
}

const char *wire_limit_key(limit_kind kind) {
    return kind == LIMIT_CAP ? "power_limit_w" : kind == LIMIT_CORE ? "core_mhz" : "mem_mhz";
}

json_t *wire_from_limits(gpu_limits limits) {
    json_t *object = json_object();
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
        json_object_set_new(object, wire_limit_key(kind), json_from_reading(limit_of(limits, kind)));
    return object;
}

bool wire_to_limits(const json_t *object, gpu_limits *limits) {
    bool valid = json_is_object(object);
    *limits = NO_LIMITS;
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++) {
        const json_t *item = json_object_get(object, wire_limit_key(kind));
        double value = json_number_value(item);
        if (value > 0 && value <= LARGEST_LIMIT)
            *limit_at(limits, kind) = value;
        else
            valid &= !item || json_is_null(item);
    }
    return valid;
}
