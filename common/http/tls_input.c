#include "common/http/tls_input.h"

#include <errno.h>
#include <string.h>

#include "common/base/check.h"

enum {
    UNUSED_BYTES_MAX = 128 * 1024,
    COPIES = 3, /* That GnuTLS may make of a handshake message. */
};

struct tls_input {
    struct client *client;
    size_t hello_bytes;  /* These it keeps to the end. */
    size_t unused_bytes; /* Given to it since tls_input_used(). */
    char *part;          /* The start of what it asked for last, or NULL. */
    size_t part_bytes;
    size_t asked_bytes;
};

static bool hold(struct tls_input *input, size_t more)
{
    return input->unused_bytes <= UNUSED_BYTES_MAX &&
           client_hold(input->client, HOLDING_TLS,
                       COPIES * (input->hello_bytes + input->unused_bytes) + more);
}

static ssize_t fail(int cause)
{
    errno = cause;
    return -1;
}

/* GnuTLS asks for a record's header and then for the rest. It gets each whole, or asks again. */
static ssize_t pull(gnutls_transport_ptr_t context, void *out, size_t size)
{
    struct tls_input *input = context;
    ASSERT(input->part_bytes == 0 || size == input->asked_bytes);
    input->asked_bytes = size;
    char *buffer = input->part != NULL ? input->part : out;
    const ssize_t count =
        recv(input->client->socket, buffer + input->part_bytes, size - input->part_bytes, 0);
    if (count <= 0)
        return count;
    input->part_bytes += (size_t)count;
    if (input->part_bytes < size) {
        if (!hold(input, size))
            return fail(ENOBUFS);
        if (input->part == NULL)
            input->part = memcpy(g_malloc(size), out, input->part_bytes);
        return fail(EAGAIN);
    }
    if (input->part != NULL)
        memcpy(out, input->part, size);
    g_clear_pointer(&input->part, g_free);
    input->part_bytes = 0;
    input->unused_bytes += size;
    return hold(input, 0) ? (ssize_t)size : fail(ENOBUFS);
}

static int note_hello(gnutls_session_t session, G_GNUC_UNUSED unsigned type, G_GNUC_UNUSED unsigned when,
                      G_GNUC_UNUSED unsigned incoming, const gnutls_datum_t *hello)
{
    struct tls_input *input = gnutls_transport_get_ptr(session);
    input->hello_bytes += hello->size;
    input->unused_bytes -= MIN(input->unused_bytes, hello->size);
    return 0;
}

struct tls_input *tls_input_new(gnutls_session_t session, struct client *client)
{
    struct tls_input *input = g_new(struct tls_input, 1);
    *input = (struct tls_input){.client = client};
    gnutls_transport_set_ptr2(session, input, GINT_TO_POINTER(client->socket));
    gnutls_transport_set_pull_function(session, pull);
    gnutls_handshake_set_hook_function(session, GNUTLS_HANDSHAKE_CLIENT_HELLO, GNUTLS_HOOK_PRE, note_hello);
    return input;
}

void tls_input_free(struct tls_input *input)
{
    g_free(input->part);
    g_free(input);
}

void tls_input_used(struct tls_input *input)
{
    input->unused_bytes = 0;
    hold(input, 0);
}
