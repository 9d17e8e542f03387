/* What someone on the network can and cannot do to a sealed run. */
#include "../unit/check.h"

#include "pigeons.h"

static const char SECRET[] = "the pixels of a secret picture";
static flock all;

static void begin_run(const char *key, const char *salt) {
    flock_begin(&all, 3);
    digest whole_key = digest_of(key, strlen(key)), whole_salt = digest_of(salt, strlen(salt));
    for (int rank = 0; rank < 3; rank++) all.posts[rank].seal = seal_create(&whole_key, &whole_salt, rank, 3);
}

typedef struct {
    uint8_t bytes[1 + sizeof SECRET + SEAL_TAG_BYTES];
} capture;

/* Sends the secret, and takes it off the wire. */
static capture intercept(int from, int to) {
    packer contents = letter_begin(LETTER_TILES);
    pack_bytes(&contents, SECRET, sizeof SECRET);
    courier_send(&all.posts[from], to, &contents);
    transport_message *message = &all.flying.items[--all.flying.count].message;
    capture seen;
    assert_int_equal(message->size, sizeof seen);
    memcpy(&seen, message->data, sizeof seen);
    free(message->data);
    return seen;
}

static bool is_accepted(int from, int to, const capture *seen, size_t size) {
    loft_send(&all.lofts[from].link,
              (transport_message){to, memcpy(malloc(sizeof *seen), seen, sizeof *seen), size});
    letter received;
    if (!courier_receive(&all.posts[to], &received)) return false;
    assert_int_equal(received.kind, LETTER_TILES);
    assert_int_equal(received.body.left, sizeof SECRET);
    assert_memory_equal(received.body.at, SECRET, sizeof SECRET);
    return true;
}

TEST(a_message_never_looks_the_same_twice) {
    begin_run("key", "first run");
    capture seen[5] = {intercept(1, 0), intercept(1, 0), intercept(0, 1), intercept(2, 0)};
    flock_end(&all);
    begin_run("key", "resumed run");
    seen[4] = intercept(1, 0);
    flock_end(&all);
    for (int i = 0; i < 5; i++) {
        assert_null(memmem(&seen[i], sizeof seen[i], "secret", 6));
        for (int j = 0; j < i; j++) assert_memory_not_equal(&seen[i], &seen[j], 8);
    }
}

TEST(any_altered_bit_and_any_cut_is_rejected) {
    begin_run("key", "run");
    capture seen = intercept(1, 0);
    for (size_t bit = 0; bit < 8 * sizeof seen; bit++) {
        capture altered = seen;
        altered.bytes[bit / 8] ^= 1 << bit % 8;
        assert_false(is_accepted(1, 0, &altered, sizeof altered));
    }
    for (size_t size = 0; size < sizeof seen; size++) assert_false(is_accepted(1, 0, &seen, size));
    assert_int_equal(all.posts[0].rejected_count, 9 * sizeof seen);
    assert_true(is_accepted(1, 0, &seen, sizeof seen));
    flock_end(&all);
}

TEST(a_replayed_reordered_or_redirected_message_is_rejected) {
    begin_run("key", "run");
    capture first = intercept(1, 0), second = intercept(1, 0);
    assert_false(is_accepted(1, 0, &second, sizeof second));
    assert_false(is_accepted(2, 0, &first, sizeof first));
    assert_false(is_accepted(1, 2, &first, sizeof first));
    assert_false(is_accepted(0, 1, &first, sizeof first));
    assert_true(is_accepted(1, 0, &first, sizeof first));
    assert_false(is_accepted(1, 0, &first, sizeof first));
    assert_true(is_accepted(1, 0, &second, sizeof second));
    flock_end(&all);
    begin_run("key", "later run");
    assert_false(is_accepted(1, 0, &first, sizeof first));
    flock_end(&all);
    begin_run("other key", "run");
    assert_false(is_accepted(1, 0, &first, sizeof first));
    flock_end(&all);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_never_looks_the_same_twice),
        cmocka_unit_test(any_altered_bit_and_any_cut_is_rejected),
        cmocka_unit_test(a_replayed_reordered_or_redirected_message_is_rejected)};
    return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
