/* The parts of the LuxCore loader. */
#ifndef PART_RENDER_LOAD_LUX_LUX_H
#define PART_RENDER_LOAD_LUX_LUX_H

#include "render/load/lux/properties.h"
#include "render/load/lux/value.h"

enum { LUX_MAX_NESTING = 64 }; /* of textures, materials and shapes that refer to each other */

typedef struct {
    scene_material material;
    uint32_t index;         /* in the scene */
    uint32_t first, second; /* among the loader's materials, if `has_parts` */
    bool has_parts;
    bool spreads_power;   /* its own emission is to be divided by the object's area */
    bool depends_on_area; /* that holds for it or for one of its parts */
} lux_material;

typedef struct {
    uint32_t mesh; /* NO_INDEX if it is left out */
    affine to_object;
} lux_shape;

/* The things of one kind that a file names. Each is built when it is first used. */
typedef struct {
    const char *kind; /* such as "texture" */
    lux_node node;
    json_t *indices;
} lux_table;

typedef struct {
    load_job *job;
    render_scene *scene;
    lux_table texture_table, material_table, shape_table, volume_table;
    ARRAY(lux_value) textures;
    ARRAY(lux_material) materials;
    ARRAY(lux_shape) shapes;
    json_t *ply_meshes; /* the scene's meshes, by path */
    int nesting;
} lux_loader;

/* Builds the thing at `node`, and returns its index in the loader's array of them, or NO_INDEX. */
typedef uint32_t lux_builder(lux_loader *lux, const lux_node *node);
/* The index of the thing that the field names; NO_INDEX, and a failure, if that is undefined or cyclic. */
uint32_t lux_resolve(lux_loader *lux, const lux_table *table, lux_builder *build, const lux_node *node,
                     const char *field);

/* A field that holds a number, a colour or the name of a texture. */
lux_value lux_slot(lux_loader *lux, const lux_node *node, const char *field, float otherwise);
/* The same, where only one colour can be used. */
vec3 lux_mean(lux_loader *lux, const lux_node *node, const char *field, float otherwise);

/* That of the image which the node names. */
float lux_gamma(const lux_node *node);

/* The loader's index of the material that the field names. */
uint32_t lux_material_at(lux_loader *lux, const lux_node *node, const char *field);
/* The scene's index of that material for an object of the given area. */
uint32_t lux_material_for_area(lux_loader *lux, uint32_t material, float area);
/* Sets what depends on the material's type, which is not "mix". */
void lux_read_surface(lux_loader *lux, const lux_node *node, scene_material *material);

/* For a light or an emission: its gain with its colour temperature, and its power times its efficiency. */
vec3 lux_gain(const lux_node *light);
float lux_power(const lux_node *light);

void lux_read_settings(const lux_file *file);
void lux_read_camera(const lux_node *camera);
void lux_read_objects(lux_loader *lux, const lux_node *objects);
void lux_read_lights(const lux_node *scene);

#endif
