#include "cluster/worker.h"

static const double LEAST_PATIENCE_S = 10, PATIENCE_DEADLINES = 4 * LOST_DEADLINES;

typedef struct {
    cluster_rank *rank;
    sync_member member;
    bool is_introduced, is_ready;
} worker;

static void send_fault(worker *self, const part_error *fault) {
    packer contents = letter_begin(LETTER_FAULT);
    pack_text(&contents, fault->message);
    courier_send(&self->rank->post, COORDINATOR, &contents);
    self->is_ready = false;
}

static void introduce(worker *self) {
    part_error fault;
    self->is_introduced = true;
    if (!chore_finish(&self->rank->loading, &fault)) {
        send_fault(self, &fault);
        return;
    }
    rank_hello hello = rank_introduce(self->rank);
    packer contents = letter_begin(LETTER_HELLO);
    hello_pack(&contents, &hello);
    courier_send(&self->rank->post, COORDINATOR, &contents);
    self->is_ready = true;
}

static void hear_work(worker *self, letter *work) {
    rank_follow(self->rank, &self->member);
    if (unpack_u32(&work->body) == self->rank->round) hand_unpack_work(&self->rank->hand, &work->body);
}

static void send_tiles(cluster_rank *rank) {
    for (parcel_label label; hand_collect(&rank->hand, &label);) {
        packer contents = letter_begin(LETTER_TILES);
        parcel_pack(&rank->parcels, &label, &rank->hand.image, &contents);
        courier_send(&rank->post, COORDINATOR, &contents);
        if (label.count < PARCEL_TILES) return;
    }
}

static void send_curve(cluster_rank *rank) {
    node_curve curve;
    double period_s;
    if (!liaison_read_curve(&rank->hand.governor, &curve, &period_s)) return;
    packer contents = letter_begin(LETTER_CURVE);
    curve_pack(&contents, &curve);
    pack_double(&contents, period_s);
    courier_send(&rank->post, COORDINATOR, &contents);
}

static void work(worker *self) {
    cluster_rank *rank = self->rank;
    rank_follow(rank, &self->member);
    send_tiles(rank);
    if (rank_advance(rank, &self->member)) sync_member_report(&self->member, rank_report(rank));
    send_curve(rank);
    if (hand_has_failed(&rank->hand)) send_fault(self, &rank->hand.fault);
}

stop_cause worker_serve(cluster_rank *rank) {
    worker self = {.rank = rank};
    sync_member_init(&self.member, &rank->post,
                     fmax(LEAST_PATIENCE_S, PATIENCE_DEADLINES * rank->config.sync.deadline_s));
    while (!self.member.stop) {
        rank_nap(rank);
        for (letter received; courier_receive(&rank->post, &received);)
            if (!sync_member_handle(&self.member, &received) && self.is_ready &&
                received.kind == LETTER_WORK && received.from == COORDINATOR)
                hear_work(&self, &received);
        if (!self.is_introduced && !chore_is_running(&rank->loading)) introduce(&self);
        if (self.is_ready && !self.member.stop) work(&self);
        sync_member_tend(&self.member);
    }
    sync_member_free(&self.member);
    return self.member.stop;
}
