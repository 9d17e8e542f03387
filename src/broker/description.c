#include "broker/description.h"

static json_t *encode_steps(const double *steps_mhz, int count, double floor_mhz, double ceiling_mhz) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        if (!(steps_mhz[i] < floor_mhz) && !(steps_mhz[i] > ceiling_mhz))
            json_array_append_new(array, json_real(steps_mhz[i]));
    return array;
}

json_t *description_encode(const gpu *card, gpu_limits floor, gpu_limits ceiling) {
    return json_pack(
        "{s:o, s:o, s:o, s:o}", "max_mhz", json_from_reading(card->max_mhz), "power_limit_min_w",
        json_from_reading(floor.cap_w), "core_steps_mhz",
        encode_steps(card->clock_steps_mhz, card->clock_step_count, floor.core_mhz, ceiling.core_mhz),
        "memory_steps_mhz",
        encode_steps(card->memory_steps_mhz, card->memory_step_count, floor.memory_mhz, ceiling.memory_mhz));
}

/* Returns how many. */
static int decode_steps(const json_t *array, double *steps_mhz, int room) {
    int count = 0;
    for (size_t i = 0; i < json_array_size(array) && count < room; i++) {
        double mhz = json_number_value(json_array_get(array, i));
        if (mhz > (count ? steps_mhz[count - 1] : 0)) steps_mhz[count++] = mhz;
    }
    return count;
}

void description_apply(const json_t *reply, gpu *card) {
    card_standing standing = {0};
    standing_decode(reply, 0, &standing);
    card->found.cap_w = standing.owner.cap_w;
    card->found.ceiling_mhz = standing.owner.core_mhz;
    card->max_mhz = json_reading_at(reply, "max_mhz");
    card->cap_min_w = known_or(json_reading_at(reply, "power_limit_min_w"), card->cap_min_w);
    card->clock_step_count =
        decode_steps(json_object_get(reply, "core_steps_mhz"), card->clock_steps_mhz, GPU_MAX_CLOCK_STEPS);
    card->memory_step_count =
        decode_steps(json_object_get(reply, "memory_steps_mhz"), card->memory_steps_mhz, GPU_MAX_LEVELS);
    const bool has_range[LIMIT_KINDS] = {[LIMIT_CAP] = is_known(card->found.cap_w),
                                         [LIMIT_CORE] = card->clock_step_count > 1,
                                         [LIMIT_MEMORY] = card->memory_step_count > 1};
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++) {
        gpu_control *control = gpu_control_of(card, kind);
        *control = standing.controls[kind];
        if (control->state != CONTROL_NO && !has_range[kind])
            gpu_control_set(control, CONTROL_NO, "partd gives no range for it");
    }
}
