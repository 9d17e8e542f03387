/* Shorthands for tables of materials. Each begins an initialiser, which more fields may follow. */
#ifndef PART_RENDER_BUILTIN_PAINTS_H
#define PART_RENDER_BUILTIN_PAINTS_H

#include "render/shading/data.h"

#define MATTE(...) .kind = MATERIAL_MATTE, .colour = {__VA_ARGS__}
#define PLASTIC(...) .kind = MATERIAL_PBR, .refractive_index = 1.5, .colour = {__VA_ARGS__}
#define METAL(...) PLASTIC(__VA_ARGS__), .metallic = 1
#define COATED(...) .kind = MATERIAL_COATED, .specular = {0.05, 0.05, 0.05}, .colour = {__VA_ARGS__}
#define MIRROR(...) .kind = MATERIAL_MIRROR, .specular = {__VA_ARGS__}
#define PANE(...)                                                                                            \
    .kind = MATERIAL_THIN_GLASS, .specular = {1, 1, 1}, .refractive_index = 1.5, .colour = {__VA_ARGS__}
#define GLOW(...) .kind = MATERIAL_MATTE, .emission = {__VA_ARGS__}
#define CUT_OUT .flags = HAS_ALPHA, .opacity = 1, .opacity_cutoff = 0.5
#define GLASS(index) .kind = MATERIAL_GLASS, .specular = {1, 1, 1}, .refractive_index = (index)

#endif
