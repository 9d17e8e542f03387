/* Shorthands for tables of materials. Each begins an initialiser, which more fields may follow. */
#ifndef PART_RENDER_BUILTIN_PAINTS_H
#define PART_RENDER_BUILTIN_PAINTS_H

#include "render/shading/data.h"

#define MATTE(...) .kind = MATERIAL_MATTE, .colour = {__VA_ARGS__}
#define PLASTIC(...) .kind = MATERIAL_PBR, .refractive_index = 1.5, .colour = {__VA_ARGS__}
#define METAL(...) PLASTIC(__VA_ARGS__), .metallic = 1
#define GLASS(index) .kind = MATERIAL_GLASS, .specular = {1, 1, 1}, .refractive_index = (index)

#endif
