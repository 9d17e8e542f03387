/* The input is a list of edits to a render's checkpoint, and to a training run's. */
#include "cluster/checkpoint.h"
#include "cluster/share/pool.h"
#include "fuzz.h"
#include "govern/weights_file.h"
#include "train/checkpoint.h"

static train_corpus corpus;
static learned_weights *built_in;

static void begin_trainer(trainer *state, part_error *error) {
    train_plan plan = train_plan_make(1, 1, false, (const bool[NETWORK_COUNT]){true, true, true});
    REQUIRE(trainer_begin(state, &plan, &corpus, built_in, error));
}

static void write_samples(part_error *error) {
    trainer state;
    REQUIRE(built_in = weights_read(NULL, error));
    begin_trainer(&state, error);
    REQUIRE(trainer_save(fuzz_path("training"), &state, error));
    trainer_free(&state);
    checkpoint saved = {.frames_done = 3, .metered_gain = 1};
    packer packed = {0};
    node_model model = {1e6, 1e-3, {2e6, 1.8e6, 20, {30, 40, 50, 60, 70, 80, 90, 100, 120, 140, 170, 200}}};
    REQUIRE(ARRAY_PUSH(saved.tile_rays, 900) && ARRAY_PUSH(saved.nodes, (remembered_node){7, model}) &&
            ARRAY_PUSH(saved.nodes, (remembered_node){8, model}) && image_create(&saved.mean, 3, 2, error));
    checkpoint_pack(&saved, &packed);
    REQUIRE(checkpoint_write(&packed, fuzz_path("render"), error));
    free(packed.bytes.items);
    checkpoint_free(&saved);
}

/* Whatever was remembered of the nodes, the frame is dealt out whole. */
static void check_shares(const checkpoint *saved, part_error *error) {
    node_pool pool = {0};
    double total = 0;
    REQUIRE(pool_init(&pool, (int)saved->nodes.count, error));
    pool.period_s = 0.02;
    for (int i = 0; i < pool.count; i++)
        pool.nodes[i].model = saved->nodes.items[i].model, pool.nodes[i].can_work = true;
    for (int step = 1; step < 4; step++) pool_plan(&pool, 4e4, 10.0 * step);
    for (int i = 0; i < pool.count; i++) total += pool.nodes[i].share;
    REQUIRE(fabs(total - 1) < 1e-3);
    pool_free(&pool);
}

static void read_render(fuzz_input input, part_error *error) {
    byte_list edited = fuzz_edited(fuzz_path("render"), sizeof(digest), input);
    digest sum = digest_of(edited.items, edited.count);
    for (size_t i = 0; i < sizeof sum; i++) REQUIRE(ARRAY_PUSH(edited, sum.bytes[i]));
    checkpoint saved = {0};
    bool is_read =
        fuzz_accepts(checkpoint_read(fuzz_file("edited", edited.items, edited.count), &saved, error), error);
    REQUIRE(is_read ? saved.frames_done > 0 : input.size > 0);
    if (is_read && saved.nodes.count > 0) check_shares(&saved, error);
    checkpoint_free(&saved);
    free(edited.items);
}

void fuzz_one(fuzz_input input, part_error *error) {
    if (!built_in) write_samples(error);
    if (fuzz_take(&input) % 4) {
        read_render(input, error);
        return;
    }
    trainer state;
    begin_trainer(&state, error);
    if (fuzz_accepts(trainer_resume(fuzz_edited_bundle(fuzz_path("training"), input), &state, error), error))
        REQUIRE(state.network <= NETWORK_COUNT && trainer_fraction_done(&state) >= 0);
    else
        REQUIRE(input.size > 0);
    trainer_free(&state);
}
