/* hangups.h: makes libmicrohttpd notice a client's close that came together with its last bytes.
 *
 * It waits for edges, and takes a short read to mean that nothing is left. Without this, such a
 * connection would stay until it timed out. */
#pragma once

#include "common/logic/env.h"

struct hangups {
    struct env *env;
    int epoll;
    struct timer sweep;
};

void hangups_init(struct hangups *hangups, struct env *env);
void hangups_fini(struct hangups *hangups);
/* Watches the socket until it is closed. */
void hangups_add(struct hangups *hangups, int socket);
