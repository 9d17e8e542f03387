#include "ration/ration.h"

static const double AIM = 0.998, TOLERATED = 1.006, TOLERATED_IN_PASSING = 1.012, HEAT_SLACK = 0.04;
static const double WORTH_MOVING = 0.004, WORTH_REDIVIDING = 0.001; /* of the cards' mean speed */
static const double REDIVIDE_AFTER_S = 10;
static const double SETTLE_S = 1.4, HAND_OVER_S = 0.6, WANT_MEMORY_S = 2, UNMET_AFTER_S = 3;
static const double SURE_RISE = 0.02, RISE_GAIN = 0.6; /* of a larger rise, only part is risked at once */
static const double FILL_PRICE = 0.6, LEAST_WEIGHT = 1e-6, LEAST_DUTY = 0.1;

typedef struct {
    ration_card *const *cards;
    int count;
} card_set;

void ration_card_init(ration_card *card, const card_facts *facts) {
    *card = (ration_card){.wanted = UNKNOWN,
                          .floor = UNKNOWN,
                          .weight = 1,
                          .imposed = UNKNOWN,
                          .heat = THERMOSTAT_UNREAD,
                          .heated_s = UNKNOWN};
    appetite_init(&card->appetite, facts);
}

void ration_card_set_ladder(ration_card *card, const card_ladder *ladder) {
    appetite_set_ladder(&card->appetite, ladder);
    card->imposed = UNKNOWN;
    card->cause = HELD_BY_NOTHING;
    card->lately_wanted = 0;
}

/* A card neither draws nor gains by leave to go faster than its jobs want. */
static int used_rung(const ration_card *card, int rung) { return clamp_int(rung, 0, card->highest_wanted); }
static double draw_w(const ration_card *card, int rung) {
    return card->appetite.draw_w[used_rung(card, rung)];
}

static int find_coolest(ration_card *card, double max_c, double now_s) {
    const card_appetite *appetite = &card->appetite;
    int top = appetite_top(appetite), rung = top;
    heat_reading reading = {.temperature_c = appetite->latest.temperature_c,
                            .power_w = appetite->present_w,
                            .rated_w = known_or(appetite->rated_w, appetite->busy_w[top]),
                            .elapsed_s = known_or(now_s - card->heated_s, 0)};
    card->heated_s = now_s;
    if (max_c > 0)
        thermostat_update(&card->heat, &reading, max_c);
    else
        card->heat = THERMOSTAT_UNREAD;
    card->too_hot = card->heat.smooth_c > max_c && card->present == card->lowest;
    double allowed_w = thermostat_allowed_w(&card->heat, max_c);
    /* With nothing known of its power, a card's heat goes by the curve that is assumed for it. */
    const double *watts = appetite->draw_w[top] > 0 ? appetite->draw_w : appetite->busy_w;
    while (rung > card->lowest && watts[rung] > allowed_w) rung--;
    /* The allowance wavers with each whole degree, and a card that it holds need not follow. */
    bool near = fabs(watts[card->present] / allowed_w - 1) < HEAT_SLACK;
    return near && (rung < card->present || card->cause == HELD_BY_HEAT) ? card->present : rung;
}

static void prepare(ration_card *card, double max_c, double now_s) {
    card_appetite *appetite = &card->appetite;
    appetite_update(appetite, now_s);
    int top = appetite_top(appetite);
    card->lowest = 0;
    while (card->lowest < top && appetite->response.ladder.rungs[card->lowest] < card->floor) card->lowest++;
    /* A job that keeps changing its mind is counted at its highest. */
    double wanted = known_or(card->wanted, INFINITY);
    if (wanted >= card->lately_wanted || now_s > card->lately_wanted_s + WANT_MEMORY_S) {
        card->lately_wanted = wanted;
        card->lately_wanted_s = now_s;
    }
    card->highest_wanted = clamp_int(appetite_rung(appetite, card->lately_wanted), card->lowest, top);
    card->present = clamp_int(appetite_rung(appetite, card->imposed), card->lowest, top);
    card->coolest = find_coolest(card, max_c, now_s);
    if (card->present > card->coolest) card->present = card->coolest;
}

/* The weighted relative speed that a watt buys on the way to the next rung. A card that is busy only part of
 * the time gains and spends less in the same proportion, so its load does not come into this. */
static double next_value(const ration_card *card) {
    const card_appetite *appetite = &card->appetite;
    int rung = card->proposed;
    double cost_w = appetite->busy_w[rung + 1] - appetite->busy_w[rung];
    if (cost_w <= 0 || appetite->draw_w[rung] == 0) return INFINITY;
    return fmax(card->weight, LEAST_WEIGHT) * (appetite->log_speed[rung + 1] - appetite->log_speed[rung]) /
           cost_w;
}

/* Each further rung goes where it buys most. The first that does not fit sets the price, and only steps
 * nearly as good may fill what is left. So an idle card stops where it would if it had work. */
static void propose(card_set set, double budget_w, bool may_rise) {
    double total_w = 0, least_value = -INFINITY;
    for (int i = 0; i < set.count; i++) {
        ration_card *card = set.cards[i];
        card->proposed = card->lowest;
        card->outbid = false;
        total_w += draw_w(card, card->lowest);
    }
    for (;;) {
        ration_card *best = NULL;
        double best_value = least_value;
        for (int i = 0; i < set.count; i++) {
            ration_card *card = set.cards[i];
            if (card->outbid || card->proposed >= (may_rise ? card->coolest : card->present)) continue;
            double value = next_value(card);
            if (!(value > best_value)) continue;
            best = card;
            best_value = value;
        }
        if (!best) return;
        double step_w = draw_w(best, best->proposed + 1) - draw_w(best, best->proposed);
        best->outbid = total_w + step_w > budget_w && isfinite(best_value);
        if (best->outbid) {
            least_value = fmax(least_value, FILL_PRICE * best_value);
        } else {
            total_w += step_w;
            best->proposed++;
        }
    }
}

static bool is_worth_moving(card_set set, double least_gain) {
    double gain = 0, weights = 0;
    bool all_free = true, any_held = false;
    for (int i = 0; i < set.count; i++) {
        ration_card *card = set.cards[i];
        const double *log_speed = card->appetite.log_speed;
        double weight = fmax(card->weight, LEAST_WEIGHT) * fmax(appetite_duty(&card->appetite), LEAST_DUTY);
        gain +=
            weight * (log_speed[used_rung(card, card->proposed)] - log_speed[used_rung(card, card->present)]);
        weights += weight;
        all_free &= card->proposed == appetite_top(&card->appetite);
        any_held |= card->present < appetite_top(&card->appetite);
    }
    return gain > least_gain * weights || (all_free && any_held);
}

/* Without this, a division made on assumed curves could stay for good. So small a gain is worth no more
 * watts, and none that are only a guess. Returns whether there is one. */
static bool propose_redivision(card_set set, double present_w) {
    for (int i = 0; i < set.count; i++)
        if (!set.cards[i]->appetite.metered) return false;
    propose(set, present_w, true);
    return is_worth_moving(set, WORTH_REDIVIDING);
}

/* Cards act after unlike delays, so watts are taken from one before they are given to another. */
static void improve(ration_plan *plan, card_set set, double present_w, double budget_w, double now_s) {
    double spare_w = AIM * budget_w - present_w, sure_w = SURE_RISE * budget_w, passing_w = 0;
    propose(set, present_w + fmin(spare_w, fmax(sure_w, RISE_GAIN * spare_w)), true);
    bool may_redivide = spare_w < sure_w && now_s > plan->may_raise_s + REDIVIDE_AFTER_S;
    if (!is_worth_moving(set, WORTH_MOVING) && !(may_redivide && propose_redivision(set, present_w))) return;
    for (int i = 0; i < set.count; i++) {
        const ration_card *card = set.cards[i];
        passing_w += fmax(draw_w(card, card->present), draw_w(card, card->proposed));
    }
    bool in_turn = passing_w > TOLERATED_IN_PASSING * budget_w;
    for (int i = 0; i < set.count; i++) {
        ration_card *card = set.cards[i];
        if (!in_turn || card->proposed < card->present) card->present = card->proposed;
    }
    plan->may_raise_s = now_s + (in_turn ? HAND_OVER_S : SETTLE_S);
}

static void answer(ration_card *card, bool has_budget) {
    bool held = card->present < appetite_top(&card->appetite);
    double imposed = held ? card->appetite.response.ladder.rungs[card->present] : UNKNOWN;
    /* A card keeps its cause while it waits to be raised. */
    if (!held)
        card->cause = HELD_BY_NOTHING;
    else if (card->present == card->coolest || !has_budget)
        card->cause = HELD_BY_HEAT;
    else if (imposed != card->imposed)
        card->cause = HELD_BY_BUDGET;
    card->imposed = imposed;
}

void ration_divide(ration_plan *plan, ration_card *const *cards, int count, power_limits limits,
                   double now_s) {
    card_set set = {cards, count};
    bool has_budget = limits.budget_w > 0;
    double budget_w = has_budget ? limits.budget_w - limits.other_w : INFINITY, present_w = 0;
    plan->least_w = limits.other_w;
    for (int i = 0; i < set.count; i++) {
        ration_card *card = set.cards[i];
        prepare(card, limits.max_temperature_c, now_s);
        present_w += draw_w(card, card->present);
        plan->least_w += draw_w(card, card->lowest);
    }
    if (present_w > TOLERATED * budget_w) {
        propose(set, AIM * budget_w, false);
        for (int i = 0; i < count; i++) cards[i]->present = cards[i]->proposed;
        plan->may_raise_s = now_s + SETTLE_S;
    } else if (now_s >= plan->may_raise_s) {
        improve(plan, set, present_w, budget_w, now_s);
    }
    for (int i = 0; i < count; i++) answer(cards[i], has_budget);
    bool over = has_budget && plan->least_w > TOLERATED * limits.budget_w;
    plan->unmet_for_s = over ? plan->unmet_for_s + clamp(now_s - plan->divided_s, 0, 1) : 0;
    plan->unmet = plan->unmet_for_s >= UNMET_AFTER_S;
    plan->divided_s = now_s;
}
