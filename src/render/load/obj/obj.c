/* assimp turns an OBJ file's polygons, concave ones too, into triangles that share their vertices. */
#include "render/load/obj/obj.h"

#include "base/text.h"
#include "render/load/formats.h"
#include "render/load/images.h"

#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <stdlib.h>

static void add_vertex(render_scene *scene, const struct aiMesh *mesh, unsigned index) {
    const struct aiVector3D none = {0}, position = mesh->mVertices[index];
    const struct aiVector3D normal = mesh->mNormals ? mesh->mNormals[index] : none;
    const struct aiVector3D uv = mesh->mTextureCoords[0] ? mesh->mTextureCoords[0][index] : none;
    scene_add_vertex(scene, (scene_vertex){vec4(position.x, position.y, position.z, uv.x),
                                           vec4(normal.x, normal.y, normal.z, 1 - uv.y)});
    if (!mesh->mColors[0]) return;
    struct aiColor4D colour = mesh->mColors[0][index];
    scene_colour_vertex(scene, colour_to_srgb_bytes(vec3(srgb_to_linear(colour.r), srgb_to_linear(colour.g),
                                                         srgb_to_linear(colour.b))));
}

static void add_mesh(render_scene *scene, const struct aiMesh *mesh, uint32_t material) {
    uint32_t index = scene_begin_mesh(scene);
    for (unsigned i = 0; i < mesh->mNumVertices; i++) add_vertex(scene, mesh, i);
    for (unsigned i = 0; i < mesh->mNumFaces; i++) {
        const unsigned *corners = mesh->mFaces[i].mIndices;
        if (mesh->mFaces[i].mNumIndices == 3)
            scene_add_triangle(scene, (scene_triangle){{corners[0], corners[1], corners[2]}, material});
    }
    scene_add_object(scene, (scene_object){AFFINE_IDENTITY, index, NO_INDEX});
}

/* The scene's index of each, in the order of `names`. */
static uint32_t *add_materials(load_job *job, const json_t *library, json_t *names, bool has_colours) {
    uint32_t *materials = load_allocate(job, json_object_size(names), sizeof *materials);
    const char *name;
    json_t *index;
    json_object_foreach(names, name, index) {
        if (!materials || !load_ok(job)) break;
        const json_t *definition = json_object_get(library, name);
        if (!definition && *name) load_warn(job, "materials that no MTL file defines are replaced by matte");
        scene_material material = mtl_material(job, definition);
        if (has_colours) material.flags |= USES_VERTEX_COLOURS;
        materials[json_integer_value(index)] = scene_add_material(job->scene, material);
    }
    return materials;
}

static void add_model(load_job *job, const struct aiScene *model, const json_t *library, json_t *names) {
    uint32_t *materials =
        add_materials(job, library, names, model->mNumMeshes > 0 && model->mMeshes[0]->mColors[0]);
    for (unsigned i = 0; i < model->mNumMeshes && materials && load_ok(job); i++) {
        struct aiString name = {0};
        long long index = 0;
        aiGetMaterialString(model->mMaterials[model->mMeshes[i]->mMaterialIndex], AI_MATKEY_NAME, &name);
        text_to_integer(name.data, &index);
        add_mesh(job->scene, model->mMeshes[i], materials[index]);
    }
    free(materials);
}

void load_obj(load_job *job) {
    json_t *library = json_object(), *material_names = json_object();
    size_t size = 0;
    char *text = obj_checked_text(job, library, material_names, &size);
    const struct aiScene *model =
        load_ok(job) ? aiImportFileFromMemory(text, (unsigned)size,
                                              aiProcess_Triangulate | aiProcess_JoinIdenticalVertices, "obj")
                     : NULL;
    free(text);
    if (model)
        add_model(job, model, library, material_names);
    else
        load_fail(job, job->path, "%s", aiGetErrorString());
    aiReleaseImport(model);
    json_decref(library);
    json_decref(material_names);
}
