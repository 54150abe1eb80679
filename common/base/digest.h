/* digest.h: hashes and HMACs on contexts that are made once, since OpenSSL is slow to set one up.
 *
 * Threads: a context belongs to one thread at a time. */
#pragma once

#include <nettle/hmac.h>
#include <openssl/evp.h>
#include <stdint.h>

enum {
    MD5_BYTES = 16,
    SHA256_BYTES = 32,
    MD5_HEX_SIZE = 2 * MD5_BYTES + 1,
    SHA256_HEX_SIZE = 2 * SHA256_BYTES + 1,
};

/* `algorithm` is "MD5" or "SHA256". Free the result with EVP_MD_CTX_free(). */
EVP_MD_CTX *digest_new(const char *algorithm);
void digest_add(EVP_MD_CTX *digest, const void *data, size_t size);
/* Each ends the hash of what was added, and starts the next. */
void digest_finish(EVP_MD_CTX *digest, uint8_t *hash);
void digest_finish_hex(EVP_MD_CTX *digest, char *hex);

/* HMAC-SHA256 under one key. It is Nettle's, since OpenSSL 3.0 allocates twice for each tag. */
struct hmac {
    struct hmac_sha256_ctx state;
};

struct hmac hmac_of_key(const void *key, size_t size);
void hmac_compute(const struct hmac *hmac, const void *data, size_t size, uint8_t tag[SHA256_BYTES]);

/* Writes 2 * size lower-case digits and a NUL. */
void hex_encode(const uint8_t *bytes, size_t size, char *hex);
