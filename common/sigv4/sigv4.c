#include "common/sigv4/sigv4.h"

#include <glib.h>
#include <string.h>

#include "common/base/check.h"

struct sigv4_key {
    char *scope;
    struct hmac hmac;
    EVP_MD_CTX *sha256;
};

struct sigv4_key *sigv4_key_new(const char *secret, const char *scope)
{
    g_autofree char *first_key = g_strconcat("AWS4", secret, NULL);
    struct hmac hmac = hmac_of_key(first_key, strlen(first_key));
    g_auto(GStrv) parts = g_strsplit(scope, "/", -1);
    for (char **part = parts; *part != NULL; part++) {
        uint8_t narrowed[SHA256_BYTES];
        hmac_compute(&hmac, *part, strlen(*part), narrowed);
        hmac = hmac_of_key(narrowed, sizeof narrowed);
    }
    struct sigv4_key *key = g_new(struct sigv4_key, 1);
    *key = (struct sigv4_key){.scope = g_strdup(scope), .hmac = hmac, .sha256 = digest_new("SHA256")};
    return key;
}

void sigv4_key_free(struct sigv4_key *key)
{
    if (key == NULL)
        return;
    g_free(key->scope);
    EVP_MD_CTX_free(key->sha256);
    g_free(key);
}

void sigv4_sign(struct sigv4_key *key, const char *timestamp, const char *canonical_request,
                char signature[SHA256_HEX_SIZE])
{
    char hash[SHA256_HEX_SIZE];
    digest_add(key->sha256, canonical_request, strlen(canonical_request));
    digest_finish_hex(key->sha256, hash);

    g_autofree char *text = g_strjoin("\n", SIGV4_ALGORITHM, timestamp, key->scope, hash, NULL);
    uint8_t tag[SHA256_BYTES];
    hmac_compute(&key->hmac, text, strlen(text), tag);
    hex_encode(tag, sizeof tag, signature);
}

void sigv4_format_time(time_t time, char timestamp[SIGV4_TIME_LENGTH + 1])
{
    struct tm fields;
    ASSERT(strftime(timestamp, SIGV4_TIME_LENGTH + 1, "%Y%m%dT%H%M%SZ", gmtime_r(&time, &fields)) > 0);
}
