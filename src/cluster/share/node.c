#include "cluster/share/node.h"

#include "base/number.h"

static const double MOST_W = 1e7, MOST_SPEED = 1e18;

void curve_pack(packer *to, const node_curve *curve) {
    pack_double(to, curve->top_speed);
    pack_double(to, curve->usable_speed);
    pack_double(to, curve->rest_w);
    for (int i = 0; i < CURVE_POINTS; i++) pack_double(to, curve->power_w[i]);
}

node_curve curve_unpack(unpacker *from) {
    node_curve curve;
    curve.top_speed = unpack_double(from);
    curve.usable_speed = unpack_double(from);
    curve.rest_w = unpack_double(from);
    for (int i = 0; i < CURVE_POINTS; i++) {
        curve.power_w[i] = unpack_double(from);
        if (!(curve.power_w[i] >= curve.rest_w && curve.power_w[i] < MOST_W && curve.rest_w >= 0))
            curve.rest_w = UNKNOWN;
    }
    from->failed |= curve.top_speed != 0 && !(curve.usable_speed >= 1e-3 && curve.top_speed < MOST_SPEED &&
                                              curve.usable_speed <= curve.top_speed);
    return curve;
}
