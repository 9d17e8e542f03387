/* Translates between a card's station and the rationing, for partd and batch runs alike. */
#ifndef PART_GOVERN_STATION_RATION_H
#define PART_GOVERN_STATION_RATION_H

#include "govern/station.h"
#include "ration/ration.h"

/* Starts as all zeros. */
typedef struct {
    ration_card card;
    knob_kind knob;
    bool begun;
    double begun_s;
    bool told_no_power, told_no_temperature, told_too_hot;
} station_ration;

/* Call it once for each collection of news. `wanted` is what the card's jobs ask for. */
void station_ration_observe(station_ration *ration, const station_news *news, gpu_limits wanted,
                            gpu_limits floor, double now_s);
gpu_limits station_ration_imposed(const station_ration *ration);
/* Says, once each, what keeps a limit from being held on this card. */
void station_ration_explain(station_ration *ration, const char *card_id, power_limits limits,
                            const notifier *notes, double now_s);

/* Which of partd's limits holds the card down, if any. */
limit_cause machine_limit_of(const card_company *company);
/* Such as "the machine's power budget". */
const char *machine_limit_name(limit_cause cause);
/* A ceiling that has come under the top of the range that the job was offered, or UNKNOWN. */
double later_ceiling_of(const station_news *news);

#endif
