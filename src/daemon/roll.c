#include "daemon/roll.h"

#include "base/clock.h"
#include "daemon/post.h"
#include "gpu/discover.h"

#include <stdlib.h>

static const double BETWEEN_LOOKS_S = 10, FIRST_READINGS_S = 1;
static const double AFTER_SCRAPE_S = 75; /* over the longest usual interval between scrapes */

typedef struct {
    daemon_hall *hall;
    char ids[GPU_LIST_MAX][GPU_ID_BYTES];
    int count;
} card_roll;

bool roll_is_wanted(const daemon_hall *hall, double now_s) {
    return !hall->ending && (hall_has_limits(hall) || now_s < hall->roll.until_s);
}

static void list_waking_cards(void *context) {
    card_roll *roll = context;
    gpu_list list;
    if (!gpu_discover(&(gpu_selection){0}, &list, NULL)) return;
    for (int i = 0; i < list.count; i++)
        if (!gpu_is_asleep(list.cards[i])) memcpy(roll->ids[roll->count++], list.cards[i]->id, GPU_ID_BYTES);
    gpu_list_close(&list);
}

static void post_cards(void *context) {
    card_roll *roll = context;
    daemon_hall *hall = roll->hall;
    hall->roll.looking = false;
    for (size_t i = 0; i < hall->posts.count; i++) hall->posts.items[i]->on_roll = false;
    for (int i = 0; i < roll->count; i++) {
        card_post *post = post_for(hall, roll->ids[i]);
        if (!post) continue;
        post->on_roll = true;
        post_review(post, clock_now_s());
    }
    free(roll);
}

void roll_call(daemon_hall *hall, double now_s) {
    if (!roll_is_wanted(hall, now_s)) {
        hall->roll.again_s = 0;
        for (size_t i = 0; i < hall->posts.count; i++) hall->posts.items[i]->on_roll = false;
        return;
    }
    if (hall->roll.looking || now_s < hall->roll.again_s) return;
    card_roll *roll = calloc(1, sizeof *roll);
    if (!roll) return;
    roll->hall = hall;
    hall->roll.again_s = now_s + BETWEEN_LOOKS_S;
    hall->roll.looking = errand_send(&hall->errands, list_waking_cards, post_cards, roll);
    if (!hall->roll.looking) free(roll);
}

double roll_ask_for_readings(daemon_hall *hall, double now_s) {
    bool was_wanted = roll_is_wanted(hall, now_s);
    hall->roll.until_s = now_s + AFTER_SCRAPE_S;
    hall_wake(hall);
    return was_wanted ? 0 : FIRST_READINGS_S;
}
