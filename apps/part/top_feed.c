#include "top_feed.h"

#include "base/clock.h"
#include "base/text.h"
#include "broker/connection.h"
#include "top_reader.h"
#include "top_view.h"

#include <pthread.h>
#include <signal.h>

static const double STUCK_AFTER_S = 2, STOP_WAIT_S = 0.3, AWAIT_STEP_S = 0.02;
/* partd rations a user's requests, and drops a connection that has been silent for 5 s. */
static const double SHORTEST_ASKING_S = 0.5, LONGEST_ASKING_S = 2;

/* Static, since a thread that is held up in a driver outlives the command. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed; /* `stopping` or `running` */
    bool stopping;
    int running;
    gpu_selection selection;
    double interval_s, status_s;
    double looked_s, resumed_s; /* the main thread's own */
    card_reader readers[GPU_LIST_MAX];
    top_view view;
} feed = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static bool wait_for_change(double deadline_s) {
    struct timespec deadline = clock_timespec(deadline_s);
    return pthread_cond_clockwait(&feed.changed, &feed.lock, CLOCK_MONOTONIC, &deadline) == 0;
}

/* Called with the lock, which it gives up. False once the thread should end. */
static bool pause_until(double when_s) {
    while (!feed.stopping && wait_for_change(when_s)) {
    }
    bool goes_on = !feed.stopping;
    pthread_mutex_unlock(&feed.lock);
    return goes_on;
}

static void *leave(void) {
    pthread_mutex_lock(&feed.lock);
    feed.running--;
    pthread_cond_broadcast(&feed.changed);
    pthread_mutex_unlock(&feed.lock);
    return NULL;
}

/* Called with the lock. Signals are left to the main thread, where curses handles them. */
static bool spawn(void *(*work)(void *), void *context, part_error *error) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    int cause = pthread_create(&thread, NULL, work, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    if (cause != 0) return FAIL_ERRNO(error, "cannot start a thread");
    pthread_detach(thread);
    feed.running++;
    return true;
}

static void *follow_card(void *context) {
    card_reader *reader = context;
    top_card *shown = &feed.view.cards[reader - feed.readers];
    bool has_jobs = false;
    do {
        double began_s = clock_now_s();
        card_reader_read(reader, has_jobs);
        reader->latest.due_s = fmax(began_s + feed.interval_s, clock_now_s());
        pthread_mutex_lock(&feed.lock);
        *shown = reader->latest;
        has_jobs = json_reading_at(view_card_in_partd(&feed.view, shown), "jobs") > 0;
    } while (pause_until(reader->latest.due_s));
    gpu_close(reader->card);
    return leave();
}

static void *find_cards(void *context) {
    (void)context;
    gpu_list list = {0};
    part_error refusal = {0};
    gpu_discover(&feed.selection, &list, &refusal);
    pthread_mutex_lock(&feed.lock);
    top_view *view = &feed.view;
    view->listed = true;
    view->hidden = list.hidden;
    view->refusal = refusal;
    view->nvml_fault = list.nvml_fault;
    view->card_count = list.count;
    for (int i = 0; i < list.count; i++) {
        card_reader_init(&feed.readers[i], list.cards[i]);
        view->cards[i] = feed.readers[i].latest;
        if (!spawn(follow_card, &feed.readers[i], &view->cards[i].fault)) view->cards[i].state = CARD_FAILED;
    }
    pthread_mutex_unlock(&feed.lock);
    return leave();
}

static void make_printable(json_t *object, const char *key) {
    char text[256];
    TEXT_COPY(text, json_text_at(object, key, ""));
    text_make_printable(text);
    if (*text) json_object_set_new(object, key, json_string(text));
}

static json_t *ask_status(partd_connection *connection, part_error *error) {
    json_t *status = NULL;
    if (connection->socket >= 0) {
        status = partd_ask(connection, "status", NULL, error);
        if (!status && error->kind != ERROR_BUSY) partd_disconnect(connection);
    }
    /* At once, since partd may only have dropped us while we were stopped. */
    if (connection->socket < 0 && partd_connect(connection, error))
        status = partd_ask(connection, "status", NULL, error);
    const json_t *jobs = json_object_get(status, "jobs");
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        make_printable(json_array_get(jobs, i), "program");
        make_printable(json_array_get(jobs, i), "user");
    }
    return status;
}

static void *follow_partd(void *context) {
    (void)context;
    partd_connection connection = {.socket = -1};
    do {
        part_error fault = {0};
        json_t *status = ask_status(&connection, &fault);
        pthread_mutex_lock(&feed.lock);
        if (!status && fault.kind == ERROR_BUSY && feed.view.status) continue; /* rationed: keep the last */
        json_decref(feed.view.status);
        feed.view.status = status;
        feed.view.partd_fault = status ? (part_error){0} : fault;
        feed.status_s = clock_now_s();
    } while (pause_until(clock_now_s() + clamp(feed.interval_s, SHORTEST_ASKING_S, LONGEST_ASKING_S)));
    partd_disconnect(&connection);
    return leave();
}

bool top_feed_start(const gpu_selection *selection, double interval_s, part_error *error) {
    feed.selection = *selection;
    feed.interval_s = interval_s;
    feed.view.is_selection = selection->name_count > 0;
    pthread_mutex_lock(&feed.lock);
    bool started = spawn(find_cards, NULL, error) && spawn(follow_partd, NULL, error);
    pthread_mutex_unlock(&feed.lock);
    return started;
}

void top_feed_look(top_view *view) {
    json_decref(view->status);
    pthread_mutex_lock(&feed.lock);
    *view = feed.view;
    double now_s = clock_now_s();
    if (now_s - feed.looked_s > STUCK_AFTER_S)
        feed.resumed_s = now_s; /* we were stopped, so nobody is late */
    feed.looked_s = now_s;
    bool is_stale = now_s - fmax(feed.status_s, feed.resumed_s) > LONGEST_ASKING_S + STUCK_AFTER_S;
    view->status = is_stale ? NULL : json_incref(view->status);
    pthread_mutex_unlock(&feed.lock);
    if (is_stale && !view->partd_fault.kind)
        error_set(&view->partd_fault, ERROR_TIMED_OUT, "partd does not answer");
    for (top_card *card = view->cards; card < view->cards + view->card_count; card++) {
        if (card->state == CARD_FAILED || now_s - fmax(card->due_s, feed.resumed_s) < STUCK_AFTER_S) continue;
        card->state = CARD_STUCK;
        card->sample = gpu_sample_unknown(now_s);
    }
}

static bool is_complete(const top_view *view) {
    bool complete =
        view->listed && (view->status || (view->partd_fault.kind && view->partd_fault.kind != ERROR_BUSY));
    for (int i = 0; i < view->card_count; i++)
        complete &= view->cards[i].state != CARD_OPENING && view->cards[i].state != CARD_STUCK;
    return complete || view->refusal.kind;
}

void top_feed_await(top_view *view, double deadline_s) {
    for (top_feed_look(view); !is_complete(view) && clock_now_s() < deadline_s; top_feed_look(view))
        clock_sleep(AWAIT_STEP_S);
}

bool top_feed_stop(void) {
    double deadline_s = clock_now_s() + STOP_WAIT_S;
    pthread_mutex_lock(&feed.lock);
    feed.stopping = true;
    pthread_cond_broadcast(&feed.changed);
    while (feed.running > 0 && wait_for_change(deadline_s)) {
    }
    bool ended = feed.running == 0;
    pthread_mutex_unlock(&feed.lock);
    return ended;
}
