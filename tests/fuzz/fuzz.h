/* What the fuzz targets share. A target breaks off if a parser crashes, or accepts what it must not. */
#ifndef PART_TESTS_FUZZ_H
#define PART_TESTS_FUZZ_H

#include "base/array.h"
#include "base/error.h"
#include "base/number.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(holds)                                                                                       \
    ((holds) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #holds), abort()))

typedef struct {
    const uint8_t *bytes;
    size_t size;
} fuzz_input;

typedef ARRAY(uint8_t) byte_list;

extern const notifier NO_NOTES;

/* Each target has this. `error` starts empty. */
void fuzz_one(fuzz_input input, part_error *error);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Passes a reader's verdict on, and requires that a refusal has a cause. */
bool fuzz_accepts(bool is_read, part_error *error);
/* In a folder of this process's own. It lasts until the next call. */
const char *fuzz_path(const char *name);
const char *fuzz_file(const char *name, const void *bytes, size_t size);
/* With a NUL at its end. The caller frees it. */
char *fuzz_text(fuzz_input input);
/* 0 at the end. */
uint8_t fuzz_take(fuzz_input *input);
/* Takes one edit from the input: a place, mostly near the start; how many bytes go; and those that come. */
void fuzz_edit(byte_list *target, fuzz_input *input);
/* The same for a message, which comes from malloc. */
void fuzz_tamper(uint8_t **bytes, size_t *size, fuzz_input *input);
/* For formats with a checksum, which random bytes never pass: a valid file without its last `sum_bytes`,
 * under all of the input's edits. */
byte_list fuzz_edited(const char *path, size_t sum_bytes, fuzz_input input);
/* The same for a bundle, written to a file under a true checksum. */
const char *fuzz_edited_bundle(const char *path, fuzz_input input);

#endif
