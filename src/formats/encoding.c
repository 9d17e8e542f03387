#include "formats/encoding.h"

#include "base/file.h"

#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const char *wide_encoding(const unsigned char *bytes, size_t size) {
    if (size < 2) return NULL;
    if ((bytes[0] == 0xFF && bytes[1] == 0xFE) || (bytes[0] && !bytes[1])) return "UTF-16LE";
    if ((bytes[0] == 0xFE && bytes[1] == 0xFF) || (!bytes[0] && bytes[1])) return "UTF-16BE";
    return NULL;
}

static char *to_utf8(char *wide, size_t *size, const char *encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) return NULL;
    size_t unread = *size, room = 2 * *size;
    char *text = malloc(room + 1), *end = text;
    if (text && iconv(converter, &wide, &unread, &end, &room) != (size_t)-1) {
        *end = '\0';
        *size = (size_t)(end - text);
    } else {
        free(text);
        text = NULL;
    }
    iconv_close(converter);
    return text;
}

char *text_file_read(const char *path, size_t limit_bytes, const char *remedy, part_error *error) {
    size_t size;
    char *text = file_read(path, limit_bytes, &size, error);
    if (!text) return NULL;
    const char *encoding = wide_encoding((unsigned char *)text, size);
    if (encoding) {
        char *narrow = to_utf8(text, &size, encoding);
        free(text);
        text = narrow;
    }
    if (!text || strlen(text) != size) {
        free(text);
        error_set(error, ERROR_INVALID, "%s is not a text file", path);
        if (remedy) error_append(error, "; %s", remedy);
        return NULL;
    }
    char *out = text;
    for (const char *in = text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0); *in; in++) {
        if (in[0] == '\r' && in[1] == '\n') continue;
        bool no_break_space = strncmp(in, "\xC2\xA0", 2) == 0;
        in += no_break_space;
        *out++ = no_break_space ? ' ' : *in == '\r' ? '\n' : *in;
    }
    *out = '\0';
    return text;
}
