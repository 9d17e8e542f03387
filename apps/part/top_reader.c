#include "top_reader.h"

#include "base/clock.h"
#include "base/text.h"
#include "devices_look.h"
#include "gpu/nvidia.h"
#include "gpu/sysfs.h"

#include <string.h>

/* Reading a card keeps it awake, so one that is able to sleep is left alone once it has been idle. */
static const double IDLE_BEFORE_REST_S = 3, REST_S = 30, IDLE_UTILIZATION = 0.01;
enum { READINGS = READ_UTILIZATION | READ_POWER | READ_CORE_CLOCK | READ_MEMORY_CLOCK | READ_TEMPERATURE };

void card_reader_init(card_reader *reader, gpu *card) {
    double now_s = clock_now_s();
    *reader = (card_reader){.card = card, .busy_s = now_s};
    reader->latest = (top_card){.index = card->index,
                                .vendor = card->vendor,
                                .sample = gpu_sample_unknown(now_s),
                                .cap_w = UNKNOWN,
                                .default_cap_w = UNKNOWN,
                                .max_mhz = UNKNOWN,
                                .due_s = now_s};
    TEXT_COPY(reader->latest.id, card->id);
    TEXT_COPY(reader->latest.name, card->name[0] ? card->name : card->vendor);
}

/* An open NVML session keeps a card awake, so the card is exchanged for one that has none yet. */
static void let_go(card_reader *reader) {
    gpu *card = reader->card;
    gpu *unattached =
        !reader->has_let_go && card->backend->attach ? nvidia_by_address(card->pci_address) : NULL;
    if (!unattached) return;
    TEXT_COPY(unattached->folder, card->folder);
    gpu_close(card);
    reader->card = unattached;
    reader->has_let_go = true;
}

static bool open_card(gpu *card, top_card *latest) {
    if (!gpu_open(card, &latest->fault)) return false;
    TEXT_COPY(latest->id, card->id);
    TEXT_COPY(latest->name, card->name);
    latest->default_cap_w = card->cap_default_w;
    latest->max_mhz = card->max_mhz;
    if (strcmp(card->vendor, "intel") != 0) return true;
    gpu_read(card, READINGS, clock_now_s(), &latest->sample, NULL);
    clock_sleep(COUNTER_SPAN_S);
    return true;
}

void card_reader_read(card_reader *reader, bool has_jobs) {
    gpu *card = reader->card;
    top_card *latest = &reader->latest;
    double now_s = clock_now_s();
    bool asleep = gpu_is_asleep(card);
    latest->fault = (part_error){0};
    latest->sample = gpu_sample_unknown(now_s);
    if (asleep || has_jobs) reader->rest_ends_s = 0;
    if (asleep || now_s < reader->rest_ends_s) {
        latest->state = asleep ? CARD_ASLEEP : CARD_RESTING;
        reader->busy_s = now_s;
        let_go(reader);
        return;
    }
    reader->has_let_go = false;
    bool ready = (card->opened || open_card(card, latest)) &&
                 gpu_read(card, READINGS, clock_now_s(), &latest->sample, &latest->fault);
    latest->state = ready ? CARD_READY : CARD_FAILED;
    if (!ready) return;
    latest->cap_w = known_or(gpu_read_settings(card).cap_w, card->enforced_cap_w);
    if (has_jobs || !(latest->sample.utilization < IDLE_UTILIZATION)) reader->busy_s = now_s;
    if (now_s - reader->busy_s > IDLE_BEFORE_REST_S &&
        sysfs_read_number(card->folder, "power/runtime_suspended_time") > 0)
        reader->rest_ends_s = now_s + REST_S;
}
