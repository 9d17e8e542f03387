#include "render/load/ply.h"

#include "base/text.h"
#include "formats/encoding.h"
#include "render/load/formats.h"
#include "render/load/images.h"
#include "render/load/ply_reader.h"

#include <stdlib.h>
#include <strings.h>

static const uint32_t WHITE_BYTES = UINT32_MAX;

static bool fail_truncated(ply_reader *ply) {
    return PLY_FAIL(ply, "the file is truncated: it ends at %s %lld of %lld", ply->element->name,
                    ply->item + 1, ply->element->count);
}

static bool read_number(ply_reader *ply, scalar_kind kind, double *value) {
    if (ply->encoding != PLY_ASCII) {
        if ((size_t)(ply->end - ply->at) < scalar_bytes(kind)) return fail_truncated(ply);
        *value = scalar_read((const uint8_t *)ply->at, kind, ply->encoding == PLY_BIG_ENDIAN);
        ply->at += scalar_bytes(kind);
        return true;
    }
    while (is_space(*ply->at)) ply->at++;
    if (ply->at == ply->end) return fail_truncated(ply);
    char *after;
    *value = strtod(ply->at, &after);
    if (after == ply->at || (after != ply->end && !is_space(*after)))
        return PLY_FAIL(ply, "%s %lld holds '%.*s', which is not a number", ply->element->name, ply->item + 1,
                        (int)strcspn(ply->at, " \t\r\n"), ply->at);
    ply->at = after;
    return true;
}

static bool read_list(ply_reader *ply, const ply_property *property) {
    double length, value;
    if (!read_number(ply, property->length_kind, &length)) return false;
    if (!is_index(length, SCENE_MAX_TRIANGLES))
        return PLY_FAIL(ply, "%s %lld has a list of %g values", ply->element->name, ply->item + 1, length);
    ply_list *kept = property->role == ROLE_CORNERS ? &ply->corners : &ply->corner_uvs;
    for (int i = 0; i < (int)length; i++)
        if (!read_number(ply, property->kind, &value) ||
            (property->role != ROLE_NONE && !load_has_memory(ply->job, ARRAY_PUSH(*kept, value))))
            return false;
    return true;
}

static bool is_colour(const ply_property *property) {
    return property->role >= ROLE_RED && property->role <= ROLE_BLUE;
}

/* Only a colour of 8 or 16 bits has a unit of its own. */
static bool is_wide(const ply_property *property) { return scalar_bytes(property->kind) > 2; }

static bool read_item(ply_reader *ply, float wide_colour_unit, float values[ROLES]) {
    ply->corners.count = ply->corner_uvs.count = 0;
    for (int i = 0; i < ply->element->property_count; i++) {
        const ply_property *property = &ply->element->properties[i];
        double value = 0;
        if (property->is_list ? !read_list(ply, property) : !read_number(ply, property->kind, &value))
            return false;
        if (is_colour(property)) value /= is_wide(property) ? wide_colour_unit : scalar_unit(property->kind);
        values[property->role] = (float)value;
    }
    return true;
}

/* Reads ahead through the element, if it has such colours. */
static float find_wide_colour_unit(ply_reader *ply) {
    const ply_element *element = ply->element;
    bool has_any = false;
    for (int i = 0; i < element->property_count; i++)
        has_any |= is_colour(&element->properties[i]) && is_wide(&element->properties[i]);
    if (!has_any || !ply->is_whole_scene) return 1;
    const char *start = ply->at;
    float values[ROLES] = {0}, brightest = 0;
    for (ply->item = 0; ply->item < element->count && read_item(ply, 1, values); ply->item++)
        brightest = larger(brightest, largest(vec3(values[ROLE_RED], values[ROLE_GREEN], values[ROLE_BLUE])));
    ply->at = start;
    return colour_unit_for(brightest);
}

static uint32_t colour_of(const ply_reader *ply, const float values[ROLES]) {
    if (!ply->element->has[ROLE_RED]) return WHITE_BYTES;
    vec3 colour = vec3(values[ROLE_RED], values[ROLE_GREEN], values[ROLE_BLUE]);
    for (int channel = X; channel <= Z && ply->is_whole_scene; channel++)
        colour[channel] = srgb_to_linear(colour[channel]);
    return colour_to_srgb_bytes(colour);
}

static void add_vertex(ply_reader *ply, const float values[ROLES]) {
    scene_add_vertex(ply->job->scene,
                     (scene_vertex){vec4(values[ROLE_X], values[ROLE_Y], values[ROLE_Z], values[ROLE_U]),
                                    vec4(values[ROLE_NX], values[ROLE_NY], values[ROLE_NZ], values[ROLE_V])});
    ply->vertex_count++;
    ply->has_vertex_uvs = ply->element->has[ROLE_U] && ply->element->has[ROLE_V];
    if (ply->element->has[ROLE_RED]) scene_colour_vertex(ply->job->scene, colour_of(ply, values));
}

/* It ignores vertex colours, which in a scan repeat those of the texture. */
static uint32_t add_textured_material(ply_reader *ply, const ply_texture *texture) {
    char line[PATH_MAX], path[PATH_MAX];
    TEXT_FORMAT(line, "%.*s", (int)strcspn(texture->name, "\r\n"), texture->name);
    const char *name = text_trim(line);
    if (!find_beside(ply->path, name, path))
        return PLY_FAIL(ply, "it names the file %s, which cannot be found", name);
    scene_texture image = image_from_file(ply->job, path, GAMMA_SRGB);
    if (!load_ok(ply->job)) return 0;
    image.to_v = vec3(0, -1, 1); /* v runs up the image */
    scene_material matte = {.colour = all3(1), .colour_texture = scene_add_texture(ply->job->scene, image)};
    return scene_add_material(ply->job->scene, matte);
}

static uint32_t face_material(ply_reader *ply, float texture_number) {
    if (!ply->is_whole_scene || ply->textures.count == 0 || texture_number < 0) return ply->material;
    if (!is_index(texture_number, (double)ply->textures.count))
        return PLY_FAIL(ply, "face %lld has the texnumber %g, which is out of range: there are %zu textures",
                        ply->item + 1, texture_number, ply->textures.count);
    if (ply->element->has[ROLE_CORNER_UVS]) {
        if (ply->corner_uvs.count == 0) return ply->material;
    } else if (!ply->has_vertex_uvs) {
        if (ply->item == 0) load_warn(ply->job, "its texture is left out: it has no texture coordinates");
        return ply->material;
    }
    ply_texture *texture = &ply->textures.items[(size_t)texture_number];
    if (texture->material == NO_INDEX) texture->material = add_textured_material(ply, texture);
    return texture->material;
}

/* A copy of a vertex for one face alone. `uv` may be NULL, and white leaves the vertex its own colour. */
static uint32_t add_corner(ply_reader *ply, uint32_t shared, const double *uv, uint32_t colour) {
    render_scene *scene = ply->job->scene;
    size_t source = ply->first_vertex + shared;
    scene_vertex vertex = scene->vertices.items[source];
    if (uv) {
        vertex.position[W] = (float)uv[0];
        vertex.normal[W] = (float)uv[1];
    }
    uint32_t index = scene_add_vertex(scene, vertex);
    if (colour == WHITE_BYTES && source < scene->vertex_colours.count)
        colour = scene->vertex_colours.items[source];
    if (colour != WHITE_BYTES) scene_colour_vertex(scene, colour);
    return index;
}

/* A face becomes a fan of triangles. */
static bool add_face(ply_reader *ply, const float values[ROLES]) {
    scene_triangle triangle = {.material = face_material(ply, values[ROLE_TEXTURE])};
    bool is_textured = triangle.material != ply->material, has_uvs = is_textured && ply->corner_uvs.count > 0;
    uint32_t colour = ply->is_whole_scene && !is_textured ? colour_of(ply, values) : WHITE_BYTES;
    if (has_uvs && ply->corner_uvs.count != 2 * ply->corners.count)
        return PLY_FAIL(ply, "face %lld has %zu corners but %zu texcoord values", ply->item + 1,
                        ply->corners.count, ply->corner_uvs.count);
    for (size_t i = 0; i < ply->corners.count; i++) {
        double corner = ply->corners.items[i];
        if (!is_index(corner, (double)ply->vertex_count))
            return PLY_FAIL(
                ply, "face %lld has the vertex index %.10g, which is out of range: there are %lld vertices",
                ply->item + 1, corner, ply->vertex_count);
        uint32_t vertex = (uint32_t)corner;
        if (has_uvs || colour != WHITE_BYTES)
            vertex = add_corner(ply, vertex, has_uvs ? &ply->corner_uvs.items[2 * i] : NULL, colour);
        triangle.vertices[1] = triangle.vertices[2];
        triangle.vertices[i == 0 ? 0 : 2] = vertex;
        if (i >= 2) scene_add_triangle(ply->job->scene, triangle);
    }
    return true;
}

static bool read_element(ply_reader *ply, const ply_element *element) {
    bool is_vertex = strcmp(element->name, "vertex") == 0, is_face = strcmp(element->name, "face") == 0;
    if (is_vertex && !(element->has[ROLE_X] && element->has[ROLE_Y] && element->has[ROLE_Z]))
        return PLY_FAIL(ply, "its vertices lack x, y or z");
    if (is_face && element->count > 0 && !element->has[ROLE_CORNERS])
        return PLY_FAIL(ply, "its faces lack a vertex_indices list");
    ply->element = element;
    ply->has_faces |= is_face && element->count > 0;
    float wide_colour_unit = find_wide_colour_unit(ply);
    for (ply->item = 0; ply->item < element->count && element->property_count > 0; ply->item++) {
        float values[ROLES] = {0};
        if (!read_item(ply, wide_colour_unit, values) || (is_face && !add_face(ply, values))) return false;
        if (is_vertex) add_vertex(ply, values);
        if (!load_check(ply->job, ply->path)) return false;
    }
    return true;
}

static void read_body(ply_reader *ply) {
    for (int i = 0; i < ply->element_count; i++)
        if (!read_element(ply, &ply->elements[i])) return;
    if (!ply->has_faces) load_fail(ply->job, ply->path, "it has no faces");
    if (ply->at + strspn(ply->at, " \t\r\n") != ply->end)
        load_warn(ply->job, "%s holds more than its header declares; the rest is left out", ply->path);
}

uint32_t ply_read(load_job *job, const char *path, uint32_t material, bool is_whole_scene) {
    size_t size = 0;
    char *bytes = load_bytes(job, path, &size);
    if (bytes && strncasecmp(bytes, "ply", 3) != 0) { /* perhaps text with a byte-order mark */
        free(bytes);
        bytes = text_file_read(path, LOAD_MAX_FILE_BYTES, NULL, NULL);
        size = bytes ? strlen(bytes) : 0;
        if (!bytes || strncasecmp(bytes + strspn(bytes, " \t\n"), "ply", 3) != 0)
            load_fail(job, path, "it is not a PLY file: it does not begin with 'ply'");
    }
    uint32_t mesh = scene_begin_mesh(job->scene);
    if (bytes && load_ok(job)) {
        ply_reader ply = {.job = job,
                          .path = path,
                          .at = bytes,
                          .end = bytes + size,
                          .material = material,
                          .first_vertex = job->scene->vertices.count,
                          .is_whole_scene = is_whole_scene};
        if (ply_read_header(&ply)) read_body(&ply);
        free(ply.textures.items);
        free(ply.corners.items);
        free(ply.corner_uvs.items);
    }
    free(bytes);
    return mesh;
}

void load_ply(load_job *job) {
    scene_material matte = {.colour = all3(0.8F), .flags = USES_VERTEX_COLOURS};
    uint32_t mesh = ply_read(job, job->path, scene_add_material(job->scene, matte), true);
    if (load_ok(job)) scene_add_object(job->scene, (scene_object){AFFINE_IDENTITY, mesh, NO_INDEX});
}
