#include "cluster/post/seal.h"

#include "base/file.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { KEY_FILE_MAX_BYTES = 4096 };

typedef struct {
    digest key;
    uint8_t nonce[crypto_aead_chacha20poly1305_ietf_NPUBBYTES]; /* counts the messages so far */
} direction;

struct run_seal {
    int rank_count;
    struct {
        direction to, from;
    } peers[];
};

bool seal_read_key(const char *path, digest *key, part_error *error) {
    struct stat status;
    if (stat(path, &status) != 0) return FAIL_ERRNO(error, "cannot read the key file %s", path);
    if (!S_ISREG(status.st_mode)) return FAIL(error, ERROR_INVALID, "the key %s is not a plain file", path);
    if (status.st_mode & (S_IRWXG | S_IRWXO))
        return FAIL(error, ERROR_DENIED, "other users have access to the key file %s; run: chmod 600 %s",
                    path, path);
    size_t size;
    char *secret = file_read(path, KEY_FILE_MAX_BYTES, &size, error);
    if (!secret) return false;
    *key = digest_of(secret, size);
    sodium_memzero(secret, size);
    free(secret);
    return size >= KEY_FILE_MIN_BYTES ||
           FAIL(error, ERROR_INVALID,
                "the key file %s has %zu bytes, and needs at least %d; make one with: "
                "(umask 077; head -c 32 /dev/urandom > FILE)",
                path, size, KEY_FILE_MIN_BYTES);
}

digest seal_sign(const digest *key, const void *data, size_t size) {
    digest mark;
    crypto_generichash(mark.bytes, sizeof mark.bytes, data, size, key->bytes, sizeof key->bytes);
    return mark;
}

static digest key_between(const digest *key, const digest *salt, int from, int to) {
    struct {
        char purpose[8];
        digest salt;
        int32_t from, to;
    } context = {"link", *salt, from, to};
    return seal_sign(key, &context, sizeof context);
}

run_seal *seal_create(const digest *key, const digest *salt, int rank, int rank_count) {
    run_seal *seal = calloc(1, sizeof *seal + (size_t)rank_count * sizeof *seal->peers);
    if (!seal) return NULL;
    seal->rank_count = rank_count;
    for (int peer = 0; peer < rank_count; peer++) {
        seal->peers[peer].to.key = key_between(key, salt, rank, peer);
        seal->peers[peer].from.key = key_between(key, salt, peer, rank);
    }
    return seal;
}

void seal_destroy(run_seal *seal) {
    if (seal) sodium_memzero(seal->peers, (size_t)seal->rank_count * sizeof *seal->peers);
    free(seal);
}

void seal_close(run_seal *seal, int to, uint8_t *data, size_t size) {
    direction *way = &seal->peers[to].to;
    crypto_aead_chacha20poly1305_ietf_encrypt(data, NULL, data, size - SEAL_TAG_BYTES, NULL, 0, NULL,
                                              way->nonce, way->key.bytes);
    sodium_increment(way->nonce, sizeof way->nonce);
}

bool seal_open(run_seal *seal, int from, uint8_t *data, size_t size) {
    direction *way = &seal->peers[from].from;
    if (crypto_aead_chacha20poly1305_ietf_decrypt(data, NULL, NULL, data, size, NULL, 0, way->nonce,
                                                  way->key.bytes) != 0)
        return false;
    sodium_increment(way->nonce, sizeof way->nonce);
    return true;
}
