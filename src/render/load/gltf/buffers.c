/* The bytes that a glTF file refers to: in other files, in data URIs, or in its own binary chunk. */
#include "base/text.h"
#include "formats/json.h"
#include "render/load/gltf/gltf.h"

#include <ctype.h>
#include <stdlib.h>

gltf_bytes gltf_decode_data_uri(gltf_file *gltf, const char *uri) {
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
                      MARK[] = ";base64,";
    const char *text = strstr(uri, MARK);
    text = text ? text + strlen(MARK) : "?";
    size_t length = strspn(text, DIGITS), size = 0;
    if (text[length + strspn(text + length, "=")]) gltf_fail(gltf, "a data URI is not valid base64");
    uint8_t *bytes = load_allocate(gltf->job, length, 1);
    uint32_t bits = 0;
    for (size_t i = 0; bytes && i < length; i++) {
        bits = bits << 6 | (uint32_t)(strchr(DIGITS, text[i]) - DIGITS);
        if (i % 4) bytes[size++] = (uint8_t)(bits >> (6 - 2 * (i % 4)));
    }
    return (gltf_bytes){bytes, size, bytes};
}

bool gltf_find_file(gltf_file *gltf, const char *uri, char path[PATH_MAX]) {
    char name[PATH_MAX];
    size_t used = 0;
    for (const char *at = uri; *at && used + 1 < sizeof name; at++) {
        bool is_escape = at[0] == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
        name[used++] = is_escape ? (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at;
        at += is_escape ? 2 : 0;
    }
    name[used] = '\0';
    return find_beside(gltf->job->path, name, path) || find_beside(gltf->job->path, uri, path) ||
           GLTF_FAIL(gltf, "it names the file %s, which cannot be found", name);
}

static gltf_bytes read_buffer(gltf_file *gltf, uint32_t index) {
    const json_t *buffer = json_array_get(json_object_get(gltf->root, "buffers"), index);
    const char *uri = json_text_at(buffer, "uri", NULL);
    char path[PATH_MAX];
    TEXT_COPY(path, gltf->job->path);
    gltf_bytes read = {0};
    if (!uri)
        read = gltf->binary_chunk;
    else if (text_starts_with(uri, "data:"))
        read = gltf_decode_data_uri(gltf, uri);
    else if (gltf_find_file(gltf, uri, path))
        read.bytes = read.owned = load_bytes(gltf->job, path, &read.size);
    size_t declared = gltf_size(gltf, buffer, "byteLength", read.size);
    if (!read.bytes) gltf_fail(gltf, "buffer %u has no URI, and there is no binary chunk", index);
    if (read.size < declared)
        load_fail(gltf->job, path, "buffer %u is truncated: it has %zu of %zu bytes", index, read.size,
                  declared);
    return read;
}

gltf_bytes gltf_view(gltf_file *gltf, const json_t *view) {
    uint32_t index = gltf_index(gltf, json_object_get(view, "buffer"), gltf->root, "buffers");
    if (index == NO_INDEX) {
        gltf_fail(gltf, "a buffer view, or its buffer, is missing");
        return (gltf_bytes){0};
    }
    gltf_bytes *buffer = &gltf->buffers[index];
    if (!buffer->bytes) *buffer = read_buffer(gltf, index);
    size_t offset = gltf_size(gltf, view, "byteOffset", 0), size = gltf_size(gltf, view, "byteLength", 0);
    if (offset + size > buffer->size)
        gltf_fail(gltf, "a buffer view is out of range: it ends at byte %zu of the %zu in buffer %u",
                  offset + size, buffer->size, index);
    return load_ok(gltf->job) ? (gltf_bytes){buffer->bytes + offset, size, NULL} : (gltf_bytes){0};
}
