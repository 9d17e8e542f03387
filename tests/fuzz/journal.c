/* An entry that is accepted names settings that could be put back, and survives being written again. */
#include "gpu/journal.h"

#include "fuzz.h"

void fuzz_one(fuzz_input input, part_error *error) {
    journal_entry entry, again;
    if (!fuzz_accepts(journal_read(fuzz_file("entry", input.bytes, input.size), &entry, error), error))
        return;
    REQUIRE(!entry.cap_changed || entry.owner.cap_w > 0);
    REQUIRE(!entry.clocks_changed || entry.owner.method == CLOCKS_LOCK || entry.owner.ceiling_mhz > 0);
    char path[PATH_MAX];
    const char *state = fuzz_path("state");
    journal_path(state, entry.card_id, path);
    REQUIRE(!strchr(path + strlen(state) + strlen("/journal/"), '/'));
    REQUIRE(journal_write(state, &entry, error) && journal_read(path, &again, error));
    REQUIRE(again.cap_changed == entry.cap_changed && again.clocks_changed == entry.clocks_changed &&
            again.owner.method == entry.owner.method && again.owner.level_count == entry.owner.level_count);
    REQUIRE(journal_remove(state, entry.card_id, error));
}
