/* The workers that share one program's frames, each with a seat in that program's controller. */
#ifndef PART_GOVERN_CREW_H
#define PART_GOVERN_CREW_H

#include "govern/link.h"
#include "govern/roster.h"

typedef struct {
    roster_entry *entry; /* NULL for a worker that PART does not govern */
    int slot;            /* in the channel; -1 if the program has not named it */
    knob_kind knob;
    bool dropped;
    bool shared; /* with other work, when last seen */
    bool told_no_power, told_no_temperature;
} crew_seat;

typedef struct {
    gpu_roster *roster;
    controller *control; /* NULL between programs */
    crew_seat seats[CONTROL_MAX_CARDS];
    int seat_count;
    int seat_of_slot[CHANNEL_GPUS], slot_count;
    double look_again_s;
    control_decision decision;
    bool serves_a_budget; /* a cluster's, which needs to know what the cards draw */
    double offered_s;
    /* Time under the target with every card flat out, by which of partd's limits lowered one, if any. */
    double flat_out_s[HELD_CAUSES], counted_s;
    bool told_held[HELD_CAUSES], told_under_idle;
} frame_crew;

bool crew_begin(frame_crew *crew, gpu_roster *roster, part_error *error);
/* Remembers what was learned, and gives the cards back their owner's settings. */
void crew_end(frame_crew *crew);

/* -1 if the card has no seat in use. */
int crew_find_seat(const frame_crew *crew, const roster_entry *entry);
/* Seats the GPUs that the program has named, or failing that, the ones adopted for it. */
void crew_recruit(frame_crew *crew, const client_link *link, bool frames_seen, double now_s);
/* Passes on what the stations have collected. */
void crew_observe_cards(frame_crew *crew);
void crew_observe_frame(frame_crew *crew, const channel_frame *frame, run_monitor *monitor);

/* Decides, tells the stations, and returns what to tell the program. */
channel_plan crew_decide(frame_crew *crew, bool hands_off, double now_s);

#endif
