#include "cluster/rank.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/parallel.h"
#include "base/text.h"
#include "cluster/post/greeting.h"

_Static_assert(sizeof(frame_data) <= ROUND_COMMON_BYTES, "a round carries the frame");

static const double LONGEST_WAIT_S = 0.01, WAIT_OF_DEADLINE = 1.0 / 12;

void hello_pack(packer *to, const rank_hello *hello) {
    pack_text(to, hello->version);
    pack_text(to, hello->host);
    pack_text(to, hello->label);
    pack_bytes(to, &hello->picture, sizeof hello->picture);
    pack_bytes(to, &hello->place, sizeof hello->place);
    pack_u64(to, hello->hardware);
    pack_u32(to, hello->has_cards);
    pack_double(to, hello->period_s);
}

void hello_unpack(unpacker *from, rank_hello *hello) {
    unpack_text(from, hello->version, sizeof hello->version);
    unpack_text(from, hello->host, sizeof hello->host);
    unpack_text(from, hello->label, sizeof hello->label);
    unpack_bytes(from, &hello->picture, sizeof hello->picture);
    unpack_bytes(from, &hello->place, sizeof hello->place);
    hello->hardware = unpack_u64(from);
    hello->has_cards = unpack_u32(from);
    hello->period_s = unpack_double(from);
}

static bool load(void *context, part_error *error) {
    cluster_rank *rank = context;
    rank_kit *kit = &rank->kit;
    return rank->config.load(rank->config.context, kit, error) &&
           (kit->device_count == 0 || hand_open(&rank->hand, kit->devices, kit->device_count, &kit->shape,
                                                rank->config.warnings, error));
}

bool rank_open(cluster_rank *rank, transport *link, const rank_config *config, part_error *error) {
    rank->config = *config;
    rank->post = (courier){.link = link, .crowding = (double)config->ranks_here / parallel_processors()};
    if (!greeting_exchange(&rank->post, config->key_path, error)) return false;
    chore_start(&rank->loading, (chore_job){load, rank});
    return true;
}

bool rank_close(cluster_rank *rank) {
    if (chore_is_running(&rank->loading)) return false;
    chore_finish(&rank->loading, NULL);
    courier_free(&rank->post);
    parcel_bench_free(&rank->parcels);
    return hand_close(&rank->hand);
}

rank_hello rank_introduce(cluster_rank *rank) {
    const rank_kit *kit = &rank->kit;
    rank_hello hello = {PART_VERSION, .picture = kit->picture,
                        .period_s = liaison_period_s(&rank->hand.governor)};
    char place[3 * HOST_NAME_BYTES];
    TEXT_COPY(place, rank->config.place);
    for (int level = PLACE_HOST; level >= 0; level--) {
        char *slash = strrchr(place, '/');
        if (level == PLACE_HOST) TEXT_COPY(hello.host, slash ? slash + 1 : place);
        hello.place.names[level] = digest_name(place);
        *(slash ? slash : place) = '\0';
    }
    hello.hardware = digest_name(hello.host);
    for (int i = 0; i < kit->device_count; i++) {
        hello.hardware += digest_name(kit->devices[i]->id);
        hello.has_cards |= !text_starts_with(kit->devices[i]->id, "cpu");
    }
    if (kit->device_count == 1) TEXT_COPY(hello.label, kit->devices[0]->label);
    if (kit->device_count > 1)
        TEXT_FORMAT(hello.label, "%s and %d more", kit->devices[0]->label, kit->device_count - 1);
    return hello;
}

static int place_of(float number) { return number > 0 ? (int)fminf(number, 1 << 24) : 0; }

void rank_follow(cluster_rank *rank, const sync_member *member) {
    if (rank->round == member->order.number) return;
    rank->round = member->order.number;
    const float *brief = member->brief.numbers;
    frame_data frame;
    memcpy(&frame, member->order.common, sizeof frame);
    bool has_frame = member->order.common_bytes == sizeof frame;
    if (has_frame && !rank->has_begun) {
        rank->has_begun = true;
        rank->first_energy_j = rank->config.energy_j(rank->config.context);
        rank->first_cpu_s = clock_read_s(CLOCK_PROCESS_CPUTIME_ID);
    }
    hand_begin(&rank->hand, rank->round, has_frame ? &frame : NULL, brief[BRIEF_OVERHEAD_S]);
    hand_add_work(&rank->hand, (tile_range){place_of(brief[BRIEF_FIRST]), place_of(brief[BRIEF_END])});
    liaison_set_budget_period(&rank->hand.governor, brief[BRIEF_BUDGET_PERIOD_S]);
}

bool rank_advance(cluster_rank *rank, sync_member *member) {
    rank_follow(rank, member);
    if (sync_member_wakes(member)) {
        hand_release(&rank->hand);
        return false; /* on a crowded machine, the others get to wake first */
    }
    return member->stage == STAGE_RELEASED && rank->hand.wanted_count == 0;
}

round_payload rank_report(cluster_rank *rank) {
    round_payload report = {0};
    if (!rank->has_begun) return report;
    if (rank->hand.governed_round == rank->round)
        report.numbers[REPORT_PERIOD_S] = (float)liaison_period_s(&rank->hand.governor);
    report.numbers[REPORT_ENERGY_J] =
        (float)(rank->config.energy_j(rank->config.context) - rank->first_energy_j);
    report.numbers[REPORT_IS_STUCK] = hand_is_stuck(&rank->hand);
    report.numbers[REPORT_CPU_S] = (float)(clock_read_s(CLOCK_PROCESS_CPUTIME_ID) - rank->first_cpu_s);
    double steady_w;
    report.numbers[REPORT_WORK_J] = (float)liaison_take_work_j(&rank->hand.governor, &steady_w);
    report.numbers[REPORT_STEADY_W] = (float)steady_w;
    return report;
}

void rank_nap(cluster_rank *rank) {
    if (is_news(rank->post.rejected_count > 0, &rank->told_rejection))
        notify(rank->config.warnings, "a message from rank %d was altered or replayed, and is rejected",
               rank->post.rejected_from);
    double longest_s = fmin(LONGEST_WAIT_S, WAIT_OF_DEADLINE * rank->config.sync.deadline_s);
    if (chore_is_running(&rank->loading) || !hand_wait(&rank->hand, longest_s)) courier_nap(&rank->post);
}
