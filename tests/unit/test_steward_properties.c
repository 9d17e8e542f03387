/* Whatever a policy wishes, a driver refuses and the sensors say: no setting leaves its bounds, and the
 * owner's settings come back. Seeded, so a failure names a run that can be repeated. */
#include "check.h"

#include "base/random.h"
#include "gpu/meter.h"
#include "gpu/steward.h"

enum { RUNS = 400, STEPS = 300 };

static struct {
    gpu card;
    random_stream dice;
    int seed, writes;
    double trouble, lies; /* chances */
    double hidden_min_w;
    clock_method method;
    gpu_limits owner, present;
} world;

#define REQUIRE(holds)                                                                                       \
    do {                                                                                                     \
        if (!(holds)) fail_msg("seed %d: %s", world.seed, #holds);                                           \
    } while (0)

static double anything(double usual) {
    static const double ODD[] = {0, -1, NAN, INFINITY, -INFINITY, 1e-300, 1e300, 65535, 4294967295.0};
    return random_happens(&world.dice, 0.3) ? ODD[random_below(&world.dice, COUNT_OF(ODD))]
                                            : usual * random_scale(&world.dice, 0.05, 4);
}

static double reading(double truth) {
    return random_happens(&world.dice, world.lies) ? anything(truth) : truth;
}

/* A call that times out may have worked. */
static bool store(double *setting, double value, part_error *error) {
    error_kind kind =
        random_happens(&world.dice, world.trouble) ? 1 + random_below(&world.dice, ERROR_SYSTEM) : ERROR_NONE;
    if (kind == ERROR_NONE || (kind == ERROR_TIMED_OUT && random_happens(&world.dice, 0.5))) *setting = value;
    world.writes++;
    return kind == ERROR_NONE || FAIL(error, kind, "trouble");
}

static bool set_cap(gpu *card, double cap_w, part_error *error) {
    REQUIRE(cap_w <= world.owner.cap_w && cap_w >= 100);
    REQUIRE(cap_w >= fmin(world.owner.cap_w, (card->cap_is_fragile ? 0.5 : 0.25) * card->cap_default_w));
    REQUIRE(!card->cap_is_fragile || cap_w >= world.present.cap_w - 0.04 * card->cap_default_w);
    return (cap_w >= world.hidden_min_w || FAIL(error, ERROR_INVALID, "too low")) &&
           store(&world.present.cap_w, cap_w, error);
}

static bool set_ceiling(gpu *card, const gpu_settings *owner, double mhz, part_error *error) {
    (void)owner;
    REQUIRE(mhz <= world.owner.core_mhz && mhz >= 0.35 * card->max_mhz);
    return store(&world.present.core_mhz, mhz, error);
}

static bool set_memory(gpu *card, double mhz, part_error *error) {
    (void)card;
    REQUIRE(mhz == 5000 || mhz == 9000);
    return store(&world.present.memory_mhz, mhz, error);
}

static bool restore_clocks(gpu *card, const gpu_settings *owner, part_error *error) {
    return store(&world.present.core_mhz, world.method == CLOCKS_LOCK ? card->max_mhz : owner->ceiling_mhz,
                 error);
}

static bool restore_memory(gpu *card, const gpu_settings *owner, part_error *error) {
    (void)card, (void)owner;
    return store(&world.present.memory_mhz, 9000, error);
}

static void read_settings(gpu *card, gpu_settings *settings) {
    (void)card;
    if (random_happens(&world.dice, world.trouble)) return;
    settings->cap_w = world.present.cap_w;
    settings->method = world.method;
    if (world.method != CLOCKS_LOCK) settings->ceiling_mhz = world.present.core_mhz;
}

static bool read_card(gpu *card, unsigned what, gpu_sample *sample, part_error *error) {
    (void)card, (void)what, (void)error;
    *sample = (gpu_sample){sample->time_s,
                           reading(0.8),
                           reading(0.9 * world.present.cap_w),
                           reading(200 * sample->time_s),
                           reading(world.present.core_mhz),
                           reading(world.present.memory_mhz),
                           reading(60),
                           0};
    return true;
}

static bool describe(gpu *card, part_error *error) {
    (void)error;
    card->simulated = true;
    card->cap_is_fragile = world.method != CLOCKS_LOCK;
    card->cap_min_w = 100, card->cap_default_w = 300, card->cap_max_w = 350, card->max_mhz = 2000;
    gpu_space_clock_steps(card, 200, world.owner.core_mhz, 15);
    gpu_set_memory_steps(card, (double[]){400, 5000, 9000}, 3);
    card->cap_control = card->clock_control = card->memory_control = (gpu_control){.state = CONTROL_YES};
    return true;
}

static void begin_world(int seed) {
    static const gpu_backend BACKEND = {.describe = describe,
                                        .read = read_card,
                                        .read_settings = read_settings,
                                        .set_cap = set_cap,
                                        .set_ceiling = set_ceiling,
                                        .restore_clocks = restore_clocks,
                                        .set_memory = set_memory,
                                        .restore_memory = restore_memory};
    world.seed = seed;
    world.dice = random_open(1, (uint64_t)seed);
    world.method = seed % 2 ? CLOCKS_LOCK : CLOCKS_MAXIMUM;
    world.present = world.owner =
        (gpu_limits){round(random_between(&world.dice, 120, 350)),
                     seed % 2 ? 2000 : round(random_between(&world.dice, 1200, 2000)), 9000};
    world.hidden_min_w = seed % 3 ? 0 : random_between(&world.dice, 100, world.owner.cap_w);
    world.trouble = 0;
    gpu_init(&world.card, &BACKEND, seed % 2 ? "nvidia" : "amd");
    REQUIRE(gpu_open(&world.card, NULL));
    world.trouble = seed % 5 ? random_scale(&world.dice, 0.005, 0.5) : 0;
    world.lies = random_scale(&world.dice, 0.001, 1);
}

static void ignore(void *context, const char *line) { (void)context, (void)line; }

TEST(settings_keep_their_bounds_and_come_back) {
    for (int seed = 0; seed < RUNS; seed++) {
        gpu_steward steward;
        gpu_meter meter;
        gpu_limits wish = NO_LIMITS;
        part_error error;
        begin_world(seed);
        meter_init(&meter);
        REQUIRE(steward_begin(&steward, &world.card, &(steward_config){.notes = {ignore, NULL}}, &error));
        double now_s = 1;
        for (int step = 0; step < STEPS; step++) {
            meter_reading read;
            now_s += random_happens(&world.dice, 0.01) ? 3600 : METER_PERIOD_S;
            REQUIRE(meter_sample(&meter, &world.card, now_s, &read, &error));
            REQUIRE(!(meter_energy_j(&meter) < 0) && !isinf(meter_energy_j(&meter)) && !(read.power_w < 0));
            steward_watch(&steward, &read.fresh);
            limit_kind kind = random_below(&world.dice, LIMIT_KINDS);
            if (random_happens(&world.dice, 0.2))
                *limit_at(&wish, kind) = anything(limit_of(world.owner, kind));
            if (random_happens(&world.dice, 0.01)) steward_doubt(&steward);
            steward_apply(&steward, wish, now_s);
        }
        world.trouble = 0;
        REQUIRE(steward_end(&steward, &error));
        REQUIRE(limits_are_same(world.present, world.owner));
    }
    assert_true(world.writes > 10 * RUNS);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(settings_keep_their_bounds_and_come_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
