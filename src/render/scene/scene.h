/* What is rendered. It knows no file format and no ray-tracing API.
 *
 * A scene is begun, filled, and finished; only then can a device read it. A failure while filling (no memory,
 * a limit, a bad index or number) stays in `fault` and makes later additions do nothing, so whoever fills it
 * need call scene_check only where there is a file name to add to the message. */
#ifndef PART_RENDER_SCENE_SCENE_H
#define PART_RENDER_SCENE_SCENE_H

#include "base/array.h"
#include "base/error.h"
#include "render/scene/affine.h"
#include "render/scene/camera.h"
#include "render/tone.h"

enum {
    SCENE_MAX_VERTICES = 1 << 27, /* stored, not instanced */
    SCENE_MAX_TRIANGLES = 1 << 26,
    SCENE_MAX_OBJECTS = 1 << 22,
    SCENE_MAX_MATERIALS = 1 << 20,
    SCENE_MAX_LAMPS = 1 << 20,
    SCENE_MAX_SUNS = 16,
    SCENE_MAX_IMAGE_SIDE_PX = 16384,
    SCENE_MAX_TEXELS = 1 << 29, /* of bytes; half as many of floats */
    SCENE_MAX_MIX_DEPTH = 16,
    SCENE_MAX_BOUNCES = 255,
};
static const float SCENE_MAX_COORDINATE = 1e9F;
static const float GAMMA_SRGB = 0; /* stands for sRGB's own curve */

typedef struct {
    bounds box;
    uint32_t first_vertex, vertex_count, first_triangle, triangle_count;
} scene_mesh;

typedef struct {
    affine to_world;
    uint32_t mesh;
    uint32_t material; /* replaces the triangles' own, unless NO_INDEX */
} scene_object;

/* How often a path may scatter after its first hit: in all, and in each way. */
typedef struct {
    int total, diffuse, glossy, specular;
} bounce_limits;

#define SCENE_ARRAY_MEMBER(type, name) ARRAY(type) name; // NOLINT(bugprone-macro-parentheses): a declaration

typedef struct {
    /* Set directly by whoever fills the scene; scene_begin gives each a default. */
    vec3 up;
    vec3 sky_gain;        /* black; see scene_data for these three */
    affine sky_axes;      /* a rotation or a mirroring */
    uint32_t sky_texture; /* NO_TEXTURE for an even sky */
    camera_path path;     /* borrowed; if it has shots, it is used in place of `cameras` */
    bounce_limits bounces;
    float max_radiance;      /* FAR_AWAY: no clamp */
    int width_px, height_px; /* the size that the scene asks for, or 0 */
    tone_curve tone;
    bool any_emitter_lights; /* for formats whose authors place every light, however faint */

    part_error fault;
    ARRAY(scene_mesh) meshes; /* once finished, mesh 0 is that of instance 0 */
    ARRAY(scene_object) objects;
    ARRAY(camera_pose) cameras;
    ARRAY(vec4) texture_means; /* rough */
    SCENE_ARRAYS(SCENE_ARRAY_MEMBER)

    /* Set by scene_finish. */
    scene_data data;     /* points into the arrays above */
    bounds box, subject; /* the second leaves out a vast floor */
    uint64_t instanced_triangle_count;
} render_scene;

/* Leaves y up, 8 bounces, an sRGB picture, and no light. The caller ends with scene_free, whatever happens.
 */
void scene_begin(render_scene *scene);
void scene_free(render_scene *scene);
/* False, with the cause, after any failure so far. */
bool scene_check(const render_scene *scene, part_error *error);

/* Vertices and triangles go to the mesh begun last. A mesh shows only where an object places it. */
uint32_t scene_begin_mesh(render_scene *scene);
/* Returns its index within the mesh. A normal may have any length; one that is not finite counts as zero. */
uint32_t scene_add_vertex(render_scene *scene, scene_vertex vertex);
/* For the vertex added last: sRGB bytes, red lowest. Others are white. */
void scene_colour_vertex(render_scene *scene, uint32_t colour);
/* Its vertices exist already. Where they have normals, those decide which side is the front. */
void scene_add_triangle(render_scene *scene, scene_triangle triangle);

void scene_add_object(render_scene *scene, scene_object object);

/* Values out of range are brought into it; ones that are not finite are a failure. */
uint32_t scene_add_material(render_scene *scene, scene_material material);

/* Each copies an image, top row first, and returns a repeating texture of it that can be altered and added
 * any number of times. Colour is raised to `gamma`; alpha never is. */
scene_texture scene_add_byte_image(render_scene *scene, const uint8_t *rgba, int width_px, int height_px,
                                   float gamma);
scene_texture scene_add_float_image(render_scene *scene, const float *rgba, int width_px, int height_px,
                                    float gamma);
/* The same bytes under another gamma. */
scene_texture scene_with_gamma(render_scene *scene, scene_texture of_bytes, float gamma);
/* Returns what a material or the sky refers to it by, which is never NO_TEXTURE unless it failed. */
uint32_t scene_add_texture(render_scene *scene, scene_texture texture);

void scene_add_lamp(render_scene *scene, scene_lamp lamp);
void scene_add_sun(render_scene *scene, scene_sun sun);
void scene_add_camera(render_scene *scene, camera_pose pose);

/* One texel of a texture's image, counted row by row. */
vec4 scene_texel(const render_scene *scene, const scene_texture *texture, size_t index);
/* Points out of the front of one of `triangles`, and is twice as long as its area is large. */
vec3 scene_triangle_cross(const render_scene *scene, uint32_t triangle);

/* Whether it has a sky, a sun or a lamp, or else surfaces that emit enough to see the rest by. */
bool scene_is_lit(const render_scene *scene);

/* Merges what stands only once, prepares the lights, and adds a camera that frames everything if there is
 * none. A scene without a triangle is a failure. */
bool scene_finish(render_scene *scene, part_error *error);

/* In a finished scene, how far away the first surface is, or INFINITY. It is slow: not for every frame. */
float scene_distance_along(const render_scene *scene, vec3 origin, vec3 unit_direction);
/* Likewise in the middle of a camera's view, beyond its near limit. */
float scene_distance_ahead(const render_scene *scene, const camera_pose *pose);

#endif
