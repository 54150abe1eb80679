/* heads.h: keeps a request's head within libmicrohttpd's buffer for its connection.
 *
 * The buffer also holds a record of each header, cookie and parameter, and then the head of the reply.
 * Version 0.9.75 refuses most heads that do not fit, but others it leaves with no answer. */
#pragma once

#include <microhttpd.h>
#include <stdbool.h>

enum {
    /* It is zeroed for each request, so a larger one would cost time. */
    HEAD_BUFFER_BYTES = 32 * 1024
};

/* For the URI callback, once it has copied the target. libmicrohttpd then makes no records of parameters. */
void head_hide_query(const char *target);

/* Replies past libmicrohttpd, which may have no room to word a reply. The connection must then be closed.
 * Returns false. */
bool head_refuse(struct MHD_Connection *connection, unsigned status, const char *cause);

/* For the handler's first call. If false, the client has been told why, and the handler must return MHD_NO.
 */
bool head_check(struct MHD_Connection *connection);
