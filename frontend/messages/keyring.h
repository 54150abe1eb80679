/* keyring.h: the keys that a front end derives from the cluster's, and its hash contexts.
 *
 * Threads: the loop thread only. */
#pragma once

#include "common/base/digest.h"
#include "common/config/config.h"

enum {
    SALT_BYTES = 16,
    CIPHER_SLOTS = 256,
};

struct derived_key {
    uint32_t id;
    struct hmac receipts; /* Signs receipt handles. */
    struct hmac content;  /* Turns a salt into an AES key. */
};

struct salted_cipher {
    uint32_t key_id;
    uint8_t salt[SALT_BYTES];
    EVP_CIPHER_CTX *aes; /* NULL until first used. */
};

struct keyring {
    struct derived_key *keys; /* The first one seals and signs. */
    size_t key_count;
    EVP_MD_CTX *md5;
    EVP_MD_CTX *sha256;

    struct salted_cipher sealing;
    uint32_t next_nonce;
    struct salted_cipher opening[CIPHER_SLOTS]; /* A cache, by a salt's first byte. */
};

/* The config has at least one key. */
struct keyring *keyring_new(const struct config *config);
/* Changes to the config's keys. */
void keyring_set_keys(struct keyring *keyring, const struct config *config);
void keyring_free(struct keyring *keyring);

/* NULL if the config has no such key. */
const struct derived_key *keyring_find(const struct keyring *keyring, uint32_t key_id);

/* A cipher and a nonce that have never been used together, by this process or any other. */
const struct salted_cipher *keyring_next_sealing(struct keyring *keyring, uint32_t *nonce);
EVP_CIPHER_CTX *keyring_opening(struct keyring *keyring, const struct derived_key *key,
                                const uint8_t salt[SALT_BYTES]);
