/* The headers in this folder are compiled twice: as C for Embree, and as GLSL for Vulkan. They keep to what
 * the two languages share: values in and out, no pointers, no casts, `v[X]` for `v.x`, and an F after each
 * float. This file bridges the rest.
 *
 * A function that reads the scene takes `world_ref world`, and then SCENE(field), FRAME(field) and
 * ITEM(array, index) are in reach. */
#ifndef PART_RENDER_SHADING_DIALECT_H
#define PART_RENDER_SHADING_DIALECT_H

#ifdef VULKAN

#include "render/shading/vector.glsl"
#define static
#define inline
#define STRUCT(name) struct name
#define DECLARE_ARRAY(type, name)                                                                            \
    layout(buffer_reference, std430, buffer_reference_align = 16) readonly buffer name##_address {           \
        type items[];                                                                                        \
    };
#define ARRAY_FIELD(type, name) name##_address name;
/* The shader declares the globals `the_scene` and `the_frame`, so the reference carries nothing. */
#define world_ref uint
#define SCENE(field) the_scene.field
#define FRAME(field) the_frame.field
#define ITEM(array, index) the_scene.array.items[index]

#else

#include "render/vector.h"
#define STRUCT(name)                                                                                         \
    typedef struct name name;                                                                                \
    struct name // NOLINT(bugprone-macro-parentheses): a type
#define DECLARE_ARRAY(type, name)
#define ARRAY_FIELD(type, name) const type *name; // NOLINT(bugprone-macro-parentheses): a declaration
typedef const struct shading_world *world_ref;
#define SCENE(field) (world->scene.field)
#define FRAME(field) (world->frame.field)
#define ITEM(array, index) (world->scene.array[index])

#endif
#endif
