/* A scene and a frame as devices read them. The same bytes serve C and GLSL, so these structures hold only
 * vec4, 32-bit scalars and addresses, with vectors first. Colours are linear RGB. */
#ifndef PART_RENDER_SHADING_DATA_H
#define PART_RENDER_SHADING_DATA_H

#include "render/shading/dialect.h"

#define NO_INDEX 0xffffffffU
#define TILE_SIDE_PX 16U
#define TILE_PIXELS 256U

STRUCT(scene_vertex) {
    vec4 position; /* W: the texture coordinate u */
    vec4 normal;   /* of the front, or zero for flat shading. W: the texture coordinate v */
};

/* Counter-clockwise is the front. */
STRUCT(scene_triangle) {
    uint vertices[3];
    uint material;
};

/* The images of the three axes, and of the origin. */
STRUCT(affine) { vec4 x, y, z, origin; };

/* Instance 0 is everything that stands only once, already in world space; it may have no triangles. */
STRUCT(scene_instance) {
    affine to_world;
    affine normal_to_world; /* also scales a triangle's cross product to its size in the world */
    uint mesh, first_triangle, triangle_count;
    uint material; /* replaces the triangles' own, unless NO_INDEX */
    uint light;    /* NO_INDEX if it emits nothing. In instance 0, triangle i is light i, if it emits */
};

#define TEXELS_BYTES 0U  /* RGBA, red in the lowest byte; colour goes through a curve */
#define TEXELS_FLOATS 1U /* RGBA, each a float of 6 + 10 bits with no sign */
#define WRAP_REPEAT 0U
#define WRAP_CLAMP 1U
#define WRAP_MIRROR 2U
#define NO_TEXTURE 0U

STRUCT(float_texel) { uint red_green, blue_alpha; };

/* One way of reading an image: bilinear, with texel centres at half-integers and v = 0 at the top row. */
STRUCT(scene_texture) {
    vec4 to_u, to_v; /* the lookup position is the dot product of each with (u, v, 1) */
    uint format, first_texel, width, height;
    uint first_curve_point;
    uint wrap_u, wrap_v;
    uint channel; /* which of X, Y, Z and W a number is read from; a colour is always XYZ */
};

#define MATERIAL_MATTE 0U  /* colour */
#define MATERIAL_MIRROR 1U /* specular */
#define MATERIAL_GLASS                                                                                       \
    2U /* a solid: reflects specular, refracts colour; refractive_index, roughness, absorption */
#define MATERIAL_THIN_GLASS 3U /* a pane, which shadow rays cross: specular, colour, refractive_index */
#define MATERIAL_COATED 4U     /* LuxCore's glossy2: a coat of specular and roughness over colour */
#define MATERIAL_PBR 5U  /* glTF's: colour, metallic, roughness, transmission, refractive_index, clearcoat */
#define MATERIAL_MIX 6U  /* `amount` of second, and the rest of first */
#define MATERIAL_NULL 7U /* invisible */

#define HAS_ALPHA 1U            /* opacity counts, for any kind */
#define EMITS_BOTH_SIDES 2U     /* else only the front emits */
#define HIDES_BACK 4U           /* the camera sees through back faces */
#define IS_SOLID 8U             /* PBR transmission refracts and absorbs, rather than crossing a thin wall */
#define USES_VERTEX_COLOURS 16U /* they multiply colour */
#define FLIPS_NORMAL_Y 32U      /* the normal map's green points along +v (down the image), not against it */

/* All zeros is black matte. Each texture multiplies the value of the same name. */
STRUCT(scene_material) {
    vec4 colour, specular;
    vec4 emission;    /* radiance */
    vec4 absorption;  /* inside a solid, for each unit of length */
    vec4 shadow_pass; /* the fraction of a shadow ray let through: a biased shortcut. W is set to its largest
                       */
    uint kind, flags;
    float roughness; /* its square is GGX's alpha; 0 is smooth */
    float metallic, transmission, refractive_index;
    float clearcoat, clearcoat_roughness;
    float opacity;
    float opacity_cutoff; /* if above 0, opacity becomes 0 below it and 1 from it on */
    float amount, normal_scale;
    uint colour_texture, specular_texture, emission_texture, roughness_texture, metallic_texture;
    uint transmission_texture, clearcoat_texture, opacity_texture, amount_texture, normal_texture;
    uint first, second; /* materials that were added earlier */

    /* Set by scene_add_material. */
    float brightness; /* a rough albedo, by which a mix chooses between its parts */
    uint is_plain;    /* matte and nothing more, but for a colour texture */
    uint emits, lets_shadows_through, mix_depth;
};

/* A point or spot light. */
STRUCT(scene_lamp) {
    vec4 position, axis;
    vec4 intensity;             /* radiance times area */
    float cos_inner, cos_outer; /* full within the inner angle, dark beyond the outer; both -1 for a point */
};

/* A distant light that covers a disc of the sky. */
STRUCT(scene_sun) {
    vec4 direction; /* a unit vector towards it */
    vec4 irradiance;
    float radius_rad;
    float chance; /* of being sampled; set by scene_finish */
};

#define LIGHT_PLAIN 0U    /* a triangle of instance 0 that glows evenly, from its front only */
#define LIGHT_TRIANGLE 1U /* any other of instance 0 */
#define LIGHT_INSTANCE 2U
#define LIGHT_LAMP 3U

STRUCT(scene_light) {
    /* A plain light needs nothing but these. */
    vec4 corner, to_second, to_third;
    vec4 across; /* out of the front, and as long as the area is large */
    vec4 lift;   /* from the triangle to just in front of it */
    vec4 radiance;

    uint kind, index;
    uint trail; /* the way to it from the root of the light tree, two bits a level, lowest first */
};

#define LIGHT_LEAF 0x80000000U

/* Four children side by side, each bounded by a sphere and by a cone of normals. */
STRUCT(light_node) {
    vec4 x, y, z, radius;
    vec4 axis_x, axis_y, axis_z, spread; /* no normal is further than `spread` from the axis */
    vec4 power;                          /* 0 for an absent child */
    uint children[4];                    /* a node, or LIGHT_LEAF plus a light */
};

#define ALBEDO_STEPS 32U

// clang-format off
#define SCENE_ARRAYS(each) \
    each(scene_vertex, vertices) \
    each(uint, vertex_colours) /* sRGB bytes for each vertex, if any material uses them */ \
    each(scene_triangle, triangles) \
    each(float, area_sums) /* for each triangle after instance 0's: the fraction of its mesh so far */ \
    each(scene_instance, instances) \
    each(scene_material, materials) \
    each(scene_texture, textures) \
    each(uint, byte_texels) \
    each(float_texel, float_texels) \
    each(float, curve_points) /* 256 for each curve; the first is sRGB's */ \
    each(scene_lamp, lamps) \
    each(scene_sun, suns) \
    each(scene_light, lights) \
    each(light_node, light_nodes) \
    each(float, sky_sums) /* see environment.h */ \
    each(vec4, albedo_table) /* see microfacet.h */
// clang-format on

SCENE_ARRAYS(DECLARE_ARRAY)

STRUCT(scene_data) {
    /* What an escaping ray sees: sky_gain times sky_texture, a latitude-longitude map with +z at the top row
     * and u = atan2(y, x) / 2 pi, in axes whose directions in the world are sky_axes. */
    vec4 sky_gain;
    affine sky_axes;
    SCENE_ARRAYS(ARRAY_FIELD)
    uint sky_texture, sky_columns, sky_rows;
    uint sun_count, triangle_light_count, first_instanced_triangle;
    float sky_chance, tree_chance; /* of being sampled; with the suns' they add up to 1, or to 0 */
    uint shadows_can_pass;
    uint has_one_panel; /* the tree holds just the two halves of one light, and is not worth walking */
};

/* With the scene, this decides every bit of a picture. */
STRUCT(frame_data) {
    vec4 eye, forward;
    vec4 top_left, pixel_right, pixel_down; /* the image, relative to the eye, one unit ahead of it */
    vec4 lens_right, lens_up;               /* radii */
    float focus_distance;                   /* 0 for a pinhole */
    float near_distance, far_distance;
    uint is_orthographic; /* then the image lies around the eye itself */
    uint width_px, height_px;
    uint samples_per_pixel;
    uint key; /* made of the seed and the frame's number */
    uint max_bounces, max_diffuse, max_glossy, max_specular;
    float max_radiance; /* what one bounce of a path may add to a sample */
};

STRUCT(ray_hit) {
    float distance;
    float u, v;    /* the weights of the triangle's second and third vertex */
    uint instance; /* NO_INDEX for a miss */
    uint triangle; /* within the instance's mesh */
};

#ifndef VULKAN
typedef struct shading_world {
    scene_data scene;
    frame_data frame;
    const struct ray_tracer *tracer;
} shading_world;
#endif

#endif
