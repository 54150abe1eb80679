#include "common/http/listener.h"

#include <errno.h>
#include <unistd.h>

#include "common/base/check.h"
#include "common/base/error.h"
#include "common/runtime/address.h"

enum {
    ACCEPTS_PER_TURN = 64,
    PAUSE_MS = 1,
};

struct listener {
    uv_poll_t poll; /* First, so that closing it frees the listener. */
    struct loop *loop;
    struct listener_user user;
    int socket;
    bool on_loopback;
    struct timer pause;
};

static void watch(void *context);

/* False if there is no room, here or in the system. */
static bool accept_some(struct listener *listener)
{
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        if (!listener->user.has_room(listener->user.context))
            return false;
        struct sockaddr_storage peer;
        const int client = accept4(listener->socket, (struct sockaddr *)&peer, &(socklen_t){sizeof peer},
                                   SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (client < 0)
            return errno == EAGAIN;
        listener->user.accepted(listener->user.context, client, &peer);
    }
    return true;
}

static void readable(uv_poll_t *poll, G_GNUC_UNUSED int status, G_GNUC_UNUSED int events)
{
    struct listener *listener = (struct listener *)poll;
    loop_set_clocks(listener->loop);
    if (accept_some(listener))
        return;
    uv_poll_stop(poll);
    timer_start(loop_env(listener->loop), &listener->pause, PAUSE_MS, watch, listener);
}

static void watch(void *context)
{
    uv_poll_start(context, UV_READABLE, readable);
}

static int listen_on(const struct sockaddr_storage *resolved, const char *address, GError **error)
{
    const int listening = socket(resolved->ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listening >= 0 && setsockopt(listening, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listening, (const struct sockaddr *)resolved, sizeof *resolved) == 0 &&
        listen(listening, SOMAXCONN) == 0)
        return listening;
    error_set(error, "cannot listen on %s: %s", address, g_strerror(errno));
    if (listening >= 0)
        close(listening);
    return -1;
}

struct listener *listener_new(struct loop *loop, const char *address, const struct listener_user *user,
                              GError **error)
{
    struct sockaddr_storage resolved;
    const int listening =
        address_resolve(address, &resolved, error) ? listen_on(&resolved, address, error) : -1;
    if (listening < 0)
        return NULL;
    struct listener *listener = g_new(struct listener, 1);
    *listener = (struct listener){
        .loop = loop, .user = *user, .socket = listening, .on_loopback = address_is_loopback(&resolved)};
    ASSERT(uv_poll_init(loop_uv(loop), &listener->poll, listening) == 0);
    watch(listener);
    return listener;
}

void listener_free(struct listener *listener)
{
    const int listening = listener->socket;
    timer_stop(loop_env(listener->loop), &listener->pause);
    loop_close_handle(&listener->poll);
    close(listening);
}

bool listener_on_loopback(const struct listener *listener)
{
    return listener->on_loopback;
}
