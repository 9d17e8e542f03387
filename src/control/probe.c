#include "control/probe.h"

static const double ANCHOR_SPACING = 0.09, MEASURE_S = 0.7;
/* After the first seconds, only clocks this near, and at most this much dearer, are worth a visit. */
static const double NEARBY = 0.13, PROMISING = 1.015;
static const double KNOWN_WITHIN = 0.04, KNOWN_AFTER_S = 0.2;
static const double REVISIT_S = 120, RETRY_S = 5;
static const double SAFETY = 1.03;    /* the speed at an unvisited clock is a guess */
static const double PAST_KNEE = 1.02; /* energy per unit of work, against the best */
enum { MEASURE_FRAMES = 10 };

void probe_init(card_probe *probe) {
    probe->rung = -1;
    for (int i = 0; i < COUNT_OF(probe->allowed_s); i++) probe->allowed_s[i] = -INFINITY;
}

static double top_clock(const card_model *card) {
    return card->response.clock[card_model_allowed_rung(card)];
}

static double evidence_s(const card_model *card, int rung) {
    return power_model_evidence_s(&card->power, card->response.clock[rung], KNOWN_WITHIN * top_clock(card));
}

static double energy_per_work(const card_offer *offer, int rung) {
    return offer->busy_w[rung] / offer->speed[rung];
}

/* The farthest anchor first: long moves, up and down in turn, keep a drifting load from passing for
 * an effect of the clock. */
static void choose_clock(card_probe *probe, const card_model *card, const probe_room *room, double now_s) {
    const card_response *response = &card->response;
    double top = top_clock(card), farthest = -1, best_cost = INFINITY;
    for (int anchor = 0, above = -1; anchor < PROBE_ANCHORS; anchor++) {
        int rung = response_nearest_rung(response, top * (1 - anchor * ANCHOR_SPACING));
        if (rung == above || (anchor > 0 && card->offer.speed[rung] < SAFETY * room->min_speed)) break;
        above = rung;
        double distance = fabs(response->clock[rung] - response->clock[room->rung]);
        double cost = energy_per_work(&card->offer, rung);
        bool promising = card->duty > 0 &&
                         fabs(response->clock[rung] - response->clock[room->home_rung]) < NEARBY * top &&
                         cost < PROMISING * energy_per_work(&card->offer, room->home_rung);
        bool wanted = (room->early || promising) && now_s >= probe->allowed_s[anchor];
        if (rung == room->rung) distance = INFINITY; /* measure here before leaving */
        if (wanted && distance > farthest && evidence_s(card, rung) < KNOWN_AFTER_S) {
            farthest = distance;
            probe->rung = rung;
            probe->anchor = anchor;
        }
        best_cost = fmin(best_cost, cost);
        if (cost > PAST_KNEE * best_cost) break;
    }
}

bool probe_update(card_probe *probe, const card_model *card, const probe_room *room, double now_s) {
    bool finished =
        probe->rung >= 0 && (now_s >= probe->until_s || evidence_s(card, probe->rung) >= KNOWN_AFTER_S);
    if (probe->rung >= 0 && !finished) {
        if (card->offer.speed[probe->rung] >= room->min_speed || probe->anchor == 0) return false;
        probe->allowed_s[probe->anchor] = now_s + RETRY_S;
    }
    probe->rung = -1;
    choose_clock(probe, card, room, now_s);
    if (probe->rung < 0) return finished;
    double measure_s = fmax(MEASURE_S + card->power_window_s, MEASURE_FRAMES * room->period_s);
    probe->until_s = now_s + measure_s + (probe->rung == room->rung ? 0 : card->response.latest_s);
    probe->allowed_s[probe->anchor] = now_s + REVISIT_S;
    return true;
}
