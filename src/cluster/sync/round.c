#include "cluster/sync/round.h"

#include <math.h>

void round_order_pack(packer *to, const round_order *order) {
    pack_u32(to, order->number);
    pack_double(to, order->release_s);
    pack_u32(to, order->common_bytes);
    pack_bytes(to, order->common, order->common_bytes);
}

void round_order_unpack(unpacker *from, round_order *order) {
    order->number = unpack_u32(from);
    order->release_s = unpack_double(from);
    order->common_bytes = unpack_u32(from);
    from->failed |= order->common_bytes > ROUND_COMMON_BYTES || isinf(order->release_s);
    if (!from->failed) unpack_bytes(from, order->common, order->common_bytes);
}
