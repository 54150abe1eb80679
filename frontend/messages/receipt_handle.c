#include "frontend/messages/receipt_handle.h"

#include <openssl/crypto.h>
#include <string.h>

#include "common/base/record.h"
#include "frontend/api/errors.h"
#include "frontend/api/text.h"
#include "proto/content.pb-c.h"

enum {
    TAG_BYTES = 16,
    HANDLE_LENGTH_MAX = 1024,
};

/* In base64 it reads AQEB, as the handles of SQS do. */
static const uint8_t format_stamp[] = {1, 1, 1};

char *receipt_handle_make(const struct keyring *keyring, struct arena *arena, uint64_t queue_id,
                          const Pb__Receipt *receipt, uint32_t variant)
{
    const struct derived_key *key = &keyring->keys[0];
    Pb__ReceiptHandle handle = PB__RECEIPT_HANDLE__INIT;
    handle.key_id = key->id;
    handle.queue_id = queue_id;
    handle.variant = variant;
    handle.receipt = (Pb__Receipt *)receipt;

    const size_t size = sizeof format_stamp + pb__receipt_handle__get_packed_size(&handle);
    uint8_t *bytes = arena_alloc(arena, size + SHA256_BYTES);
    memcpy(bytes, format_stamp, sizeof format_stamp);
    pb__receipt_handle__pack(&handle, bytes + sizeof format_stamp);
    hmac_compute(&key->receipts, bytes, size, bytes + size);
    return base64_encode(arena, bytes, size + TAG_BYTES);
}

static const Pb__ReceiptHandle *verify(const struct keyring *keyring, struct arena *arena, const char *text)
{
    if (strlen(text) > HANDLE_LENGTH_MAX || !is_base64(text))
        return NULL;
    const ProtobufCBinaryData bytes = base64_decode(arena, text);
    if (bytes.len < sizeof format_stamp + TAG_BYTES ||
        memcmp(bytes.data, format_stamp, sizeof format_stamp) != 0)
        return NULL;

    const size_t size = bytes.len - TAG_BYTES;
    const Pb__ReceiptHandle *handle = record_unpack(
        arena, &pb__receipt_handle__descriptor, bytes.data + sizeof format_stamp, size - sizeof format_stamp);
    const struct derived_key *key = handle == NULL ? NULL : keyring_find(keyring, handle->key_id);
    if (key == NULL || handle->receipt == NULL)
        return NULL;
    uint8_t tag[SHA256_BYTES];
    hmac_compute(&key->receipts, bytes.data, size, tag);
    return CRYPTO_memcmp(tag, bytes.data + size, TAG_BYTES) == 0 ? handle : NULL;
}

Pb__Receipt *receipt_handle_parse(const struct keyring *keyring, struct arena *arena, uint64_t queue_id,
                                  const char *text, GError **error)
{
    const Pb__ReceiptHandle *handle = verify(keyring, arena, text);
    if (handle != NULL && handle->queue_id == queue_id)
        return handle->receipt;

    if (handle != NULL)
        api_refuse(error, API_RECEIPT_HANDLE_IS_INVALID,
                   "The receipt handle \"%s\" is not valid for this queue.", text);
    else if (strchr(text, '-') != NULL || strlen(text) > HANDLE_LENGTH_MAX)
        api_refuse(error, API_RECEIPT_HANDLE_IS_INVALID, "The input receipt handle is invalid.");
    else
        api_refuse(error, API_RECEIPT_HANDLE_IS_INVALID,
                   "The input receipt handle \"%s\" is not a valid receipt handle.", text);
    return NULL;
}
