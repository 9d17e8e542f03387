#include "train/episode.h"

#include <string.h>

static const double EPISODE_S = 45, WARM_UP_S = 8;
static const double TARGETS_FPS[] = {24, 30, 40, 40, 40, 60, 60, 60, 60, 90, 120};
static const int CARD_COUNTS[] = {1, 1, 1, 1, 1, 2, 3, 3, 3, EPISODE_MAX_CARDS};
static const double CAPS_ONLY_SHARE = 0.15, EXACT_SENSORS_SHARE = 0.25;
/* Late frames are cheap at first. Their price rises in two steps, so that the limit holds even on a load
 * where that takes much energy. */
static const double BASE_PRICE = 0.5, STEP_WIDTH = 0.001;
static const struct { double late, rise; } PRICE_STEPS[] = {{0.013, 5}, {0.017, 4}};

double lateness_cost(double late) {
    double cost = BASE_PRICE * late;
    for (int i = 0; i < COUNT_OF(PRICE_STEPS); i++) {
        double past = (late - PRICE_STEPS[i].late) / STEP_WIDTH;
        cost += PRICE_STEPS[i].rise * STEP_WIDTH * (fmax(past, 0) + log1p(exp(-fabs(past))));
    }
    return cost;
}

double lateness_price(double late) {
    double price = BASE_PRICE;
    for (int i = 0; i < COUNT_OF(PRICE_STEPS); i++)
        price += PRICE_STEPS[i].rise / (1 + exp((PRICE_STEPS[i].late - late) / STEP_WIDTH));
    return price;
}

static card_profile draw_card(const train_corpus *corpus, random_stream *chance) {
    card_profile card = corpus->cards.items[random_below(chance, corpus->cards.count)];
    card_curve *curve = &card.curve;
    double top_w = card_curve_power_w(curve, curve->top_mhz);
    curve->knee_mhz = fmin(curve->knee_mhz * random_between(chance, 0.85, 1.1), 0.95 * curve->top_mhz);
    curve->voltage_rise *= random_scale(chance, 0.6, 1.5);
    curve->clock_bound = clamp(curve->clock_bound + random_between(chance, -0.2, 0.1), 0.4, 1);
    curve->dynamic_w *=
        (top_w - curve->static_w) / (card_curve_power_w(curve, curve->top_mhz) - curve->static_w);
    card.speed *= random_scale(chance, 0.7, 1.4);
    card.awake_fraction *= random_between(chance, 0, 1.5);
    card.delay_s =
        random_happens(chance, 0.7) ? random_between(chance, 0.08, 0.22) : random_scale(chance, 0.005, 0.48);
    card.heating_c_per_w *= random_between(chance, 0.6, 1.3);
    return card;
}

/* The load's heavier scenes take between half and all of the cards' full speed, or a little more. */
static double draw_demand(const frame_load *load, random_stream *chance) {
    double sorted[EPISODE_MAX_FRAMES], total = 0;
    memcpy(sorted, load->frame_ms, (size_t)load->count * sizeof *sorted);
    for (int i = 0; i < load->count; i++) total += sorted[i];
    return random_between(chance, 0.55, 1.02) * total / load->count /
           quantile(sorted, (size_t)load->count, 0.9);
}

void episode_draw(train_episode *episode, const train_corpus *corpus, bool held_out, random_stream *chance) {
    experiment *setup = &episode->setup;
    *setup = (experiment){.load = &episode->load, .warm_up_s = WARM_UP_S, .seed = random_bits(chance)};
    setup->fps = TARGETS_FPS[random_below(chance, COUNT_OF(TARGETS_FPS))];
    setup->card_count = CARD_COUNTS[random_below(chance, COUNT_OF(CARD_COUNTS))];
    for (int i = 0; i < setup->card_count; i++) setup->cards[i] = draw_card(corpus, chance);
    if (random_happens(chance, CAPS_ONLY_SHARE)) setup->control = USE_CAPS;
    if (!random_happens(chance, EXACT_SENSORS_SHARE)) setup->blur = SIM_REALISTIC;
    episode->load = (frame_load){episode->frame_ms, (int)fmin(EPISODE_S * setup->fps, EPISODE_MAX_FRAMES)};
    corpus_draw_load(corpus, held_out, setup->fps, chance, episode->frame_ms, episode->load.count);
    setup->demand = draw_demand(&episode->load, chance);
}
