#include "frontend/server/server.h"

#include <string.h>

#include "common/base/error.h"
#include "common/base/metrics.h"
#include "common/runtime/address.h"
#include "frontend/messages/keyring.h"
#include "frontend/queues/declared.h"
#include "frontend/server/exchange.h"

#define WELL_KNOWN_SECRET "test"

enum {
    STOP_GRACE_MS = 2000, /* While stopping, for a client to finish sending or reading. */
};

struct server {
    struct exchanges exchanges; /* First, so that one context serves its callbacks and the server's. */
    struct loop *loop;
    struct vault *vault;
    const char *address;
    struct declared *declared;
    char *own_url;
    bool has_been_ready;
};

static bool check_exposure(const struct config *config, const char *address, GError **error)
{
    struct sockaddr_storage resolved;
    if (!address_resolve(address, &resolved, error))
        return false;
    if (address_is_loopback(&resolved) || config->insecure_any_credentials)
        return true;
    for (size_t i = 0; i < config->credentials_count; i++) {
        if (strcmp(config->credentials[i].secret, WELL_KNOWN_SECRET) == 0)
            return FAIL(
                error,
                "will not listen on %s, beyond loopback, while the key \"%s\" has the well-known secret; "
                "give it another, or set insecure_any_credentials for a test container",
                address, config->credentials[i].key);
    }
    return true;
}

/* A node beyond loopback would refuse every link. */
static bool check_nodes(const struct config *config, GError **error)
{
    for (size_t i = 0; config->files.node_certificate == NULL && i < config->nodes_count; i++) {
        struct sockaddr_storage resolved;
        if (address_resolve(config->nodes[i].address, &resolved, NULL) && !address_is_loopback(&resolved))
            return FAIL(error,
                        "%s is beyond loopback, where node traffic needs mutual TLS; set node_certificate "
                        "and node_ca, which tercet init makes",
                        config->nodes[i].address);
    }
    return config->nodes_count > 0 ||
           FAIL(error, "the setting \"nodes\" is empty; a front end needs storage nodes");
}

static bool check_keys(const struct config *config, const char *address, GError **error)
{
    if (config->keys_count == 0)
        return FAIL(error,
                    "the setting \"keys\" is empty; a front end needs a key for messages and receipts");
    if (config->credentials_count == 0 && !config->insecure_any_credentials)
        return FAIL(error, "the setting \"credentials\" is empty, so every request would be refused");
    return check_exposure(config, address, error);
}

bool server_check(const struct config *config, const char *address, GError **error)
{
    return check_nodes(config, error) && check_keys(config, address, error) && declared_check(config, error);
}

static bool check_reload(void *context, const struct config *proposed, GError **error)
{
    const struct server *server = context;
    struct config effective = *proposed;
    effective.insecure_any_credentials = server->exchanges.call_template.config->insecure_any_credentials;
    return check_keys(&effective, server->address, error);
}

static void reloaded(void *context)
{
    struct exchanges *exchanges = context;
    verifier_free(exchanges->verifier);
    exchanges->verifier = verifier_new(exchanges->call_template.config);
    keyring_set_keys(exchanges->call_template.keyring, exchanges->call_template.config);
}

static uint32_t shards_without_leader(const struct call *template)
{
    const struct shard_client *client = router_shard_client(template->router);
    const uint32_t shards = shard_client_shards(client);
    uint32_t count = shards == 0 ? template->config->shards : 0;
    for (uint32_t shard = 0; shard < shards; shard++)
        count += shard_client_copies(client, shard) == 0;
    return count;
}

/* It turns ready when it can serve every queue, and stays so while it can serve any. Otherwise one shard with
 * no leader would take all front ends out of a load balancer. */
static bool is_ready(void *context)
{
    struct server *server = context;
    const struct call *template = &server->exchanges.call_template;
    server->has_been_ready |= router_ready(template->router) && declared_ready(server->declared);
    return server->exchanges.drained == NULL && server->has_been_ready &&
           shards_without_leader(template) < shard_client_shards(router_shard_client(template->router));
}

static void write_metrics(void *context, GString *out)
{
    const struct server *server = context;
    const struct keyring *keyring = server->exchanges.call_template.keyring;
    const struct clients *clients = http_server_clients(server->exchanges.http);
    stats_write(server->exchanges.stats, out);
    metrics_single(out, "tercet_cluster_keys", "gauge", "Cluster keys that this front end has.",
                   (double)keyring->key_count);
    metrics_single(out, "tercet_sealing_key_id", "gauge", "The cluster key that seals new messages.",
                   keyring->keys[0].id);
    faults_write_metrics(router_faults(server->exchanges.call_template.router), out);
    metrics_single(out, "tercet_shards_without_leader", "gauge",
                   "Shards with no leader in this front end's reach.",
                   shards_without_leader(&server->exchanges.call_template));
    metrics_single(out, "tercet_client_connections", "gauge", "Open HTTP connections.",
                   clients_count(clients));
    metrics_single(out, "tercet_unsigned_bytes", "gauge",
                   "Memory held by connections that have not yet signed.",
                   (double)strangers_bytes(&clients->strangers));
    metrics_single(out, "tercet_requests_in_progress", "gauge",
                   "Calls that wait on storage or for a message.", clients->in_state[CLIENT_SERVED].length);
    metrics_single(out, "tercet_upload_bytes", "gauge",
                   "Memory held by request bodies that are still arriving.",
                   (double)server->exchanges.uploads.used);
}

static void write_queue_metrics(void *context, GString *out)
{
    const struct server *server = context;
    stats_write_queues(server->exchanges.stats, out, loop_env(server->loop)->now_ms);
}

static struct http_server *start_http(struct server *server, const struct config *config, GError **error)
{
    const struct http_server_options options = {.address = server->address,
                                                .context = server,
                                                .vault = server->vault,
                                                .max_connections = config->max_connections,
                                                .client_timeout_s = config->client_timeout_s,
                                                .ready = is_ready,
                                                .write_metrics = write_metrics,
                                                .write_queue_metrics = write_queue_metrics,
                                                .begin = exchange_begin,
                                                .handle = exchange_step,
                                                .completed = exchange_end};
    return http_server_new(server->loop, &options, error);
}

struct server *server_new(struct loop *loop, struct vault *vault, const struct config *config,
                          struct router *router, const char *address, GError **error)
{
    struct server *server = g_new0(struct server, 1);
    server->loop = loop;
    server->vault = vault;
    server->address = address;
    struct http_server *http = start_http(server, config, error);
    if (http == NULL) {
        g_free(server);
        return NULL;
    }
    struct env *env = loop_env(loop);
    server->own_url = g_strconcat(config_scheme(config), "://", address, NULL);
    server->exchanges = (struct exchanges){
        .call_template = {.env = env,
                          .config = config,
                          .router = router,
                          .keyring = keyring_new(config),
                          .base_url = server->own_url,
                          .secure_transport = config->files.https_certificate != NULL},
        .http = http,
        .verifier = verifier_new(config),
        .stats = stats_new(config),
        .uploads.limit = (size_t)config->upload_budget_mib << 20,
    };
    vault_set_user(vault,
                   &(struct vault_user){.check = check_reload, .changed = reloaded, .context = server});
    server->declared = declared_start(env, config, router);
    return server;
}

static void stop_loop(void *loop)
{
    loop_stop(loop);
}

static void stop(void *context)
{
    struct server *server = context;
    http_server_stop_listening(server->exchanges.http);
    clients_hurry(http_server_clients(server->exchanges.http), STOP_GRACE_MS);
    exchanges_drain(&server->exchanges, stop_loop, server->loop);
}

void server_run(struct server *server)
{
    loop_on_signal(server->loop, stop, server);
    do
        loop_run(server->loop);
    while (server->exchanges.open.length > 0); /* A request can begin in the turn in which the last ends. */
}

void server_free(struct server *server)
{
    http_server_free(server->exchanges.http);
    declared_free(server->declared);
    stats_free(server->exchanges.stats);
    verifier_free(server->exchanges.verifier);
    keyring_free(server->exchanges.call_template.keyring);
    g_free(server->own_url);
    g_free(server);
}
