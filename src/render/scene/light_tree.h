/* Builds the tree that shading/lights.h walks. */
#ifndef PART_RENDER_SCENE_LIGHT_TREE_H
#define PART_RENDER_SCENE_LIGHT_TREE_H

#include "render/scene/scene.h"

typedef struct {
    bounds box;
    vec3 axis;       /* a unit normal, or zero if it shines all round */
    float cos_limit; /* it gives nothing at smaller cosines to the axis: 0 for a surface, more for a spot */
    float intensity; /* towards a typical receiver */
    uint32_t light;
    uint64_t place; /* the builder's own */
} light_outline;

/* Fills light_nodes and each light's trail. It reorders `outlines`, of which there is at least one. */
void light_tree_build(render_scene *scene, light_outline *outlines, size_t count);

#endif
