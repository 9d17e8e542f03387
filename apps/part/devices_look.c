#include "devices_look.h"

#include "base/clock.h"
#include "base/text.h"
#include "broker/connection.h"
#include "broker/description.h"
#include "broker/wire.h"

#include <string.h>

static void look_at(gpu *card, device_view *view) {
    *view = (device_view){.card = card, .state = "asleep", .sample = gpu_sample_unknown(0)};
    if (gpu_is_asleep(card)) return;
    bool ready = (card->opened || gpu_open(card, &view->fault)) &&
                 gpu_read(card, READ_ALL, clock_now_s(), &view->sample, &view->fault);
    view->state = ready ? "ready" : "failed";
    if (ready) return;
    gpu_control_set(&card->cap_control, CONTROL_NO,
                    "the card has failed; see the kernel log, and reset it or reboot");
    card->clock_control = card->memory_control = card->cap_control;
}

void devices_look(const gpu_list *list, device_view *views) {
    bool waited = false;
    for (int i = 0; i < list->count; i++) look_at(list->cards[i], &views[i]);
    for (int i = 0; i < list->count; i++) {
        if (!list->cards[i]->opened || strcmp(list->cards[i]->vendor, "intel") != 0) continue;
        if (!waited) clock_sleep(COUNTER_SPAN_S);
        waited = true;
        look_at(list->cards[i], &views[i]);
    }
}

static bool ask_about(partd_connection *partd, gpu *card, part_error *error) {
    json_t *reply = partd_ask(
        partd, "claim", json_pack("{s:s, s:s}", "card", card->id, "purpose", CLAIM_PURPOSE_NAMES[CLAIM_LOOK]),
        error);
    if (!reply) return false;
    description_apply(reply, card);
    json_decref(reply);
    json_decref(partd_ask(partd, "release", json_pack("{s:s}", "card", card->id), NULL));
    return true;
}

void devices_ask_partd(const gpu_list *list, device_view *views) {
    partd_connection partd = {.socket = -1};
    for (int i = 0; i < list->count; i++) {
        device_view *view = &views[i];
        if (strcmp(view->state, "ready") != 0) continue;
        if (partd.socket < 0 && !partd_connect(&partd, NULL)) return;
        view->through_partd = ask_about(&partd, list->cards[i], &view->partd_fault);
        text_make_printable(view->partd_fault.message);
        /* A late reply would be taken for the next card's. */
        if (!view->through_partd) partd_disconnect(&partd);
    }
    partd_disconnect(&partd);
}
