/* listener.h: a listening TCP socket on the loop. */
#pragma once

#include "common/runtime/loop.h"

struct listener;

struct listener_user {
    /* While this is false, connections stay in the kernel's queue. */
    bool (*has_room)(void *context);
    /* Takes the socket, which does not block. */
    void (*accepted)(void *context, int socket, const struct sockaddr_storage *peer);
    void *context;
};

/* Listens, or fails with one line that names the cause. */
struct listener *listener_new(struct loop *loop, const char *address, const struct listener_user *user,
                              GError **error);
void listener_free(struct listener *listener);
bool listener_on_loopback(const struct listener *listener);
