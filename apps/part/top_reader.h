/* Reads one card again and again, without waking it or keeping it awake. */
#ifndef PART_APPS_TOP_READER_H
#define PART_APPS_TOP_READER_H

#include "top_feed.h"

typedef struct {
    gpu *card; /* its owner closes it */
    top_card latest;
    double busy_s, rest_ends_s;
    bool has_let_go;
} card_reader;

void card_reader_init(card_reader *reader, gpu *card);
/* Renews `latest`. May block in the driver, and may replace `card`. */
void card_reader_read(card_reader *reader, bool has_jobs);

#endif
