#include "broker/standing.h"

#include "base/text.h"
#include "broker/wire.h"

#include <limits.h>
#include <string.h>

static const char *const CAUSE_NAMES[IMPOSED_CAUSES] = {"", "budget", "heat"};
static const char *const STATE_NAMES[] = {
    [CONTROL_NO] = "no", [CONTROL_UNTRIED] = "untried", [CONTROL_YES] = "yes"};

json_t *standing_encode_cause(imposed_cause cause) {
    return cause == IMPOSED_BY_NOTHING ? json_null() : json_string(CAUSE_NAMES[cause]);
}

bool standing_has_same_controls(const card_standing *left, const card_standing *right) {
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
        if (left->controls[kind].state != right->controls[kind].state) return false;
    return true;
}

static bool is_same_company(const card_company *left, const card_company *right) {
    return limits_are_same(left->imposed, right->imposed) && left->imposed_by == right->imposed_by &&
           left->max_temperature_c == right->max_temperature_c && left->other_jobs == right->other_jobs &&
           left->other_users == right->other_users;
}

bool standing_is_same(const card_standing *left, const card_standing *right) {
    return limits_are_same(left->applied, right->applied) && limits_are_same(left->owner, right->owner) &&
           left->reset_at_s == right->reset_at_s && left->lost == right->lost &&
           is_same_company(&left->company, &right->company) && standing_has_same_controls(left, right);
}

static json_t *encode_controls(const gpu_control *controls) {
    json_t *object = json_object();
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
        json_object_set_new(object, wire_limit_key(kind),
                            json_pack("{s:s, s:o}", "state", STATE_NAMES[controls[kind].state], "reason",
                                      json_from_text(controls[kind].reason)));
    return object;
}

/* Most events say only what was applied, so all that is at its usual value is left out. */
json_t *standing_encode(const card_standing *standing, bool with_controls, double now_s) {
    const card_company *company = &standing->company;
    json_t *message = json_pack("{s:o, s:o, s:o, s:i, s:i}", "applied", wire_from_limits(standing->applied),
                                "age_s", json_from_reading(now_s - standing->applied_at_s), "owner",
                                wire_from_limits(standing->owner), "writes", standing->writes, "other_jobs",
                                company->other_jobs);
    if (!limits_are_none(company->imposed))
        json_object_set_new(message, "imposed", wire_from_limits(company->imposed));
    if (company->imposed_by)
        json_object_set_new(message, "imposed_by", standing_encode_cause(company->imposed_by));
    if (company->max_temperature_c > 0)
        json_object_set_new(message, "max_temp_c", json_real(company->max_temperature_c));
    if (standing->reset_at_s > 0)
        json_object_set_new(message, "reset_age_s", json_real(now_s - standing->reset_at_s));
    if (company->other_users) json_object_set_new(message, "other_users", json_true());
    if (standing->lost) json_object_set_new(message, "lost", json_true());
    if (with_controls) json_object_set_new(message, "controls", encode_controls(standing->controls));
    return message;
}

static int count_at(const json_t *object, const char *key) {
    return (int)clamp(known_or(json_reading_at(object, key), 0), 0, INT_MAX);
}

static void decode_controls(const json_t *object, gpu_control *controls) {
    for (limit_kind kind = 0; kind < LIMIT_KINDS && object; kind++) {
        const json_t *control = json_object_get(object, wire_limit_key(kind));
        int state = text_find(json_text_at(control, "state", ""), STATE_NAMES, COUNT_OF(STATE_NAMES));
        gpu_control_set(&controls[kind], state < 0 ? CONTROL_NO : (control_state)state, "%s",
                        json_text_at(control, "reason", "partd gives no reason"));
        text_make_printable(controls[kind].reason);
    }
}

void standing_decode(const json_t *message, double now_s, card_standing *standing) {
    card_company *company = &standing->company;
    int cause = text_find(json_text_at(message, "imposed_by", ""), CAUSE_NAMES, IMPOSED_CAUSES);
    *company = (card_company){.imposed_by = cause < 0 ? IMPOSED_BY_NOTHING : (imposed_cause)cause,
                              .max_temperature_c = known_or(json_reading_at(message, "max_temp_c"), 0),
                              .other_jobs = count_at(message, "other_jobs"),
                              .other_users = json_is_true(json_object_get(message, "other_users"))};
    wire_to_limits(json_object_get(message, "imposed"), &company->imposed);
    wire_to_limits(json_object_get(message, "applied"), &standing->applied);
    wire_to_limits(json_object_get(message, "owner"), &standing->owner);
    standing->applied_at_s = now_s - known_or(json_reading_at(message, "age_s"), 0);
    standing->reset_at_s = known_or(now_s - json_reading_at(message, "reset_age_s"), 0);
    standing->writes = count_at(message, "writes");
    standing->lost = json_is_true(json_object_get(message, "lost"));
    decode_controls(json_object_get(message, "controls"), standing->controls);
}
