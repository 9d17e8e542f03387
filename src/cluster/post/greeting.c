#include "cluster/post/greeting.h"

#include <stdlib.h>

static const double PATIENCE_S = 20;

typedef enum { KEY_NONE, KEY_HELD, KEY_UNUSABLE } key_state;

/* The first two fields stay where they are in every version. */
typedef struct {
    char purpose[8];
    uint32_t version, rank, key_state, is_refused;
    digest challenge, salt, signature;
} greeting;

typedef struct {
    courier *post;
    key_state state;
    digest key, salt;
    double waited_s, looked_s;
} handshake;

static digest signature_of(const handshake *own, const greeting *said) {
    return seal_sign(&own->key, said, offsetof(greeting, signature));
}

static void say(const handshake *own, int to, greeting said) {
    said.version = PROTOCOL_VERSION;
    said.key_state = own->state;
    said.signature = signature_of(own, &said);
    packer bytes = {0};
    pack_bytes(&bytes, &said, sizeof said);
    transport *link = own->post->link;
    if (!bytes.failed) link->send(link, (transport_message){to, bytes.bytes.items, bytes.bytes.count});
}

/* Returns the sender, or -1 once patience has run out. */
static int hear(handshake *own, greeting *heard) {
    transport *link = own->post->link;
    transport_message message;
    while (!link->receive(link, &message)) {
        own->waited_s += courier_step_s(own->post, &own->looked_s);
        if (own->waited_s > PATIENCE_S) return -1;
        courier_nap(own->post);
    }
    *heard = (greeting){0};
    memcpy(heard, message.data, message.size < sizeof *heard ? message.size : sizeof *heard);
    free(message.data);
    return message.peer;
}

static bool check(const handshake *own, const greeting *heard, int from, const char *purpose,
                  part_error *error) {
    int rank = own->post->link->rank;
    if (strncmp(heard->purpose, purpose, sizeof heard->purpose) != 0 || heard->version != PROTOCOL_VERSION)
        return FAIL(
            error, ERROR_UNSUPPORTED,
            "rank %d runs another version of part-render than rank %d; install the same on every node", from,
            rank);
    if (heard->key_state == KEY_UNUSABLE)
        return FAIL(error, ERROR_DENIED, "rank %d cannot use its key file", from);
    if (heard->key_state != own->state)
        return FAIL(error, ERROR_DENIED, "rank %d was given --key and rank %d was not",
                    own->state == KEY_HELD ? rank : from, own->state == KEY_HELD ? from : rank);
    digest signature = signature_of(own, heard);
    return (digest_equals(&signature, &heard->signature) && (int)heard->rank == (rank ? rank : from)) ||
           FAIL(error, ERROR_DENIED,
                "rank %d holds another key than rank %d; give every node a copy of the same key file", from,
                rank);
}

/* Nobody is answered until all have been heard, so that all get the same verdict. */
static bool welcome_all(handshake *own, part_error *error) {
    int count = own->post->link->size;
    greeting *heard = calloc((size_t)count, sizeof *heard), latest;
    if (!heard) return FAIL_MEMORY(error);
    bool agreed = own->state != KEY_UNUSABLE;
    for (int missing = count - 1, from; missing > 0 && (from = hear(own, &latest)) > 0;) {
        agreed = agreed && check(own, &latest, from, "part-hi", error);
        missing -= !heard[from].version;
        heard[from] = (greeting){.version = PROTOCOL_VERSION, .challenge = latest.challenge};
    }
    for (int rank = 1; rank < count && agreed; rank++)
        agreed =
            heard[rank].version ||
            FAIL(error, ERROR_TIMED_OUT,
                 "no word came from rank %d in %g s; check the network between the nodes", rank, PATIENCE_S);
    randombytes_buf(&own->salt, sizeof own->salt);
    for (int rank = 1; rank < count; rank++)
        say(own, rank,
            (greeting){"part-ok", .rank = rank, .is_refused = !agreed, .challenge = heard[rank].challenge,
                       .salt = own->salt});
    free(heard);
    return agreed;
}

static bool introduce(handshake *own, part_error *error) {
    greeting said = {"part-hi", .rank = own->post->link->rank}, heard;
    randombytes_buf(&said.challenge, sizeof said.challenge);
    say(own, COORDINATOR, said);
    own->waited_s = -PATIENCE_S; /* the coordinator may wait that long for another */
    int from = hear(own, &heard);
    if (own->state == KEY_UNUSABLE) return false;
    if (from != COORDINATOR) return FAIL(error, ERROR_TIMED_OUT, "no word came from the coordinator");
    if (heard.is_refused) return FAIL(error, ERROR_LOST, "the coordinator has called the job off");
    own->salt = heard.salt;
    return check(own, &heard, from, "part-ok", error) &&
           (digest_equals(&heard.challenge, &said.challenge) ||
            FAIL(error, ERROR_DENIED, "the coordinator's greeting is a replay from another run"));
}

bool greeting_exchange(courier *post, const char *key_path, part_error *error) {
    if (sodium_init() < 0) return FAIL(error, ERROR_SYSTEM, "libsodium did not start");
    handshake own = {.post = post, .looked_s = courier_now_s(post)};
    if (key_path) own.state = seal_read_key(key_path, &own.key, error) ? KEY_HELD : KEY_UNUSABLE;
    bool agreed = post->link->rank == COORDINATOR ? welcome_all(&own, error) : introduce(&own, error);
    if (agreed && key_path) post->seal = seal_create(&own.key, &own.salt, post->link->rank, post->link->size);
    sodium_memzero(&own.key, sizeof own.key);
    return agreed && (!key_path || post->seal || FAIL_MEMORY(error));
}
