/* tercet-storage: drives one storage node with the real clock, network and disk. */
#include <stdlib.h>

#include "common/base/error.h"
#include "common/base/log.h"
#include "common/http/http_server.h"
#include "common/runtime/server_options.h"
#include "common/runtime/transport.h"
#include "storage-node/node.h"
#include "storage-node/rocks/rocks_store.h"

enum {
    HTTP_CLIENTS_MAX = 64 /* For probes and scrapes. The store and the links need the other files. */
};

struct server {
    struct config *config;
    struct node_config self;
    char *directory;
    char *listen;
    struct loop *loop;
    struct vault *vault;
    struct rocks_store *store;
    struct transport *transport;
    struct http_server *http;
    struct node *node;
    bool retiring;
    bool damaged;
    GError *error; /* Why the process must end. */
};

static void fail(void *context, const char *reason)
{
    struct server *server = context;
    if (server->error == NULL)
        error_set(&server->error, "%s", reason);
    loop_stop(server->loop);
}

static void store_stopped(void *context, bool damaged, const char *reason)
{
    struct server *server = context;
    if (!damaged)
        _Exit(server_fail("the store in %s failed: %s", server->directory, reason));
    server->damaged = true;
    loop_stop(server->loop);
}

static void retired(void *loop)
{
    loop_stop(loop);
}

static void retire(void *context)
{
    struct server *server = context;
    server->retiring = true;
    host_retire(node_host(server->node), retired, server->loop);
}

static bool ready(void *context)
{
    const struct server *server = context;
    return !server->retiring && host_ready(node_host(server->node));
}

static void write_metrics(void *context, GString *out)
{
    const struct server *server = context;
    node_write_metrics(server->node, out);
    rocks_store_write_metrics(server->store, out);
}

static void write_queue_metrics(void *context, GString *out)
{
    node_write_queue_metrics(((const struct server *)context)->node, out);
}

static bool start(struct server *server)
{
    server->store = rocks_store_open(server->loop, server->directory, store_stopped, server, &server->error);
    if (server->store == NULL)
        return false;
    server->transport = transport_new(server->loop);
    transport_secure(server->transport, vault_secrets(server->vault));
    if (!transport_listen(server->transport, server->listen, &server->error))
        return false;
    const unsigned max_connections = MIN(HTTP_CLIENTS_MAX, http_connection_limit() / 8);
    const struct http_server_options http = {.address = server->self.http_address,
                                             .context = server,
                                             .vault = server->vault,
                                             .max_connections = max_connections,
                                             .client_timeout_s = server->config->client_timeout_s,
                                             .ready = ready,
                                             .write_metrics = write_metrics,
                                             .write_queue_metrics = write_queue_metrics};
    server->http = http_server_new(server->loop, &http, &server->error);
    if (server->http == NULL)
        return false;
    loop_set_clocks(server->loop);
    server->node = node_new(&(struct node_options){.env = loop_env(server->loop),
                                                   .net = transport_net(server->transport),
                                                   .store = rocks_store_interface(server->store),
                                                   .config = server->config,
                                                   .self = &server->self,
                                                   .failed = fail,
                                                   .context = server});
    return true;
}

static void finish(struct server *server)
{
    g_clear_pointer(&server->http, http_server_free);
    g_clear_pointer(&server->node, node_free);
    g_clear_pointer(&server->transport, transport_free);
    if (server->store != NULL)
        rocks_store_close(g_steal_pointer(&server->store), server->error == NULL ? &server->error : NULL);
}

/* After damage the node starts again, on an empty store. */
static int serve(struct server *server)
{
    server->loop = loop_new();
    loop_on_signal(server->loop, retire, server);
    server->vault = vault_new(server->loop, server->config, false, &server->error);
    do {
        server->damaged = false;
        if (server->vault != NULL && start(server))
            loop_run(server->loop);
        finish(server);
    } while (server->damaged && !server->retiring && server->error == NULL);
    vault_free(server->vault);
    loop_free(server->loop);
    return server->error == NULL ? EXIT_SUCCESS : server_fail("%s", server->error->message);
}

static void fill_in(char **option, const char *configured)
{
    if (*option == NULL)
        *option = g_strdup(configured);
}

static int identify_and_serve(struct server *server)
{
    struct node_config *self = &server->self;
    if (self->name == NULL || server->directory == NULL)
        return server_fail("--name and --dir are required; see --help");
    if (server->config->nodes_count == 0)
        return server_fail("the configuration lists no nodes; give the cluster's file with --config");
    for (unsigned i = 0; i < server->config->nodes_count; i++) {
        const struct node_config *listed = &server->config->nodes[i];
        if (g_str_equal(listed->name, self->name)) {
            fill_in(&self->zone, listed->zone);
            fill_in(&self->address, listed->address);
            fill_in(&self->http_address, listed->http_address);
        }
    }
    if (self->zone == NULL || self->address == NULL || self->http_address == NULL)
        return server_fail("node %s is not in the configuration, so it needs --zone, --address and "
                           "--http-address",
                           self->name);
    fill_in(&server->listen, self->address);
    log_set_name(self->name);
    return serve(server);
}

int main(int argc, char **argv)
{
    struct server server = {0};
    struct node_config *self = &server.self;
    const GOptionEntry entries[] = {
        {"name", 0, 0, G_OPTION_ARG_STRING, &self->name, "This node's name", "NAME"},
        {"dir", 0, 0, G_OPTION_ARG_FILENAME, &server.directory, "Where it keeps its data", "DIR"},
        {"zone", 0, 0, G_OPTION_ARG_STRING, &self->zone, "Its zone, if it is not in the file", "ZONE"},
        {"address", 0, 0, G_OPTION_ARG_STRING, &self->address, "Its address for other processes",
         "HOST:PORT"},
        {"listen", 0, 0, G_OPTION_ARG_STRING, &server.listen, "Where to listen, if not on that address",
         "HOST:PORT"},
        {"http-address", 0, 0, G_OPTION_ARG_STRING, &self->http_address, "Its address for health and metrics",
         "HOST:PORT"},
        G_OPTION_ENTRY_NULL,
    };
    server.config = server_options_load(argc, argv, "Runs one storage node of a Tercet cluster.", entries);
    const int status = identify_and_serve(&server);
    g_clear_error(&server.error);
    g_free(server.directory);
    g_free(server.listen);
    g_free(self->name);
    g_free(self->zone);
    g_free(self->address);
    g_free(self->http_address);
    config_free(server.config);
    return status;
}
