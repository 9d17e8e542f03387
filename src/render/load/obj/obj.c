/* assimp turns an OBJ file's polygons, concave ones too, into triangles that share their vertices. */
#include "render/load/obj/obj.h"

#include "base/text.h"
#include "render/load/formats.h"
#include "render/load/images.h"

#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <stdlib.h>

static void scale_positions(const struct aiScene *model, int doublings) {
    for (unsigned mesh = 0; model && mesh < model->mNumMeshes; mesh++)
        for (unsigned i = 0; i < model->mMeshes[mesh]->mNumVertices; i++) {
            struct aiVector3D *at = &model->mMeshes[mesh]->mVertices[i];
            *at = (struct aiVector3D){ldexpf(at->x, doublings), ldexpf(at->y, doublings),
                                      ldexpf(at->z, doublings)};
        }
}

/* assimp's tolerances are absolute: it would take points 0.00001 apart for one. So it works on a model that
 * is enlarged by a power of two, which loses no bits. NULL, with the model released, after a failure. */
static const struct aiScene *triangulated(const struct aiScene *model) {
    enum { WORKING_SIZE_EXPONENT = 20 };
    float reach = 0;
    for (unsigned mesh = 0; mesh < model->mNumMeshes; mesh++)
        for (unsigned i = 0; i < model->mMeshes[mesh]->mNumVertices; i++) {
            struct aiVector3D at = model->mMeshes[mesh]->mVertices[i];
            reach = larger(reach, largest(vec_abs(vec3(at.x, at.y, at.z))));
        }
    int exponent;
    frexpf(reach, &exponent);
    int doublings = exponent < WORKING_SIZE_EXPONENT ? WORKING_SIZE_EXPONENT - exponent : 0;
    scale_positions(model, doublings);
    model = aiApplyPostProcessing(model, aiProcess_Triangulate | aiProcess_JoinIdenticalVertices);
    scale_positions(model, -doublings);
    return model;
}

static void add_vertex(render_scene *scene, const struct aiMesh *mesh, unsigned index, float colour_unit) {
    const struct aiVector3D none = {0}, position = mesh->mVertices[index];
    const struct aiVector3D normal = mesh->mNormals ? mesh->mNormals[index] : none;
    const struct aiVector3D uv = mesh->mTextureCoords[0] ? mesh->mTextureCoords[0][index] : none;
    scene_add_vertex(scene, (scene_vertex){vec4(position.x, position.y, position.z, uv.x),
                                           vec4(normal.x, normal.y, normal.z, 1 - uv.y)});
    if (!mesh->mColors[0]) return;
    struct aiColor4D given = mesh->mColors[0][index];
    vec3 colour = vec3(given.r, given.g, given.b) / colour_unit;
    for (int channel = X; channel <= Z; channel++) colour[channel] = srgb_to_linear(colour[channel]);
    scene_colour_vertex(scene, colour_to_srgb_bytes(colour));
}

static void add_mesh(render_scene *scene, const struct aiMesh *mesh, uint32_t material, float colour_unit) {
    uint32_t index = scene_begin_mesh(scene);
    for (unsigned i = 0; i < mesh->mNumVertices; i++) add_vertex(scene, mesh, i, colour_unit);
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
        materials[json_integer_value(index)] =
            mtl_add_material(job, definition, has_colours ? USES_VERTEX_COLOURS : 0);
    }
    return materials;
}

static void add_model(load_job *job, const struct aiScene *model, const json_t *library, json_t *names,
                      float colour_unit) {
    uint32_t *materials =
        add_materials(job, library, names, model->mNumMeshes > 0 && model->mMeshes[0]->mColors[0]);
    for (unsigned i = 0; i < model->mNumMeshes && materials && load_ok(job); i++) {
        struct aiString name = {0};
        long long index = 0;
        aiGetMaterialString(model->mMaterials[model->mMeshes[i]->mMaterialIndex], AI_MATKEY_NAME, &name);
        text_to_integer(name.data, &index);
        add_mesh(job->scene, model->mMeshes[i], materials[index], colour_unit);
    }
    free(materials);
}

void load_obj(load_job *job) {
    json_t *library = json_object(), *material_names = json_object();
    size_t size = 0;
    float colour_unit;
    char *text = obj_checked_text(job, library, material_names, &size, &colour_unit);
    const struct aiScene *model =
        load_ok(job) ? aiImportFileFromMemory(text, (unsigned)size, 0, "obj") : NULL;
    free(text);
    if (model) model = triangulated(model);
    if (model)
        add_model(job, model, library, material_names, colour_unit);
    else
        load_fail(job, job->path, "%s", aiGetErrorString());
    aiReleaseImport(model);
    json_decref(library);
    json_decref(material_names);
}
