#include "common/http/hangups.h"

#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/check.h"

enum {
    SWEEP_MS = 500,
    SWEEP_SOCKETS = 1024,
};

/* The shutdown makes a new edge. It drops no bytes that have come, and a reply can still be sent. */
static void sweep(void *context)
{
    struct hangups *hangups = context;
    struct epoll_event closed[SWEEP_SOCKETS];
    const int count = epoll_wait(hangups->epoll, closed, SWEEP_SOCKETS, 0);
    for (int i = 0; i < count; i++)
        shutdown(closed[i].data.fd, SHUT_RD);
    timer_start(hangups->env, &hangups->sweep, SWEEP_MS, sweep, hangups);
}

void hangups_init(struct hangups *hangups, struct env *env)
{
    *hangups = (struct hangups){.env = env, .epoll = epoll_create1(EPOLL_CLOEXEC)};
    ASSERT(hangups->epoll >= 0);
    sweep(hangups);
}

void hangups_fini(struct hangups *hangups)
{
    timer_stop(hangups->env, &hangups->sweep);
    close(hangups->epoll);
}

/* If this fails, the timeout still ends the connection. */
void hangups_add(struct hangups *hangups, int socket)
{
    epoll_ctl(hangups->epoll, EPOLL_CTL_ADD, socket, &(struct epoll_event){EPOLLRDHUP, {.fd = socket}});
}
