#include "check.h"

#include "base/random.h"
#include "control/allocator.h"

enum { CARDS = 3, RUNGS = 16 };

static card_offer random_card(random_stream *chance) {
    card_offer offer = {.count = RUNGS, .awake_fraction = 0.3 * random_uniform(chance)};
    double speed = 0.5 + random_uniform(chance), knee = 0.6 + 0.25 * random_uniform(chance),
           static_w = 90 * random_uniform(chance);
    for (int rung = 0; rung < RUNGS; rung++) {
        double clock = 0.55 + 0.03 * rung;
        offer.speed[rung] = speed * pow(clock, 0.85);
        offer.busy_w[rung] = static_w + 150 * clock * square(1 + 1.2 * fmax(0, clock - knee));
    }
    return offer;
}

static double plan_w(const allocation *plan, const card_offer *offers, double work_per_s) {
    double total_w = 0;
    for (int card = 0; card < CARDS; card++)
        total_w += allocation_card_w(plan, card, &offers[card], work_per_s);
    return total_w;
}

/* Every combination of rungs and resting cards, with the cards that work finishing together. */
static double brute_force_w(const card_offer *offers, double work_per_s) {
    double best_w = INFINITY;
    for (int code = 1; code < (RUNGS + 1) * (RUNGS + 1) * (RUNGS + 1); code++) {
        allocation plan = {0};
        for (int card = 0, rest = code; card < CARDS; card++, rest /= RUNGS + 1) {
            plan.rung[card] = rest % (RUNGS + 1) - 1;
            if (plan.rung[card] >= 0) plan.speed += plan.share[card] = offers[card].speed[plan.rung[card]];
        }
        for (int card = 0; card < CARDS; card++) plan.share[card] /= plan.speed;
        if (plan.speed >= work_per_s) best_w = fmin(best_w, plan_w(&plan, offers, work_per_s));
    }
    return best_w;
}

static frame_demand steady_demand(load_forecast *forecast, double work_per_s) {
    forecast_init(forecast);
    for (int i = 0; i < 50; i++) forecast_observe(forecast, work_per_s / 60, 1 / 60.0, 0.1, NULL);
    forecast_prepare(forecast);
    return (frame_demand){.forecast = forecast, .period_s = 1 / 60.0, .min_speed = work_per_s};
}

TEST(plans_meet_the_demand_as_cheaply_as_brute_force) {
    static load_forecast forecast;
    random_stream chance = {7};
    double ratios = 0;
    for (int trial = 0; trial < 200; trial++) {
        card_offer offers[CARDS];
        card_terms terms[CARDS];
        for (int card = 0; card < CARDS; card++) {
            offers[card] = random_card(&chance);
            terms[card] = (card_terms){&offers[card], -1, false, false, true, false};
        }
        double work_per_s =
            (0.1 + 0.88 * random_uniform(&chance)) * allocate_flat_out(terms, CARDS, NULL).speed;
        frame_demand demand = steady_demand(&forecast, work_per_s);
        allocation plan = allocate(terms, CARDS, &demand);
        assert_near(plan.share[0] + plan.share[1] + plan.share[2], 1, 1e-9);
        for (int card = 0; card < CARDS; card++)
            assert_true(plan.share[card] * work_per_s <= offers[card].speed[plan.rung[card]] * (1 + 1e-9));
        double ratio = plan_w(&plan, offers, work_per_s) / brute_force_w(offers, work_per_s);
        assert_true(ratio < 1.05); /* the walk can overshoot by one of these coarse rungs */
        ratios += ratio;
    }
    assert_true(ratios / 200 < 1.002);
}

TEST(an_impossible_demand_gets_every_card_flat_out) {
    static load_forecast forecast;
    random_stream chance = {8};
    card_offer offers[] = {random_card(&chance), random_card(&chance)};
    card_terms terms[] = {{&offers[0], -1, false, false, false, false},
                          {NULL, -1, false, false, true, false},
                          {&offers[1], -1, false, false, true, false}};
    frame_demand demand = steady_demand(&forecast, 4);
    allocation plan = allocate(terms, 3, &demand);
    assert_near(plan.speed, offers[0].speed[RUNGS - 1] + offers[1].speed[RUNGS - 1], 1e-9);
    assert_near(plan.share[1], 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(plans_meet_the_demand_as_cheaply_as_brute_force),
                                       cmocka_unit_test(an_impossible_demand_gets_every_card_flat_out)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
