#include "govern/crew_cluster.h"

static const double OFFER_EVERY_S = 0.19;

void crew_set_rate(frame_crew *crew, const client_link *link) {
    double fps = crew->roster->config->fps, period_s = link_read_budget_period_s(link);
    crew->serves_a_budget = period_s > 0;
    if (crew->serves_a_budget)
        controller_ease_fps(crew->control, fmin(fps, 1 / period_s));
    else
        controller_set_fps(crew->control, fps);
}

static void tell_draw(const frame_crew *crew, client_link *link) {
    node_draw cards = controller_coming_draw(crew->control);
    channel_draw draw = {.steady_w = cards.steady_w};
    for (int seat = 0; seat < crew->seat_count; seat++)
        if (crew->seats[seat].slot >= 0) draw.busy_w[crew->seats[seat].slot] = cards.busy_w[seat];
    link_publish_draw(link, &draw);
}

void crew_tell_cluster(frame_crew *crew, client_link *link, double now_s) {
    _Static_assert((int)NODE_OFFER_POINTS == (int)CHANNEL_OFFER_POINTS, "the channel carries every point");
    if (!link_wants_offers(link)) return;
    if (crew->serves_a_budget && crew->seat_count > 0) tell_draw(crew, link);
    node_offer node;
    if (now_s < crew->offered_s + OFFER_EVERY_S || !controller_offer_node(crew->control, &node)) return;
    channel_offer offer = {.frame_count = link->frames_read,
                           .full_speed_s = node.full_speed_s,
                           .period_s = 1 / crew->roster->config->fps,
                           .usable = node.usable,
                           .rest_w = node.rest_w};
    memcpy(offer.power_w, node.power_w, sizeof offer.power_w);
    link_publish_offer(link, &offer);
    crew->offered_s = now_s;
}
