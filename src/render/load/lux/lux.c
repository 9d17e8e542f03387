#include "render/load/lux/lux.h"

#include "render/load/formats.h"

#include <stdlib.h>

static const uint32_t BEING_BUILT = NO_INDEX - 1;

uint32_t lux_resolve(lux_loader *lux, const lux_table *table, lux_builder *build, const lux_node *node,
                     const char *field) {
    const char *name = lux_text(node, field, NULL);
    uint32_t index = name ? index_of(table->indices, name) : NO_INDEX;
    if (!name)
        lux_fail(node, field, "is missing");
    else if (!json_object_get(table->indices, name))
        lux_fail(node, field, "names the %s '%s', which is not defined", table->kind, name);
    else if (index == BEING_BUILT)
        lux_fail(node, field, "makes a cycle: the %s '%s' is defined in terms of itself", table->kind, name);
    else if (lux->nesting == LUX_MAX_NESTING)
        lux_fail(node, field, "is nested too deeply: the limit is %d levels", LUX_MAX_NESTING);
    if (load_ok(lux->job) && index == NO_INDEX) {
        lux_node definition = lux_child(&table->node, name);
        index_set(lux->job, table->indices, name, BEING_BUILT);
        lux->nesting++;
        index = build(lux, &definition);
        lux->nesting--;
        index_set(lux->job, table->indices, name, index);
    }
    return load_ok(lux->job) ? index : NO_INDEX;
}

static lux_table table_of(const lux_file *file, const char *kind, const char *prefix) {
    lux_table table = {.kind = kind, .node = lux_node_at(file, prefix)};
    table.indices = lux_child_names(&table.node);
    return table;
}

static void read_contents(const lux_file *file) {
    lux_loader lux = {.job = file->job,
                      .scene = file->job->scene,
                      .texture_table = table_of(file, "texture", "scene.textures"),
                      .material_table = table_of(file, "material", "scene.materials"),
                      .shape_table = table_of(file, "shape", "scene.shapes"),
                      .volume_table = table_of(file, "volume", "scene.volumes"),
                      .ply_meshes = json_object()};
    lux_node scene = lux_node_at(file, "scene");
    lux_node camera = lux_child(&scene, "camera"), objects = lux_child(&scene, "objects");
    lux.scene->up = vec3(0, 0, 1);
    lux.scene->any_emitter_lights = true;
    lux_read_camera(&camera);
    lux_read_lights(&scene);
    lux_read_objects(&lux, &objects);
    if (lux_has(&scene, "world.volume.default")) load_warn(lux.job, "the world's volume is left out");
    if (lux.scene->objects.count == 0)
        load_fail(lux.job, file->path, "there is nothing to render: it has no objects");
    load_check(lux.job, file->path);
    json_decref(lux.texture_table.indices);
    json_decref(lux.material_table.indices);
    json_decref(lux.shape_table.indices);
    json_decref(lux.volume_table.indices);
    json_decref(lux.ply_meshes);
    free(lux.textures.items);
    free(lux.materials.items);
    free(lux.shapes.items);
}

static void read_scene_file(load_job *job, const char *path) {
    lux_file file;
    if (lux_file_read(&file, job, path)) read_contents(&file);
    lux_file_free(&file);
}

void load_lux_scn(load_job *job) {
    lux_read_settings(&(lux_file){.job = job, .path = job->path});
    read_scene_file(job, job->path);
}

void load_lux_cfg(load_job *job) {
    lux_file file;
    if (lux_file_read(&file, job, job->path)) {
        char path[PATH_MAX];
        lux_node scene = lux_node_at(&file, "scene");
        lux_read_settings(&file);
        if (lux_path(&scene, "file", path)) read_scene_file(job, path);
    }
    lux_file_free(&file);
}
