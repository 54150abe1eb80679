#include "common/runtime/stream.h"

#include <glib.h>
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>

#include "common/base/check.h"

union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static bool same_address(const union socket_address *left, const nng_sockaddr *right)
{
    if (right->s_family == NNG_AF_INET)
        return left->any.sa_family == AF_INET && left->v4.sin_port == right->s_in.sa_port &&
               left->v4.sin_addr.s_addr == right->s_in.sa_addr;
    return left->any.sa_family == AF_INET6 && left->v6.sin6_port == right->s_in6.sa_port &&
           memcmp(&left->v6.sin6_addr, right->s_in6.sa_addr, sizeof right->s_in6.sa_addr) == 0;
}

static bool connects(int socket, const nng_sockaddr *local, const nng_sockaddr *remote)
{
    union socket_address near = {0};
    union socket_address far = {0};
    return getpeername(socket, &far.any, &(socklen_t){sizeof far}) == 0 && same_address(&far, remote) &&
           getsockname(socket, &near.any, &(socklen_t){sizeof near}) == 0 && same_address(&near, local);
}

/* nng does not give out the descriptor, but the two addresses identify it. The search ends there,
 * or else because the connection has ended and so has no remote address. */
static int find_socket(nng_stream *nng)
{
    nng_sockaddr local;
    nng_sockaddr remote;
    if (nng_stream_get_addr(nng, NNG_OPT_LOCADDR, &local) != 0)
        return -1;
    for (int socket = 0; nng_stream_get_addr(nng, NNG_OPT_REMADDR, &remote) == 0; socket++) {
        /* Dialling a free local port can connect a socket to itself, and keep the port from its owner. */
        if (connects(socket, &local, &remote))
            return connects(socket, &local, &local) ? -1 : socket;
    }
    return -1;
}

bool stream_init(struct stream *stream, nng_stream *nng)
{
    *stream = (struct stream){.nng = nng, .socket = find_socket(nng)};
    if (stream->socket < 0 || nng_stream_set_bool(nng, NNG_OPT_TCP_NODELAY, true) != 0) {
        nng_stream_free(nng);
        return false;
    }
    ASSERT(nng_aio_alloc(&stream->transfer, NULL, NULL) == 0);
    return true;
}

void stream_fini(struct stream *stream)
{
    nng_stream_close(stream->nng);
    nng_aio_free(stream->transfer);
    nng_stream_free(stream->nng);
}

char *stream_peer(const struct stream *stream)
{
    union socket_address far = {0};
    socklen_t size = sizeof far;
    char host[NI_MAXHOST] = "an unknown address";
    if (getpeername(stream->socket, &far.any, &size) == 0)
        getnameinfo(&far.any, size, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    return g_strdup(host);
}

/* nng tries a transfer in the calling thread first. One that is cancelled has moved no bytes. */
static ssize_t move_bytes(struct stream *stream, void (*start)(nng_stream *, nng_aio *), nng_iov bytes)
{
    nng_aio_set_iov(stream->transfer, 1, &bytes);
    start(stream->nng, stream->transfer);
    nng_aio_cancel(stream->transfer);
    nng_aio_wait(stream->transfer);
    const int result = nng_aio_result(stream->transfer);
    if (result == 0)
        return (ssize_t)nng_aio_count(stream->transfer);
    return result == NNG_ECANCELED ? 0 : -1;
}

ssize_t stream_read(struct stream *stream, void *data, size_t size)
{
    return move_bytes(stream, nng_stream_recv, (nng_iov){.iov_buf = data, .iov_len = size});
}

ssize_t stream_write(struct stream *stream, const void *data, size_t size)
{
    return move_bytes(stream, nng_stream_send, (nng_iov){.iov_buf = (void *)data, .iov_len = size});
}

void stream_shut_down(struct stream *stream)
{
    nng_stream_close(stream->nng);
}
