#include "common/http/heads.h"

#include <glib.h>
#include <gnutls/gnutls.h>
#include <string.h>

enum {
    RECORD_BYTES = 64,
    REPLY_HEAD_BYTES = 640,
};

/* The target lies in the connection's buffer, which is parsed after the callback. */
void head_hide_query(const char *target)
{
    char *mark = strchr(target, '?');
    if (mark != NULL)
        mark[1] = '\0';
}

bool head_refuse(struct MHD_Connection *connection, unsigned status, const char *cause)
{
    g_autofree char *reply = g_strdup_printf(
        "HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Type: text/plain\r\nContent-Length: %zu\r\n\r\n%s",
        status, MHD_get_reason_phrase_for(status), strlen(cause), cause);
    const union MHD_ConnectionInfo *tls =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION);
    if (tls != NULL)
        gnutls_record_send(tls->tls_session, reply, strlen(reply));
    else
        send(MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd, reply,
             strlen(reply), MSG_NOSIGNAL);
    return false;
}

static size_t bytes_taken(struct MHD_Connection *connection)
{
    const char *cookies = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_COOKIE);
    const int records = MHD_get_connection_values(connection, MHD_HEADER_KIND | MHD_COOKIE_KIND, NULL, NULL);
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size +
           (size_t)records * RECORD_BYTES + (cookies == NULL ? 0 : strlen(cookies));
}

bool head_check(struct MHD_Connection *connection)
{
    if (bytes_taken(connection) > HEAD_BUFFER_BYTES - REPLY_HEAD_BYTES)
        return head_refuse(connection, MHD_HTTP_REQUEST_HEADER_FIELDS_TOO_LARGE,
                           "The request's line and headers are too big: they must fit in 32 KiB.\n");
    /* With any other, libmicrohttpd would take the body to last until the connection ends. */
    const char *coding =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_TRANSFER_ENCODING);
    return coding == NULL || g_ascii_strcasecmp(coding, "chunked") == 0 ||
           head_refuse(connection, MHD_HTTP_BAD_REQUEST,
                       "The only Transfer-Encoding that is supported is chunked.\n");
}
