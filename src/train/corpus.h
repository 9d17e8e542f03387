/* What training draws on: recorded renders, the user's own loads, and card profiles. */
#ifndef PART_TRAIN_CORPUS_H
#define PART_TRAIN_CORPUS_H

#include "base/array.h"
#include "base/random.h"
#include "formats/load.h"
#include "profile/profile.h"

enum { CORPUS_MIN_FRAMES = 300 };

/* The last fifth of a user's load is never trained on, so that it can judge the result. */
typedef struct {
    char name[64];
    frame_load load;
    int training_frames;
    bool is_trace; /* its rows are means over many frames */
} corpus_load;

typedef ARRAY(corpus_load) load_list;

typedef struct {
    load_list renders, held_out_renders, own;
    ARRAY(card_profile) cards;
} train_corpus;

/* `paths` are the user's loads or traces. Release the corpus even after a failure. */
bool corpus_open(train_corpus *corpus, char *const *paths, int path_count, part_error *error);
void corpus_free(train_corpus *corpus);
/* Changes with its frames, and with its cards' curves, speeds and delays. */
uint32_t corpus_digest(const train_corpus *corpus);

/* A load for training, or if `held_out` one made of nothing that training sees. */
void corpus_draw_load(const train_corpus *corpus, bool held_out, double fps, random_stream *chance,
                      double *frame_ms, int frames);

#endif
