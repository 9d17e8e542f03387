/* Visits clocks at which a card's power has not been measured, when the deadline leaves room. */
#ifndef PART_CONTROL_PROBE_H
#define PART_CONTROL_PROBE_H

#include "control/card_model.h"

enum { PROBE_ANCHORS = 6 };

typedef struct {
    int rung; /* -1 when not probing */
    int anchor;
    double until_s;
    double allowed_s[PROBE_ANCHORS]; /* when each may next be tried */
} card_probe;

typedef struct {
    int rung;         /* where the card stands */
    int home_rung;    /* where it would stand if nothing were probed */
    double min_speed; /* the least that it must keep to be safe */
    double period_s;
    bool early; /* at first the whole curve is of interest; later only the part in use */
} probe_room;

void probe_init(card_probe *probe);

/* Starts, ends or abandons a probe. Returns true if the card is to move for the probe's sake. */
bool probe_update(card_probe *probe, const card_model *card, const probe_room *room, double now_s);

#endif
