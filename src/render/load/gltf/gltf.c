/* The two containers, and what a file asks of its reader. */
#include "render/load/gltf/gltf.h"

#include "base/number.h"
#include "base/text.h"
#include "formats/json.h"
#include "render/load/formats.h"
#include "render/load/scalar.h"

#include <stdlib.h>

enum { GLB_HEADER_BYTES = 12, CHUNK_HEADER_BYTES = 8 };

static size_t word_at(const uint8_t *bytes) { return (size_t)scalar_read(bytes, SCALAR_UINT32, false); }

static void parse(gltf_file *gltf, const char *text, size_t size) {
    json_error_t problem;
    gltf->root = json_loadb(text, size, JSON_DECODE_INT_AS_REAL, &problem);
    if (!gltf->root)
        gltf_fail(gltf, "its JSON is %s at line %d: %s",
                  json_error_code(&problem) == json_error_premature_end_of_input ? "truncated" : "broken",
                  problem.line, problem.text);
}

static bool read_chunks(gltf_file *gltf, const uint8_t *bytes, size_t size) {
    if (size < GLB_HEADER_BYTES || size < word_at(bytes + 8))
        return GLTF_FAIL(gltf, "the file is truncated: it ends after %zu bytes", size);
    if (word_at(bytes + 4) != 2)
        return GLTF_FAIL(gltf, "it is of glTF version %zu; only 2 is supported", word_at(bytes + 4));
    size = word_at(bytes + 8);
    for (size_t at = GLB_HEADER_BYTES; at + CHUNK_HEADER_BYTES <= size && load_ok(gltf->job);) {
        const uint8_t *type = bytes + at + 4;
        gltf_bytes chunk = {bytes + at + CHUNK_HEADER_BYTES, word_at(bytes + at), NULL};
        at += CHUNK_HEADER_BYTES + chunk.size;
        if (at > size) return GLTF_FAIL(gltf, "the file is truncated: a chunk runs past its end");
        if (memcmp(type, "JSON", 4) == 0 && !gltf->root)
            parse(gltf, (const char *)chunk.bytes, strnlen((const char *)chunk.bytes, chunk.size));
        if (memcmp(type, "BIN", 4) == 0 && !gltf->binary_chunk.bytes) gltf->binary_chunk = chunk;
    }
    return gltf->root || GLTF_FAIL(gltf, "it has no JSON chunk");
}

static void check_extensions(gltf_file *gltf) {
    static const char *const SUPPORTED[] = {"KHR_lights_punctual",
                                            "KHR_materials_clearcoat",
                                            "KHR_materials_emissive_strength",
                                            "KHR_materials_ior",
                                            "KHR_materials_pbrSpecularGlossiness",
                                            "KHR_materials_sheen",
                                            "KHR_materials_transmission",
                                            "KHR_materials_unlit",
                                            "KHR_materials_variants",
                                            "KHR_materials_volume",
                                            "KHR_mesh_quantization",
                                            "KHR_node_visibility",
                                            "KHR_texture_transform",
                                            "KHR_xmp",
                                            "KHR_xmp_json_ld",
                                            "EXT_mesh_gpu_instancing"};
    static const char *const ENCODINGS[] = {"KHR_draco_mesh_compression", "KHR_meshopt_compression",
                                            "EXT_meshopt_compression",    "KHR_texture_basisu",
                                            "EXT_texture_webp",           "EXT_texture_avif"};
    static const char *const LISTS[] = {"extensionsRequired", "extensionsUsed"};
    for (int list = 0; list < COUNT_OF(LISTS); list++) {
        const json_t *names = gltf_list(gltf, gltf->root, LISTS[list]);
        for (size_t i = 0; i < json_array_size(names); i++) {
            const char *name = json_string_value(json_array_get(names, i));
            if (!name || text_find(name, SUPPORTED, COUNT_OF(SUPPORTED)) >= 0) continue;
            if (list == 0 && text_find(name, ENCODINGS, COUNT_OF(ENCODINGS)) >= 0)
                gltf_fail(gltf, "it needs %s, which is not supported; export it without compression", name);
            load_warn(gltf->job, "the extension %s is not supported, and is left out", name);
        }
    }
}

static void read_contents(gltf_file *gltf) {
    const char *version = json_text_at(gltf_object(gltf, gltf->root, "asset"), "version", "");
    if (!text_starts_with(version, "2."))
        gltf_fail(gltf, "it is not glTF 2: its asset.version is '%s'", version);
    check_extensions(gltf);
    size_t buffer_count = json_array_size(gltf_list(gltf, gltf->root, "buffers"));
    gltf->buffers = load_allocate(gltf->job, buffer_count, sizeof *gltf->buffers);
    gltf->materials = load_allocate(
        gltf->job, 2 * (json_array_size(gltf_list(gltf, gltf->root, "materials")) + 1), sizeof(uint32_t));
    gltf->meshes =
        load_allocate(gltf->job, json_array_size(gltf_list(gltf, gltf->root, "meshes")), sizeof(uint32_t));
    if (load_ok(gltf->job)) gltf_read_nodes(gltf);
    for (size_t i = 0; gltf->buffers && i < buffer_count; i++) free(gltf->buffers[i].owned);
    free(gltf->buffers);
    free(gltf->materials);
    free(gltf->meshes);
}

void load_gltf(load_job *job) {
    gltf_file gltf = {.job = job};
    size_t size;
    char *bytes = load_bytes(job, job->path, &size);
    if (bytes && text_starts_with(bytes, "glTF")) {
        read_chunks(&gltf, (const uint8_t *)bytes, size);
    } else {
        free(bytes);
        bytes = load_text(job, job->path);
        if (bytes) parse(&gltf, bytes, strlen(bytes));
    }
    if (load_ok(job)) read_contents(&gltf);
    json_decref(gltf.root);
    free(bytes);
}
