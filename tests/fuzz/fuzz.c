#include "fuzz.h"

#include "base/file.h"
#include "base/text.h"

#include <ftw.h>
#include <limits.h>
#include <zlib.h>

static char folder[PATH_MAX];

static void say_nothing(void *context, const char *line) { (void)context, (void)line; }

const notifier NO_NOTES = {say_nothing, NULL};

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void) { nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

/* No input may lead to a driver or to the machine's own partd. */
static void begin(void) {
    static const char *const PLACES[] = {"PART_NVML_LIBRARY", "PART_SYSFS_ROOT", "PART_SOCKET",
                                         "PART_STATE_DIR"};
    TEXT_FORMAT(folder, "%s/part-fuzz-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0 && setenv("PART_READ_ONLY", "1", 1) == 0);
    for (int i = 0; i < COUNT_OF(PLACES); i++) REQUIRE(setenv(PLACES[i], fuzz_path("nowhere"), 1) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (!*folder) begin();
    fuzz_one((fuzz_input){bytes, size}, &(part_error){0});
    return 0;
}

bool fuzz_accepts(bool is_read, part_error *error) {
    REQUIRE(is_read || (error->kind != ERROR_NONE && *error->message));
    *error = (part_error){0};
    return is_read;
}

const char *fuzz_path(const char *name) {
    static char path[PATH_MAX];
    REQUIRE(TEXT_FORMAT(path, "%s/%s", folder, name));
    return path;
}

const char *fuzz_file(const char *name, const void *bytes, size_t size) {
    const char *path = fuzz_path(name);
    FILE *file = fopen(path, "we");
    REQUIRE(file && (size == 0 || fwrite(bytes, size, 1, file) == 1) && fclose(file) == 0);
    return path;
}

char *fuzz_text(fuzz_input input) {
    char *text = calloc(input.size + 1, 1);
    REQUIRE(text);
    return memcpy(text, input.bytes, input.size);
}

uint8_t fuzz_take(fuzz_input *input) {
    if (input->size == 0) return 0;
    input->size--;
    return *input->bytes++;
}

void fuzz_edit(byte_list *target, fuzz_input *input) {
    size_t place = fuzz_take(input), high = fuzz_take(input), counts = fuzz_take(input);
    place = (place + 256 * (high < 192 ? high % 4 : 7 * high)) % (target->count + 1);
    size_t coming = counts % 16, going = counts >= 240 ? SIZE_MAX : counts >= 128 ? counts / 16 - 8 : coming;
    if (going > target->count - place) going = target->count - place;
    REQUIRE(ARRAY_RESERVE(*target, coming + 1));
    memmove(target->items + place + coming, target->items + place + going, target->count - place - going);
    for (size_t i = 0; i < coming; i++) target->items[place + i] = fuzz_take(input);
    target->count = target->count + coming - going;
}

void fuzz_tamper(uint8_t **bytes, size_t *size, fuzz_input *input) {
    byte_list edited = {0};
    REQUIRE(ARRAY_RESERVE(edited, *size + 1));
    memcpy(edited.items, *bytes, edited.count = *size);
    fuzz_edit(&edited, input);
    free(*bytes);
    /* Of its exact size, so that the sanitizer sees a read past its end. */
    REQUIRE(*bytes = realloc(edited.items, edited.count ? edited.count : 1));
    *size = edited.count;
}

byte_list fuzz_edited(const char *path, size_t sum_bytes, fuzz_input input) {
    byte_list edited = {0};
    size_t size;
    char *bytes = file_read(path, 1 << 24, &size, NULL);
    REQUIRE(bytes && size >= sum_bytes && ARRAY_RESERVE(edited, size + 1));
    memcpy(edited.items, bytes, edited.count = size - sum_bytes);
    free(bytes);
    while (input.size > 0) fuzz_edit(&edited, &input);
    return edited;
}

const char *fuzz_edited_bundle(const char *path, fuzz_input input) {
    byte_list edited = fuzz_edited(path, sizeof(uint32_t), input);
    uint32_t sum = (uint32_t)crc32_z(0, edited.items, edited.count);
    for (int shift = 0; shift < 32; shift += 8) REQUIRE(ARRAY_PUSH(edited, (uint8_t)(sum >> shift)));
    path = fuzz_file("edited", edited.items, edited.count);
    free(edited.items);
    return path;
}
