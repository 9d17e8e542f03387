/* The input is a list of edits to two ranks' greetings, and to a sealed letter after them. */
#include "cluster/post/greeting.h"

#include "fuzz.h"

#include <sys/stat.h>

typedef struct {
    transport link;
    courier post;
    transport_message inbox;
} end_of_line;

static struct {
    end_of_line ends[2];
    fuzz_input input;
    double now_s;
    const char *key_path;
    bool has_greeted, coordinator_agreed, was_altered;
} line;

static void carry(transport *link, transport_message message) {
    uint8_t sent[256];
    size_t size = message.size;
    REQUIRE(size <= sizeof sent);
    memcpy(sent, message.data, size);
    for (int edits = fuzz_take(&line.input) % 4; edits > 0; edits--)
        fuzz_tamper(&message.data, &message.size, &line.input);
    /* A later version's greeting may be longer. */
    line.was_altered |= message.size < size || memcmp(sent, message.data, size) != 0 ||
                        (line.coordinator_agreed && message.size > size);
    line.ends[message.peer].inbox = (transport_message){link->rank, message.data, message.size};
    if (line.has_greeted) return;
    line.has_greeted = true;
    part_error error = {0};
    line.coordinator_agreed =
        fuzz_accepts(greeting_exchange(&line.ends[COORDINATOR].post, line.key_path, &error), &error);
}

static bool receive(transport *link, transport_message *message) {
    *message = line.ends[link->rank].inbox;
    line.ends[link->rank].inbox = (transport_message){0};
    return message->data;
}

static double now_s(transport *link) {
    (void)link;
    return line.now_s;
}

static void nap(transport *link, double seconds) {
    (void)link;
    line.now_s += seconds;
}

static void send_sealed(void) {
    letter received;
    packer contents = letter_begin(LETTER_FAULT);
    pack_text(&contents, "a cause");
    line.was_altered = false;
    courier_send(&line.ends[1].post, COORDINATOR, &contents);
    REQUIRE(courier_receive(&line.ends[COORDINATOR].post, &received) == !line.was_altered);
}

void fuzz_one(fuzz_input input, part_error *error) {
    static const char KEY[32] = "a key";
    memset(&line, 0, sizeof line);
    line.input = input;
    line.key_path = fuzz_take(&line.input) % 2 ? fuzz_file("key", KEY, sizeof KEY) : NULL;
    REQUIRE(!line.key_path || chmod(line.key_path, 0600) == 0);
    for (int rank = 0; rank < COUNT_OF(line.ends); rank++) {
        end_of_line *end = &line.ends[rank];
        end->link = (transport){rank,           COUNT_OF(line.ends), .send = carry, .receive = receive,
                                .now_s = now_s, .nap = nap};
        end->post.link = &end->link;
    }
    bool agreed = fuzz_accepts(greeting_exchange(&line.ends[1].post, line.key_path, error), error);
    REQUIRE(line.was_altered || (agreed && line.coordinator_agreed));
    if (agreed && line.key_path) send_sealed();
    for (int rank = 0; rank < COUNT_OF(line.ends); rank++) courier_free(&line.ends[rank].post);
}
