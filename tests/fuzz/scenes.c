/* The input is files, each after a line "=== EXTENSION", and all named "a". The first is loaded. */
#include "base/text.h"
#include "fuzz.h"
#include "render/load/load.h"

static const char *const NAMES[] = {"a.cfg", "a.scn", "a.gltf", "a.glb", "a.obj", "a.ply", "a.mtl", "a.bin"};

/* Returns the first one's name, or NULL. */
static const char *write_files(fuzz_input input) {
    const char *first = NULL, *end = (const char *)input.bytes + input.size;
    for (int i = 0; i < COUNT_OF(NAMES); i++) {
        char mark[16];
        TEXT_FORMAT(mark, "=== %s\n", NAMES[i] + strlen("a."));
        const char *start = memmem(input.bytes, input.size, mark, strlen(mark));
        if (start == (const char *)input.bytes) first = NAMES[i];
        remove(fuzz_path(NAMES[i]));
        if (!start) continue;
        start += strlen(mark);
        const char *next = memmem(start, (size_t)(end - start), "=== ", strlen("=== "));
        fuzz_file(NAMES[i], start, (size_t)((next ? next : end) - start));
    }
    return first;
}

void fuzz_one(fuzz_input input, part_error *error) {
    const char *name = write_files(input);
    if (!name) return;
    render_scene scene;
    scene_begin(&scene);
    if (fuzz_accepts(load_scene(fuzz_path(name), &scene, (load_listeners){&NO_NOTES, &NO_NOTES}, error) &&
                         scene_finish(&scene, error),
                     error))
        for (uint32_t i = 0; i < scene.triangles.count; i++)
            REQUIRE(!isnan(scene_triangle_cross(&scene, i)[X]));
    scene_free(&scene);
}
