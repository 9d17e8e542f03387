#include "train/corpus.h"

#include "base/number.h"
#include "base/text.h"
#include "capture/figures.h"
#include "gpu/meter.h"
#include "train/generator.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

static const char *const RENDERS[] = {"box",       "turntable",       "market",       "courtyard",
                                      "box-noisy", "turntable-noisy", "market-noisy", "courtyard-noisy"};
static const char *const HELD_OUT_RENDERS[] = {"gallery", "forest"};
static const char *const CARDS[] = {"rtx3090", "rtx4080", "rx7900xtx", "a100", "v100", "h100"};
/* A recording cannot be slowed down without repeating frames, so it serves only the lower targets. */
static const double RECORDED_FPS = 40, FASTEST_RENDER_FPS = 60;
static const double RENDER_SHARE = 0.22, TRAINING_FRACTION = 0.8;
/* Fine-tuning keeps this much of the usual mixture, so that the networks do not forget it. */
static const double USUAL_SHARE = 0.4;
#define TRACE_ROWS_PER_S (1 / METER_PERIOD_S)

static bool add_load(load_list *list, const char *path, double training_fraction, part_error *error) {
    corpus_load entry;
    capture_format format;
    if (!capture_read_load(path, NULL, &entry.load, &format, NULL, NULL, error)) return false;
    entry.is_trace = format == CAPTURE_TRACE;
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path, *dot = strrchr(file, '.');
    TEXT_FORMAT(entry.name, "%.*s", dot && dot > file ? (int)(dot - file) : (int)strlen(file), file);
    text_make_printable(entry.name);
    entry.training_frames = (int)(training_fraction * entry.load.count);
    if (entry.load.count < CORPUS_MIN_FRAMES
            ? FAIL(error, ERROR_INVALID, "%s has %d rows of frames, and training needs at least %d", path,
                   entry.load.count, CORPUS_MIN_FRAMES)
            : ARRAY_PUSH(*list, entry) || FAIL_MEMORY(error))
        return true;
    load_free(&entry.load);
    return false;
}

static bool add_renders(load_list *list, const char *const *names, int count, double training_fraction,
                        part_error *error) {
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        if (!load_shipped_path(names[i], path, error) || !add_load(list, path, training_fraction, error))
            return false;
    }
    return true;
}

bool corpus_open(train_corpus *corpus, char *const *paths, int path_count, part_error *error) {
    *corpus = (train_corpus){0};
    for (int i = 0; i < path_count; i++)
        if (!add_load(&corpus->own, paths[i], TRAINING_FRACTION, error)) return false;
    for (int i = 0; i < COUNT_OF(CARDS); i++) {
        card_profile card;
        if (!card_profile_read(CARDS[i], &card, error)) return false;
        if (!ARRAY_PUSH(corpus->cards, card)) return FAIL_MEMORY(error);
    }
    return add_renders(&corpus->renders, RENDERS, COUNT_OF(RENDERS), 1, error) &&
           add_renders(&corpus->held_out_renders, HELD_OUT_RENDERS, COUNT_OF(HELD_OUT_RENDERS), 0, error);
}

static void free_loads(load_list *list) {
    for (size_t i = 0; i < list->count; i++) load_free(&list->items[i].load);
    free(list->items);
}

void corpus_free(train_corpus *corpus) {
    free_loads(&corpus->renders);
    free_loads(&corpus->held_out_renders);
    free_loads(&corpus->own);
    free(corpus->cards.items);
    *corpus = (train_corpus){0};
}

static uLong digest_loads(uLong digest, const load_list *list) {
    for (const corpus_load *entry = list->items; entry && entry < list->items + list->count; entry++)
        digest =
            crc32_z(digest, (const Bytef *)entry->load.frame_ms, (size_t)entry->load.count * sizeof(double));
    return digest;
}

uint32_t corpus_digest(const train_corpus *corpus) {
    uLong digest = digest_loads(digest_loads(0, &corpus->renders), &corpus->own);
    for (size_t i = 0; i < corpus->cards.count; i++) {
        const card_profile *card = &corpus->cards.items[i];
        const double figures[] = {card->speed, card->delay_s};
        digest = crc32_z(digest, (const Bytef *)&card->curve, sizeof card->curve);
        digest = crc32_z(digest, (const Bytef *)figures, sizeof figures);
    }
    return (uint32_t)digest;
}

static const corpus_load *pick(const load_list *list, random_stream *chance) {
    return &list->items[random_below(chance, list->count)];
}

/* Goes to and fro, so that the end of a recording makes no cut. */
static void replay(const double *recorded_ms, int count, double stride, double contrast,
                   random_stream *chance, double *log_cost, int frames) {
    double start = random_between(chance, 0, 2 * count);
    for (int i = 0; i < frames; i++) {
        int at = (int)fmod(start + i * stride, 2 * count);
        log_cost[i] += contrast * log(recorded_ms[at < count ? at : 2 * count - 1 - at]);
    }
}

void corpus_draw_load(const train_corpus *corpus, bool held_out, double fps, random_stream *chance,
                      double *frame_ms, int frames) {
    double *log_cost = memset(frame_ms, 0, (size_t)frames * sizeof *frame_ms);
    if (corpus->own.count > 0 && (held_out || !random_happens(chance, USUAL_SHARE))) {
        const corpus_load *own = pick(&corpus->own, chance);
        int first = held_out ? own->training_frames : 0,
            end = held_out ? own->load.count : own->training_frames;
        replay(own->load.frame_ms + first, end - first, own->is_trace ? TRACE_ROWS_PER_S / fps : 1, 1, chance,
               log_cost, frames);
        if (own->is_trace) generate_roughness(chance, log_cost, frames);
    } else if (random_happens(chance, RENDER_SHARE) && fps <= FASTEST_RENDER_FPS) {
        const frame_load *render =
            &pick(held_out ? &corpus->held_out_renders : &corpus->renders, chance)->load;
        double stride = fmax(1, random_scale(chance, 0.5, 2) * RECORDED_FPS / fps);
        replay(render->frame_ms, render->count, stride, random_between(chance, 0.3, 1.2), chance, log_cost,
               frames);
        if (random_happens(chance, 0.3)) generate_roughness(chance, log_cost, frames);
    } else {
        generate_scene(chance, fps, log_cost, frames);
        generate_roughness(chance, log_cost, frames);
    }
    for (int i = 0; i < frames; i++) frame_ms[i] = exp(log_cost[i]);
}
