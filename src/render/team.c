#include "render/team.h"

#include "base/clock.h"

#include <pthread.h>
#include <stdlib.h>

static const double REPORT_INTERVAL_S = 0.1;

typedef struct {
    render_team *team;
    render_device *device;
    part_error fault;
    bool fault_is_told;
} team_member;

struct render_team {
    pthread_mutex_t lock; /* guards all that changes, but for the tiles that a thread has claimed */
    pthread_cond_t work_offered, work_done;
    team_member members[SPLIT_MAX_WORKERS];
    frame_split split;
    const notifier *warnings;
    tile_batch frame; /* all but its tiles */
    double began_s, offered_s;
    int batches_in_hand;
    bool is_drawing, is_giving_up, is_closing;
    ARRAY(pthread_t) threads;
};

static bool has_a_device(const render_team *team) {
    for (int i = 0; i < team->split.worker_count; i++)
        if (!team->split.workers[i].has_failed) return true;
    return false;
}

static bool is_over(const render_team *team) {
    return team->batches_in_hand == 0 &&
           (team->split.tiles_done == team->split.chosen_count || !has_a_device(team) || team->is_giving_up);
}

/* Called with the lock, which it lets go of while the device works. */
static void draw_batch(team_member *member, int worker, tile_range tiles) {
    render_team *team = member->team;
    tile_batch batch = team->frame;
    batch.tiles = &team->split.order[tiles.first];
    batch.tile_count = tiles.end - tiles.first;
    part_error fault;
    team->batches_in_hand++;
    pthread_mutex_unlock(&team->lock);
    bool drawn = member->device->draw(member->device, &batch, &fault);
    double now_s = clock_now_s();
    pthread_mutex_lock(&team->lock);
    team->batches_in_hand--;
    if (drawn) {
        split_deliver(&team->split, worker, tiles,
                      fmax(now_s - team->began_s, team->split.workers[worker].finish_s));
    } else {
        if (!team->split.workers[worker].has_failed) member->fault = fault;
        split_fail(&team->split, worker, tiles);
        pthread_cond_broadcast(&team->work_offered);
    }
    if (is_over(team)) pthread_cond_signal(&team->work_done);
}

static void *work(void *argument) {
    team_member *member = argument;
    render_team *team = member->team;
    int worker = (int)(member - team->members);
    pthread_mutex_lock(&team->lock);
    while (!team->is_closing) {
        tile_range tiles = team->is_drawing && !team->is_giving_up
                               ? split_claim(&team->split, worker, clock_now_s() - team->began_s)
                               : (tile_range){0, 0};
        if (tiles.first < tiles.end)
            draw_batch(member, worker, tiles);
        else
            pthread_cond_wait(&team->work_offered, &team->lock);
    }
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

static bool start_threads(render_team *team, team_member *member, part_error *error) {
    int count = member->device->thread_count;
    if (!ARRAY_RESERVE(team->threads, count)) return FAIL_MEMORY(error);
    for (int i = 0; i < count; i++, team->threads.count++) {
        errno = pthread_create(&team->threads.items[team->threads.count], NULL, work, member);
        if (errno != 0) return FAIL_ERRNO(error, "cannot start %d threads", count);
    }
    return true;
}

render_team *team_create(render_device *const *devices, int device_count, const frame_data *frame,
                         const notifier *warnings, part_error *error) {
    render_team *team = calloc(1, sizeof *team);
    if (!team) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    pthread_mutex_init(&team->lock, NULL);
    pthread_cond_init(&team->work_offered, NULL);
    pthread_cond_init(&team->work_done, NULL);
    team->warnings = warnings;
    team->split.worker_count = device_count;
    for (int i = 0; i < device_count; i++) {
        team->members[i] = (team_member){.team = team, .device = devices[i]};
        team->split.workers[i] = (split_worker){.thread_count = devices[i]->thread_count,
                                                .wants_batches = devices[i]->wants_batches};
    }
    bool started = split_create(&team->split, frame, error);
    for (int i = 0; i < device_count && started; i++) started = start_threads(team, &team->members[i], error);
    if (started) return team;
    team_destroy(team);
    return NULL;
}

void team_destroy(render_team *team) {
    if (!team) return;
    pthread_mutex_lock(&team->lock);
    team->is_closing = true;
    pthread_cond_broadcast(&team->work_offered);
    pthread_mutex_unlock(&team->lock);
    for (size_t i = 0; i < team->threads.count; i++) pthread_join(team->threads.items[i], NULL);
    pthread_cond_destroy(&team->work_done);
    pthread_cond_destroy(&team->work_offered);
    pthread_mutex_destroy(&team->lock);
    split_free(&team->split);
    free(team->threads.items);
    free(team);
}

/* The last failure of all becomes the error. */
static void tell_faults(render_team *team, part_error *error) {
    for (int i = 0; i < team->split.worker_count; i++) {
        team_member *member = &team->members[i];
        if (!team->split.workers[i].has_failed || member->fault_is_told) continue;
        member->fault_is_told = true;
        if (has_a_device(team))
            notify(team->warnings, "%s failed, and the other devices take over its tiles: %s",
                   member->device->label, member->fault.message);
        else
            error_set(error, member->fault.kind, "%s failed, and no device is left: %s",
                      member->device->label, member->fault.message);
    }
}

static void offer_work(render_team *team) {
    team->offered_s = clock_now_s();
    pthread_cond_broadcast(&team->work_offered);
}

static void begin_frame(render_team *team, const frame_data *frame, const double *shares,
                        render_image *image) {
    team->frame = (tile_batch){.frame = frame, .image = image, .costs = team->split.measured};
    split_begin(&team->split, shares);
    team->began_s = clock_now_s();
    team->is_drawing = true;
    team->is_giving_up = false;
    offer_work(team);
}

void team_start(render_team *team, const tile_batch *part, const double *shares) {
    pthread_mutex_lock(&team->lock);
    split_choose(&team->split, part->tiles, part->tile_count);
    team->split.is_streamed = true;
    begin_frame(team, part->frame, shares, part->image);
    pthread_mutex_unlock(&team->lock);
}

void team_give_up(render_team *team) {
    pthread_mutex_lock(&team->lock);
    team->is_giving_up = true;
    pthread_mutex_unlock(&team->lock);
}

void team_wait(render_team *team, double seconds) {
    struct timespec deadline = clock_timespec(clock_now_s() + seconds);
    pthread_mutex_lock(&team->lock);
    while (!is_over(team) &&
           pthread_cond_clockwait(&team->work_done, &team->lock, CLOCK_MONOTONIC, &deadline) == 0) {
    }
    pthread_mutex_unlock(&team->lock);
}

team_progress team_poll(render_team *team, part_error *error) {
    pthread_mutex_lock(&team->lock);
    bool ends = team->is_drawing && is_over(team);
    if (ends) team->is_drawing = false;
    if (ends && team->split.tiles_done > 0) split_end(&team->split);
    /* A resting thread looks again, in case another device has fallen behind. */
    if (team->is_drawing && clock_now_s() >= team->offered_s + REPORT_INTERVAL_S) offer_work(team);
    tell_faults(team, error);
    team_progress progress = {team->split.tiles_done, team->is_drawing, has_a_device(team)};
    pthread_mutex_unlock(&team->lock);
    return progress;
}

frame_outcome team_draw(render_team *team, const frame_data *frame, const double *shares, render_image *image,
                        frame_observer observer, part_error *error) {
    pthread_mutex_lock(&team->lock);
    begin_frame(team, frame, shares, image);
    pthread_mutex_unlock(&team->lock);
    team_progress progress;
    do {
        team_wait(team, REPORT_INTERVAL_S);
        progress = team_poll(team, error);
        if (!observer.report(observer.context, (double)progress.tiles_done / team->split.chosen_count))
            team_give_up(team);
    } while (progress.is_drawing);
    if (progress.tiles_done == team->split.chosen_count) return FRAME_WHOLE;
    return progress.has_a_device ? FRAME_GIVEN_UP : FRAME_FAILED;
}

const frame_split *team_split(const render_team *team) { return &team->split; }
