#include "common/base/digest.h"

#include <nettle/base16.h>

#include "common/base/check.h"

EVP_MD_CTX *digest_new(const char *algorithm)
{
    EVP_MD_CTX *digest = EVP_MD_CTX_new();
    EVP_MD *type = EVP_MD_fetch(NULL, algorithm, NULL);
    ASSERT(type != NULL && EVP_DigestInit_ex2(digest, type, NULL));
    EVP_MD_free(type);
    return digest;
}

void digest_add(EVP_MD_CTX *digest, const void *data, size_t size)
{
    ASSERT(EVP_DigestUpdate(digest, data, size));
}

static unsigned restart(EVP_MD_CTX *digest, uint8_t *hash)
{
    unsigned size = 0;
    ASSERT(EVP_DigestFinal_ex(digest, hash, &size) && EVP_DigestInit_ex2(digest, NULL, NULL));
    return size;
}

void digest_finish(EVP_MD_CTX *digest, uint8_t *hash)
{
    restart(digest, hash);
}

void digest_finish_hex(EVP_MD_CTX *digest, char *hex)
{
    uint8_t hash[EVP_MAX_MD_SIZE];
    hex_encode(hash, restart(digest, hash), hex);
}

struct hmac hmac_of_key(const void *key, size_t size)
{
    struct hmac hmac;
    hmac_sha256_set_key(&hmac.state, size, key);
    return hmac;
}

void hmac_compute(const struct hmac *hmac, const void *data, size_t size, uint8_t tag[SHA256_BYTES])
{
    struct hmac_sha256_ctx state = hmac->state;
    hmac_sha256_update(&state, size, data);
    hmac_sha256_digest(&state, SHA256_BYTES, tag);
}

void hex_encode(const uint8_t *bytes, size_t size, char *hex)
{
    base16_encode_update(hex, size, bytes);
    hex[2 * size] = '\0';
}
