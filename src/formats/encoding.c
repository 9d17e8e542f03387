#include "formats/encoding.h"

#include "base/array.h"
#include "base/text.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PIECE_BYTES = 1 << 20 };

typedef struct {
    bool is_wide;
    iconv_t converter;
    bool after_return; /* the last piece ended with a carriage return */
    size_t raw_size;
    char raw[PIECE_BYTES], text[2 * PIECE_BYTES];
} decoder;

static const char *wide_encoding(const unsigned char *bytes, size_t size) {
    if (size < 2) return NULL;
    if ((bytes[0] == 0xFF && bytes[1] == 0xFE) || (bytes[0] && !bytes[1])) return "UTF-16LE";
    if ((bytes[0] == 0xFE && bytes[1] == 0xFF) || (!bytes[0] && bytes[1])) return "UTF-16BE";
    return NULL;
}

static bool choose_encoding(decoder *state) {
    const char *encoding = wide_encoding((unsigned char *)state->raw, state->raw_size);
    if (!encoding) return true;
    state->converter = iconv_open("UTF-8", encoding);
    return state->is_wide = (intptr_t)state->converter != -1;
}

/* From `raw` to `text`, as UTF-8. A character that the piece cuts in two stays behind for the next. */
static bool decode(decoder *state, bool is_last, size_t *size) {
    char *in = state->raw, *out = state->text;
    size_t room = sizeof state->text;
    if (!state->is_wide) {
        size_t whole = state->raw_size - (!is_last && in[state->raw_size - 1] == '\xC2');
        out = mempcpy(out, in, whole);
        in += whole;
        state->raw_size -= whole;
    } else if (iconv(state->converter, &in, &state->raw_size, &out, &room) == (size_t)-1 && errno != EINVAL) {
        return false;
    }
    memmove(state->raw, in, state->raw_size);
    *size = (size_t)(out - state->text);
    return !memchr(state->text, 0, *size);
}

static size_t tidy(decoder *state, char *text, size_t size) {
    if (!state->after_return && !memchr(text, '\r', size) && !memchr(text, '\xC2', size)) return size;
    char *out = text;
    for (const char *in = text, *end = text + size; in < end; in++) {
        bool ends_pair = state->after_return && *in == '\n';
        state->after_return = *in == '\r';
        if (ends_pair) continue;
        bool no_break_space = *in == '\xC2' && in + 1 < end && in[1] == '\xA0';
        in += no_break_space;
        *out++ = no_break_space ? ' ' : *in == '\r' ? '\n' : *in;
    }
    return (size_t)(out - text);
}

bool text_file_stream(const char *path, size_t limit_bytes, const char *remedy, text_visitor *visit,
                      void *context, part_error *error) {
    FILE *file = fopen(path, "re");
    if (!file) return FAIL_ERRNO(error, "cannot read %s", path);
    decoder *state = calloc(1, sizeof *state);
    bool going = state || FAIL_MEMORY(error);
    for (size_t total = 0; going && !feof(file);) {
        bool is_first = total == 0;
        size_t got = fread(state->raw + state->raw_size, 1, PIECE_BYTES - state->raw_size, file), size;
        state->raw_size += got;
        total += got;
        if (ferror(file)) {
            going = FAIL_ERRNO(error, "cannot read %s as a file", path);
        } else if (total > limit_bytes) {
            going = FAIL(error, ERROR_INVALID, "%s is over the limit of %zu bytes", path, limit_bytes);
        } else if ((is_first && !choose_encoding(state)) || !decode(state, feof(file), &size)) {
            going = FAIL(error, ERROR_INVALID, "%s is not a text file", path);
            if (remedy) error_append(error, "; %s", remedy);
        } else {
            size_t mark = is_first ? text_mark_bytes(state->text) : 0;
            going = visit(context, state->text + mark, tidy(state, state->text + mark, size - mark), error);
        }
    }
    if (state && state->is_wide) iconv_close(state->converter);
    free(state);
    fclose(file);
    return going;
}

typedef ARRAY(char) growing_text;

static bool append(void *context, const char *piece, size_t size, part_error *error) {
    growing_text *text = context;
    if (!ARRAY_RESERVE(*text, size + 1)) return FAIL_MEMORY(error);
    memcpy(text->items + text->count, piece, size);
    text->count += size;
    text->items[text->count] = '\0';
    return true;
}

char *text_file_read(const char *path, size_t limit_bytes, const char *remedy, part_error *error) {
    growing_text text = {0};
    if (text_file_stream(path, limit_bytes, remedy, append, &text, error)) return text.items;
    free(text.items);
    return NULL;
}
