/* The input is a list of edits to the messages of a job that has no key. */
#include "../cluster/pigeons.h"
#include "cluster/rank.h"
#include "cluster/share/node.h"
#include "fuzz.h"

enum { RANKS = 5, STEPS = 120, SIDE_PX = 20 };

static void step(sync_root *root, sync_member *members) {
    letter received;
    if (sync_root_all_reported(root)) {
        if (root->self.order.number > 0) sync_root_end(root);
        sync_root_begin(root, 0, "frame", 5);
    }
    while (courier_receive(root->self.post, &received)) sync_root_handle(root, &received);
    if (sync_member_wakes(&root->self)) sync_root_report(root, (round_payload){0});
    sync_root_tend(root);
    for (sync_member *member = members + 1; member < members + RANKS; member++) {
        while (!member->stop && courier_receive(member->post, &received))
            sync_member_handle(member, &received);
        if (member->stop) continue;
        if (sync_member_wakes(member)) sync_member_report(member, member->brief);
        sync_member_tend(member);
    }
}

static void synchronise(sync_kind kind, fuzz_input input, part_error *error) {
    static flock all;
    sync_root root = {0};
    sync_member members[RANKS];
    flock_begin(&all, RANKS);
    all.latency_s = 1e-3;
    REQUIRE(sync_root_init(&root, all.posts, &(sync_config){kind, 2, 0.02}, error));
    for (int rank = 1; rank < RANKS; rank++) sync_member_init(&members[rank], &all.posts[rank], 10);
    for (int i = 0; i < STEPS; i++) {
        all.now_s += all.latency_s;
        step(&root, members);
        uint8_t choice = fuzz_take(&input);
        if (choice < 128 || all.flying.count == 0) continue;
        transport_message *message = &all.flying.items[choice % all.flying.count].message;
        fuzz_tamper(&message->data, &message->size, &input);
    }
    REQUIRE(root.lead_s >= 0 && isfinite(sync_root_soonest_s(&root)));
    sync_root_free(&root);
    for (int rank = 1; rank < RANKS; rank++) sync_member_free(&members[rank]);
    flock_end(&all);
}

/* The bodies of the renderer's letters, one after another. */
static void render(fuzz_input input) {
    static parcel_bench bench;
    static vec3 pixels[SIDE_PX * SIDE_PX];
    render_image image = {SIDE_PX, SIDE_PX, pixels};
    rank_hello hello = {"1", "host", "cpu", .period_s = 0.02};
    parcel_label label = {1, 0.5, 2, {3, 0}, {10, 20}};
    packer packed = {0};
    memset(pixels, 0, sizeof pixels);
    hello_pack(&packed, &hello);
    curve_pack(&packed, &(node_curve){2e6, 1e6, 20, {30, 40, 50, 60, 70, 80, 90, 100, 120, 140, 170, 200}});
    parcel_pack(&bench, &label, &image, &packed);
    bool is_whole = input.size == 0;
    while (input.size > 0) fuzz_tamper(&packed.bytes.items, &packed.bytes.count, &input);
    unpacker from = {packed.bytes.items, packed.bytes.count, false};
    hello_unpack(&from, &hello);
    REQUIRE(strlen(hello.host) < sizeof hello.host);
    node_curve curve = curve_unpack(&from);
    REQUIRE(from.failed || (curve.top_speed >= 0 && isfinite(curve.usable_speed)));
    bool is_read = parcel_unpack(&bench, &from, &image, &label);
    REQUIRE(is_read || !is_whole);
    for (int i = 0; is_read && i < label.count; i++) parcel_place(&bench, &label, i, &image);
    free(packed.bytes.items);
}

static void take_work(fuzz_input input) {
    uint32_t order[] = {2, 0, 3, 1};
    uint8_t states[COUNT_OF(order)] = {0};
    render_hand hand = {.tile_count = COUNT_OF(order), .order = order, .states = states};
    hand_unpack_work(&hand, &(unpacker){input.bytes, input.size, false});
    int marked = 0;
    for (int i = 0; i < hand.tile_count; i++) marked += states[i] != 0;
    REQUIRE(hand.wanted_count == marked);
}

void fuzz_one(fuzz_input input, part_error *error) {
    enum { RENDER = SYNC_KINDS, WORK, PARTS };
    int part = fuzz_take(&input) % PARTS;
    if (part == RENDER)
        render(input);
    else if (part == WORK)
        take_work(input);
    else
        synchronise((sync_kind)part, input, error);
}
