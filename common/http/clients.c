#include "common/http/clients.h"

#include <netdb.h>
#include <string.h>
#include <unistd.h>

#include "common/base/check.h"

unsigned clients_count(const struct clients *clients)
{
    unsigned count = 0;
    for (size_t state = 0; state < CLIENT_CUT; state++)
        count += clients->in_state[state].length;
    return count;
}

static struct client *longest(struct clients *clients, enum client_state state)
{
    return g_queue_peek_head(&clients->in_state[state]);
}

void client_forget(struct client *client)
{
    g_clear_pointer(&client->watch, loop_close_handle);
    g_queue_unlink(&client->clients->in_state[client->state], &client->link);
    strangers_release(&client->clients->strangers, &client->stranger);
    g_free(client);
}

/* One that has entered is closed by its new owner, who sees the connection end. */
void client_cut(struct client *client)
{
    const int socket = client->socket;
    if (client->entered) {
        shutdown(socket, SHUT_RDWR);
        client_set_state(client, CLIENT_CUT);
        strangers_see_off(&client->clients->strangers, &client->stranger);
    } else {
        client_forget(client);
        close(socket);
    }
}

/* Returns how long it is until the next could be overdue. */
static uint64_t cut_overdue_in(struct clients *clients, enum client_state state, uint64_t timeout_ms)
{
    for (struct client *client; (client = longest(clients, state)) != NULL;) {
        const uint64_t waited_ms = clients->env->now_ms - client->since_ms;
        if (waited_ms < timeout_ms)
            return timeout_ms - waited_ms;
        env_count(clients->env, "client_timed_out");
        client_cut(client);
    }
    return timeout_ms;
}

static void cut_overdue(void *context)
{
    struct clients *clients = context;
    const uint64_t silent_ms = cut_overdue_in(clients, CLIENT_SILENT, CLIENT_IDLE_TIMEOUT_S * UINT64_C(1000));
    const uint64_t transfer_ms = cut_overdue_in(clients, CLIENT_TRANSFERRING, clients->timeout_ms);
    timer_start(clients->env, &clients->deadline, MIN(silent_ms, transfer_ms), cut_overdue, clients);
}

void clients_hurry(struct clients *clients, uint64_t timeout_ms)
{
    clients->timeout_ms = MIN(clients->timeout_ms, timeout_ms);
    timer_advance(clients->env, &clients->deadline, clients->timeout_ms, cut_overdue, clients);
}

static void enter(struct stranger *stranger)
{
    struct client *client = (struct client *)stranger;
    client->entered = true;
    client->clients->options.enter(client->clients->options.context, client);
}

static void evict(struct stranger *stranger)
{
    struct client *client = (struct client *)stranger;
    env_count(client->clients->env, "stranger_evicted");
    client_cut(client);
}

void clients_init(struct clients *clients, struct loop *loop, const struct clients_options *options)
{
    *clients = (struct clients){
        .loop = loop,
        .env = loop_env(loop),
        .options = *options,
        .timeout_ms = options->timeout_s * UINT64_C(1000),
        .strangers = {loop_env(loop), options->connection_bytes, enter, evict},
    };
    cut_overdue(clients);
}

void clients_fini(struct clients *clients)
{
    for (enum client_state state = CLIENT_SILENT; state <= CLIENT_IDLE; state++)
        while (longest(clients, state) != NULL)
            client_cut(longest(clients, state));
    strangers_fini(&clients->strangers);
    timer_stop(clients->env, &clients->deadline);
}

void client_set_state(struct client *client, enum client_state state)
{
    struct clients *clients = client->clients;
    if (client->state == CLIENT_CUT)
        return;
    g_queue_unlink(&clients->in_state[client->state], &client->link);
    g_queue_push_tail_link(&clients->in_state[state], &client->link);
    client->state = state;
    client->since_ms = clients->env->now_ms;
}

void client_vouch(struct client *client)
{
    strangers_vouch(&client->clients->strangers, &client->stranger);
}

bool client_is_stranger(const struct client *client)
{
    return client->stranger.state != STRANGER_UNCOUNTED;
}

bool client_hold(struct client *client, enum holding holding, size_t bytes)
{
    if (strangers_hold(&client->clients->strangers, &client->stranger, holding, bytes))
        return true;
    if (client->state != CLIENT_CUT)
        evict(&client->stranger);
    return false;
}

static void start_watch(struct client *client, int events, uv_poll_cb happened)
{
    client->watch = g_new(uv_poll_t, 1);
    ASSERT(uv_poll_init(loop_uv(client->clients->loop), client->watch, client->socket) == 0);
    client->watch->data = client;
    uv_poll_start(client->watch, events, happened);
}

static struct client *end_watch(uv_poll_t *watch)
{
    struct client *client = watch->data;
    g_clear_pointer(&client->watch, loop_close_handle);
    loop_set_clocks(client->clients->loop);
    return client;
}

static void spoke(uv_poll_t *watch, G_GNUC_UNUSED int status, G_GNUC_UNUSED int events)
{
    struct client *client = end_watch(watch);
    client_set_state(client, CLIENT_IDLE);
    strangers_knock(&client->clients->strangers, &client->stranger);
}

/* There is a silent one: the newcomer. */
static void make_room(struct clients *clients)
{
    struct client *chosen = longest(clients, CLIENT_SILENT);
    for (enum client_state state = CLIENT_IDLE; state <= CLIENT_TRANSFERRING; state++) {
        struct client *other = longest(clients, state);
        if (other != NULL && other->since_ms < chosen->since_ms)
            chosen = other;
    }
    env_count(clients->env, "client_evicted");
    client_cut(chosen);
}

static void read_ip(struct client *client, const struct sockaddr_storage *peer)
{
    static const char mapped[] = "::ffff:"; /* An IPv4 client of an IPv6 listener. */
    char ip[NI_MAXHOST] = "";
    getnameinfo((const struct sockaddr *)peer, sizeof *peer, ip, sizeof ip, NULL, 0, NI_NUMERICHOST);
    g_strlcpy(client->ip, g_str_has_prefix(ip, mapped) ? ip + strlen(mapped) : ip, sizeof client->ip);
}

void clients_add(struct clients *clients, int socket, const struct sockaddr_storage *peer)
{
    struct client *client = g_new(struct client, 1);
    *client = (struct client){
        .clients = clients,
        .link = {.data = client},
        .state = CLIENT_SILENT,
        .since_ms = clients->env->now_ms,
        .socket = socket,
    };
    read_ip(client, peer);
    g_queue_push_tail_link(&clients->in_state[CLIENT_SILENT], &client->link);
    start_watch(client, UV_READABLE, spoke);
    if (clients_count(clients) > clients->options.limit)
        make_room(clients);
}

static void disconnected(uv_poll_t *watch, G_GNUC_UNUSED int status, G_GNUC_UNUSED int events)
{
    const struct client *client = end_watch(watch);
    if (client->hung_up != NULL)
        client->hung_up(client->hung_up_context);
}

void client_watch(struct client *client, loop_hook *hung_up, void *context)
{
    client->hung_up = hung_up;
    client->hung_up_context = context;
    if (client->watch == NULL)
        start_watch(client, UV_DISCONNECT, disconnected);
}

void client_unwatch(struct client *client)
{
    client->hung_up = NULL;
}
