#include "frontend/messages/keyring.h"

#include <openssl/rand.h>
#include <string.h>

#include "common/base/check.h"

/* Random 96-bit nonces would limit a key to 2^32 messages. A random 128-bit salt for each run of
 * counted nonces lifts that limit, and keeps what one AES key seals within 16 TiB. */
enum {
    NONCES_PER_SALT = 1 << 24
};

static struct hmac derive(const struct hmac *root, const char *purpose)
{
    uint8_t key[SHA256_BYTES];
    hmac_compute(root, purpose, strlen(purpose), key);
    return hmac_of_key(key, sizeof key);
}

static struct derived_key derive_key(const struct cluster_key *source)
{
    size_t size = 0;
    g_autofree uint8_t *secret = g_base64_decode(source->secret, &size);
    const struct hmac root = hmac_of_key(secret, size);
    return (struct derived_key){.id = source->id,
                                .receipts = derive(&root, "tercet receipt handles"),
                                .content = derive(&root, "tercet message content")};
}

static void forget_keys(struct keyring *keyring)
{
    for (size_t i = 0; i < CIPHER_SLOTS; i++)
        g_clear_pointer(&keyring->opening[i].aes, EVP_CIPHER_CTX_free);
    g_clear_pointer(&keyring->sealing.aes, EVP_CIPHER_CTX_free);
    keyring->next_nonce = 0;
    if (keyring->keys != NULL)
        OPENSSL_cleanse(keyring->keys, keyring->key_count * sizeof *keyring->keys);
    g_free(keyring->keys);
}

void keyring_set_keys(struct keyring *keyring, const struct config *config)
{
    ASSERT(config->keys_count > 0);
    forget_keys(keyring);
    keyring->key_count = config->keys_count;
    keyring->keys = g_new(struct derived_key, keyring->key_count);
    for (size_t i = 0; i < keyring->key_count; i++)
        keyring->keys[i] = derive_key(&config->keys[i]);
}

struct keyring *keyring_new(const struct config *config)
{
    struct keyring *keyring = g_new0(struct keyring, 1);
    keyring_set_keys(keyring, config);
    keyring->md5 = digest_new("MD5");
    keyring->sha256 = digest_new("SHA256");
    return keyring;
}

void keyring_free(struct keyring *keyring)
{
    forget_keys(keyring);
    EVP_MD_CTX_free(keyring->md5);
    EVP_MD_CTX_free(keyring->sha256);
    g_free(keyring);
}

const struct derived_key *keyring_find(const struct keyring *keyring, uint32_t key_id)
{
    for (size_t i = 0; i < keyring->key_count; i++) {
        if (keyring->keys[i].id == key_id)
            return &keyring->keys[i];
    }
    return NULL;
}

static void set_salt(struct salted_cipher *cipher, const struct derived_key *key,
                     const uint8_t salt[SALT_BYTES])
{
    if (cipher->aes == NULL)
        cipher->aes = EVP_CIPHER_CTX_new();
    cipher->key_id = key->id;
    memcpy(cipher->salt, salt, SALT_BYTES);
    uint8_t aes_key[SHA256_BYTES];
    hmac_compute(&key->content, salt, SALT_BYTES, aes_key);
    ASSERT(EVP_EncryptInit_ex2(cipher->aes, EVP_aes_256_gcm(), aes_key, NULL, NULL));
}

const struct salted_cipher *keyring_next_sealing(struct keyring *keyring, uint32_t *nonce)
{
    if (keyring->next_nonce == 0) {
        uint8_t salt[SALT_BYTES];
        ASSERT(RAND_bytes(salt, sizeof salt) == 1);
        set_salt(&keyring->sealing, &keyring->keys[0], salt);
    }
    *nonce = keyring->next_nonce;
    keyring->next_nonce = (keyring->next_nonce + 1) % NONCES_PER_SALT;
    return &keyring->sealing;
}

EVP_CIPHER_CTX *keyring_opening(struct keyring *keyring, const struct derived_key *key,
                                const uint8_t salt[SALT_BYTES])
{
    struct salted_cipher *cipher = &keyring->opening[salt[0]];
    if (cipher->aes == NULL || cipher->key_id != key->id || memcmp(cipher->salt, salt, SALT_BYTES) != 0)
        set_salt(cipher, key, salt);
    return cipher->aes;
}
