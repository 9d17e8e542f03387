/* Stands in for libFuzzer: runs a target on each file of a folder, and on seeded mutations of each. */
#include "base/random.h"
#include "fuzz.h"

#include <glob.h>
#include <unistd.h>

enum { MUTATIONS = 40, EDIT_BYTES = 8 };

static void replay(const char *path) {
    printf("%s\n", path);
    fflush(stdout);
    for (int mutation = 0; mutation <= MUTATIONS; mutation++) {
        random_stream dice = random_open(1, (uint64_t)mutation);
        uint64_t edit = random_bits(&dice);
        byte_list input =
            fuzz_edited(path, 0, (fuzz_input){(const uint8_t *)&edit, mutation ? EDIT_BYTES : 0});
        LLVMFuzzerTestOneInput(input.items, input.count);
        free(input.items);
    }
}

int main(int argc, char **argv) {
    glob_t found;
    REQUIRE(argc == 2 && chdir(argv[1]) == 0 && glob("*", 0, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++) replay(found.gl_pathv[i]);
    globfree(&found);
    return 0;
}
