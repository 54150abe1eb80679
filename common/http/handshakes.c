#include "common/http/handshakes.h"

#include <gnutls/gnutls.h>

#include "common/base/check.h"

struct handshakes {
    struct loop *loop;
    GHashTable *running;   /* A set of connections. */
    GHashTable *suspended; /* Connection -> struct wait */
    loop_hook *resumed;
    void *context;
};

struct wait {
    uv_poll_t poll; /* First, so that closing it frees the wait. */
    struct handshakes *handshakes;
    struct MHD_Connection *connection;
};

static void end_wait(void *context)
{
    struct wait *wait = context;
    MHD_resume_connection(wait->connection);
    loop_close_handle(&wait->poll);
}

struct handshakes *handshakes_new(struct loop *loop, loop_hook *resumed, void *context)
{
    struct handshakes *handshakes = g_new(struct handshakes, 1);
    *handshakes = (struct handshakes){.loop = loop,
                                      .running = g_hash_table_new(NULL, NULL),
                                      .suspended = g_hash_table_new_full(NULL, NULL, NULL, end_wait),
                                      .resumed = resumed,
                                      .context = context};
    return handshakes;
}

void handshakes_free(struct handshakes *handshakes)
{
    g_hash_table_destroy(handshakes->suspended);
    g_hash_table_destroy(handshakes->running);
    g_free(handshakes);
}

void handshakes_notify(struct handshakes *handshakes, struct MHD_Connection *connection,
                       enum MHD_ConnectionNotificationCode event)
{
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        g_hash_table_add(handshakes->running, connection);
    else
        g_hash_table_remove(handshakes->running, connection);
}

static void socket_ready(uv_poll_t *poll, G_GNUC_UNUSED int status, G_GNUC_UNUSED int events)
{
    const struct wait wait = *(struct wait *)poll;
    g_hash_table_remove(wait.handshakes->suspended, wait.connection);
    g_hash_table_add(wait.handshakes->running, wait.connection);
    wait.handshakes->resumed(wait.handshakes->context);
}

/* A session has no description until then. */
static bool is_established(gnutls_session_t session)
{
    char *description = gnutls_session_get_desc(session);
    const bool established = description != NULL;
    (gnutls_free)(description);
    return established;
}

static gboolean suspend_unless_finished(void *connection, G_GNUC_UNUSED void *value, void *context)
{
    struct handshakes *handshakes = context;
    gnutls_session_t session =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
    if (is_established(session))
        return true;
    struct wait *wait = g_new(struct wait, 1);
    *wait = (struct wait){.handshakes = handshakes, .connection = connection};
    const int client = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    ASSERT(uv_poll_init(loop_uv(handshakes->loop), &wait->poll, client) == 0);
    uv_poll_start(&wait->poll, gnutls_record_get_direction(session) == 0 ? UV_READABLE : UV_WRITABLE,
                  socket_ready);
    g_hash_table_insert(handshakes->suspended, connection, wait);
    MHD_suspend_connection(connection);
    return true;
}

void handshakes_suspend(struct handshakes *handshakes)
{
    g_hash_table_foreach_remove(handshakes->running, suspend_unless_finished, handshakes);
}
