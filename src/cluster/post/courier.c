#include "cluster/post/courier.h"

#include "base/number.h"

#include <stdlib.h>

static const double SHORTEST_NAP_S = 1e-4, LONGEST_NAP_S = 1e-3, NAP_OF_QUIET = 0.25;
static const double UNCROWDED = 8; /* above this many ranks to a processor, their looking would fill it */
static const double LONGEST_STEP_S = 0.03;

void courier_free(courier *post) {
    seal_destroy(post->seal);
    free(post->latest);
}

packer letter_begin(letter_kind kind) {
    packer contents = {0};
    pack_bytes(&contents, &(uint8_t){kind}, 1);
    return contents;
}

void courier_send(courier *post, int to, packer *contents) {
    if (post->seal) pack_room(contents, SEAL_TAG_BYTES);
    transport_message message = {to, contents->bytes.items, contents->bytes.count};
    if (contents->failed) {
        free(message.data);
        return;
    }
    if (post->seal) seal_close(post->seal, to, message.data, message.size);
    post->link->send(post->link, message);
    post->stirred_s = courier_now_s(post);
}

void courier_send_bare(courier *post, int to, letter_kind kind) {
    packer contents = letter_begin(kind);
    courier_send(post, to, &contents);
}

bool courier_receive(courier *post, letter *received) {
    for (transport_message message; post->link->receive(post->link, &message);) {
        free(post->latest);
        post->latest = message.data;
        post->bytes_received += message.size;
        size_t tag_bytes = post->seal ? SEAL_TAG_BYTES : 0;
        if (message.size <= tag_bytes ||
            (post->seal && !seal_open(post->seal, message.peer, message.data, message.size))) {
            post->rejected_count++;
            post->rejected_from = message.peer;
            continue;
        }
        *received =
            (letter){message.peer, message.data[0], {message.data + 1, message.size - tag_bytes - 1, false}};
        post->stirred_s = courier_now_s(post);
        return true;
    }
    return false;
}

double courier_nap_s(const courier *post) {
    double scale = fmax(1, post->crowding / UNCROWDED), now_s = courier_now_s(post);
    double quiet_s = fmin(now_s - post->stirred_s, fabs(now_s - post->expected_s));
    return clamp(NAP_OF_QUIET * quiet_s, scale * SHORTEST_NAP_S, scale * LONGEST_NAP_S);
}

double courier_step_s(const courier *post, double *looked_s) {
    double now_s = courier_now_s(post), step_s = clamp(now_s - *looked_s, 0, LONGEST_STEP_S);
    *looked_s = now_s;
    return step_s;
}
