#include "render/scene/light_tree.h"

#include "render/scene/steps.h"

#include <stdlib.h>

enum { PLACE_BITS = 20, TRAIL_BITS = 32 };
static const float ALL_ROUND_SPREAD = 1.4F, SPOT_MARGIN = 0.02F;

typedef struct {
    light_outline *first;
    size_t count;
} light_range;

/* The position along a Morton curve, on which near lights are neighbours. */
static uint64_t place_of(vec3 point, bounds box) {
    vec3 cell =
        (point - box.low) / larger(largest(box.high - box.low), 1e-30F) * (float)((1 << PLACE_BITS) - 1);
    uint64_t place = 0;
    for (int bit = PLACE_BITS - 1; bit >= 0; bit--)
        for (int axis = X; axis <= Z; axis++) place = place << 1 | ((uint32_t)cell[axis] >> bit & 1);
    return place;
}

static int compare_places(const void *left, const void *right) {
    const light_outline *a = left, *b = right;
    if (a->place != b->place) return a->place < b->place ? -1 : 1;
    return (a->light > b->light) - (a->light < b->light);
}

/* At the coarsest boundary in space, unless a half could then outgrow what is left of the trail. */
static void halve(light_range range, int trail_bits_left, light_range halves[2]) {
    uint64_t low = range.count ? range.first->place : 0,
             high = range.count ? range.first[range.count - 1].place : 0;
    size_t split = range.count / 2, room = (size_t)1 << (trail_bits_left - 1);
    if (low != high) {
        int bit = 63 - __builtin_clzll(low ^ high);
        size_t boundary = 0;
        while (!(range.first[boundary].place >> bit & 1)) boundary++;
        if (boundary <= room && range.count - boundary <= room) split = boundary;
    }
    halves[0] = (light_range){range.first, split};
    halves[1] = (light_range){range.first + split, range.count - split};
}

static void bound_child(light_node *node, int child, light_range range) {
    const light_outline *light, *end = range.first + range.count;
    bounds box = BOUNDS_EMPTY;
    vec3 axis = {0};
    double power = 0;
    for (light = range.first; light < end; light++) {
        box = bounds_union(box, light->box);
        axis += light->axis;
        power += light->intensity;
    }
    axis /= larger(length(axis), 1e-20F);
    float spread = 0;
    for (light = range.first; light < end; light++)
        spread = larger(spread, length(light->axis) > 0 ? length(light->axis - axis) : ALL_ROUND_SPREAD);
    if (range.count == 1 && range.first->cos_limit > 0) {
        /* Scaled so that the bound rises from about 0 at the spot's edge to 1 in its middle. */
        float gain = 1 / (1 - range.first->cos_limit + SPOT_MARGIN);
        axis *= gain;
        spread = 1 - gain;
    } else if (spread >= ALL_ROUND_SPREAD) {
        axis = all3(0);
        spread = 1;
    }
    vec3 centre = bounds_centre(box);
    node->x[child] = centre[X];
    node->y[child] = centre[Y];
    node->z[child] = centre[Z];
    node->radius[child] = bounds_radius(box);
    node->axis_x[child] = axis[X];
    node->axis_y[child] = axis[Y];
    node->axis_z[child] = axis[Z];
    node->spread[child] = spread;
    node->power[child] = (float)power;
}

// NOLINTNEXTLINE(misc-no-recursion): at most TRAIL_BITS / 2 deep
static uint32_t add_node(render_scene *scene, light_range range, uint32_t trail, int trail_bits) {
    light_node node = {0};
    uint32_t index = scene->light_nodes.count;
    if (!SCENE_PUSH(scene, light_nodes, node)) return 0;
    light_range halves[2], quarters[4];
    halve(range, TRAIL_BITS - trail_bits, halves);
    halve(halves[0], TRAIL_BITS - trail_bits - 1, &quarters[0]);
    halve(halves[1], TRAIL_BITS - trail_bits - 1, &quarters[2]);
    for (int child = 0; child < 4 && (size_t)child < range.count; child++) {
        light_range part = range.count <= 4 ? (light_range){range.first + child, 1} : quarters[child];
        if (part.count == 0) continue;
        uint32_t way = trail | (uint32_t)child << trail_bits;
        bound_child(&node, child, part);
        node.children[child] =
            part.count == 1 ? LIGHT_LEAF | part.first->light : add_node(scene, part, way, trail_bits + 2);
        if (part.count == 1) scene->lights.items[part.first->light].trail = way;
    }
    scene->light_nodes.items[index] = node;
    return index;
}

void light_tree_build(render_scene *scene, light_outline *outlines, size_t count) {
    bounds box = BOUNDS_EMPTY;
    float brightest = 1e-30F;
    for (size_t i = 0; i < count; i++) {
        box = bounds_with(box, bounds_centre(outlines[i].box));
        brightest = larger(brightest, outlines[i].intensity);
    }
    for (size_t i = 0; i < count; i++) {
        outlines[i].place = place_of(bounds_centre(outlines[i].box), box);
        outlines[i].intensity = larger(outlines[i].intensity / brightest, 1e-12F);
    }
    qsort(outlines, count, sizeof *outlines, compare_places);
    add_node(scene, (light_range){outlines, count}, 0, 0);
}
