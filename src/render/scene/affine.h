/* Building transforms. */
#ifndef PART_RENDER_SCENE_AFFINE_H
#define PART_RENDER_SCENE_AFFINE_H

#include "render/shading/geometry.h"

#define AFFINE_IDENTITY ((affine){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}})

static inline bool vec_is_finite(vec3 a) { return isfinite(a[X]) && isfinite(a[Y]) && isfinite(a[Z]); }

static inline bool affine_is_finite(affine map) {
    return vec_is_finite(map.x) && vec_is_finite(map.y) && vec_is_finite(map.z) && vec_is_finite(map.origin);
}

/* First `inner`, then `outer`. */
static inline affine affine_compose(affine outer, affine inner) {
    return (affine){affine_direction(outer, inner.x), affine_direction(outer, inner.y),
                    affine_direction(outer, inner.z), affine_point(outer, inner.origin)};
}

static inline float affine_determinant(affine map) { return dot(map.x, cross(map.y, map.z)); }

/* The inverse transpose, times the size of the determinant. */
static inline affine affine_for_normals(affine map) {
    float side = sign_of(affine_determinant(map));
    return (affine){cross(map.y, map.z) * side, cross(map.z, map.x) * side, cross(map.x, map.y) * side, {0}};
}

typedef struct {
    vec3 low, high;
} bounds;

#define BOUNDS_EMPTY ((bounds){all3(INFINITY), all3(-INFINITY)})

static inline bounds bounds_with(bounds box, vec3 point) {
    return (bounds){vec_min(box.low, point), vec_max(box.high, point)};
}

static inline bounds bounds_union(bounds a, bounds b) {
    return (bounds){vec_min(a.low, b.low), vec_max(a.high, b.high)};
}
static inline vec3 bounds_centre(bounds box) { return (box.low + box.high) * 0.5F; }
static inline float bounds_radius(bounds box) { return length(box.high - box.low) / 2; }

static inline vec3 bounds_corner(bounds box, int corner) {
    return vec3((corner & 1 ? box.high : box.low)[X], (corner & 2 ? box.high : box.low)[Y],
                (corner & 4 ? box.high : box.low)[Z]);
}

static inline bounds bounds_moved(bounds box, affine map) {
    bounds moved = BOUNDS_EMPTY;
    for (int corner = 0; corner < 8; corner++)
        moved = bounds_with(moved, affine_point(map, bounds_corner(box, corner)));
    return moved;
}

#endif
