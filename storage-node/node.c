#include "storage-node/node.h"

#include "common/base/check.h"
#include "common/base/log.h"
#include "common/base/metrics.h"
#include "common/logic/placement.h"
#include "storage-node/catalog/catalog.h"
#include "storage-node/faults/slow_store.h"
#include "storage-node/inspect/overview.h"
#include "storage-node/leader/activity.h"
#include "storage-node/queue_shard.h"
#include "storage-node/shard/calls.h"
#include "storage-node/shard/shard.h"

enum {
    BUDGET_CHECK_MS = 100,
    MIB = 1024 * 1024,
};

struct node {
    struct node_options options;
    struct shard_context context;
    struct slow_store *slow_store; /* NULL unless faults are enabled. */
    GPtrArray *leading;            /* By shard number: its struct shard while it leads here, else NULL. */
    GQueue machines;
    bool full;
    struct timer view_timer;
    struct timer budget_timer;
};

struct machine {
    struct node *node;
    uint32_t number;
    struct shard *shard;
};

static void *machine_create(void *owner, struct replica *replica, uint32_t number)
{
    struct node *node = owner;
    struct machine *machine = g_new(struct machine, 1);
    const struct shard_logic *logic = number == CATALOG_SHARD ? &catalog_logic : &queue_shard_logic;
    *machine = (struct machine){node, number, shard_new(&node->context, replica, logic)};
    g_queue_push_tail(&node->machines, machine);
    if (number >= node->leading->len)
        g_ptr_array_set_size(node->leading, (int)number + 1);
    return machine;
}

static void machine_destroy(void *pointer)
{
    struct machine *machine = pointer;
    g_queue_remove(&machine->node->machines, machine);
    shard_free(machine->shard);
    g_free(machine);
}

static bool machine_restore(void *machine, struct slice key, struct slice value)
{
    return shard_restore(((struct machine *)machine)->shard, key, value);
}

static void machine_apply(void *machine, uint64_t index, uint64_t term, GBytes *data)
{
    shard_apply(((struct machine *)machine)->shard, index, term, data);
}

static void machine_checkpoint(void *machine)
{
    struct shard *shard = ((struct machine *)machine)->shard;
    shard_checkpoint(shard, &(struct rows){.replica = shard_replica(shard)});
}

static void machine_lead(void *pointer)
{
    struct machine *machine = pointer;
    machine->node->leading->pdata[machine->number] = machine->shard;
    shard_lead(machine->shard);
}

static void machine_follow(void *pointer)
{
    struct machine *machine = pointer;
    machine->node->leading->pdata[machine->number] = NULL;
    shard_follow(machine->shard);
}

static void machine_progress(void *machine)
{
    shard_progress(((struct machine *)machine)->shard);
}

static const struct machine_ops machine_ops = {
    .create = machine_create,
    .destroy = machine_destroy,
    .restore = machine_restore,
    .apply = machine_apply,
    .checkpoint = machine_checkpoint,
    .start_leading = machine_lead,
    .stop_leading = machine_follow,
    .progress = machine_progress,
};

static void send_view(struct node *node, const link_id *links, size_t count)
{
    struct arena arena = {0};
    Pb__Envelope envelope = PB__ENVELOPE__INIT;
    envelope.kind_case = PB__ENVELOPE__KIND_VIEW;
    envelope.view = host_view(node->context.host, &arena);
    for (size_t i = 0; envelope.view != NULL && i < count; i++)
        node->context.net->send(node->context.net, links[i], &envelope);
    arena_clear(&arena);
}

static void broadcast_view(void *context)
{
    struct node *node = context;
    send_view(node, (link_id *)node->context.client_links->data, node->context.client_links->len);
}

static void view_changed(void *owner)
{
    struct node *node = owner;
    timer_advance(node->context.env, &node->view_timer, 0, broadcast_view, node);
}

static void host_failed(void *owner, const char *reason)
{
    struct node *node = owner;
    node->options.failed(node->options.context, reason);
}

static bool addressed_well(const Pb__Request *request)
{
    if (request->origin == NULL)
        return false;
    if (request->shard == CATALOG_SHARD)
        return request->kind_case == PB__REQUEST__KIND_CATALOG;
    return request->kind_case == PB__REQUEST__KIND_PARTITION && request->partition->settings != NULL;
}

static bool is_stalled(const struct node *node, const Pb__Request *request)
{
    return request->shard == CATALOG_SHARD && faults_node_effect(node->context.faults)->catalog_stalled;
}

static void serve(struct node *node, link_id link, const Pb__Request *request)
{
    struct shard *shard = request->shard < node->leading->len ? node->leading->pdata[request->shard] : NULL;
    struct arena arena = {0};
    Pb__Response response = PB__RESPONSE__INIT;
    if (request->kind_case == PB__REQUEST__KIND_NODE_STATUS) {
        response.node_status = host_status(node->context.host, &arena);
        const Pb__Directory *directory = host_directory(node->context.host);
        response.node_status->directory_version = directory != NULL ? directory->version : 0;
    } else if (request->kind_case == PB__REQUEST__KIND_BUSIEST) {
        overview_busiest(&node->context, request->busiest, &response, &arena);
    } else if (!addressed_well(request)) {
        response.status = PB__STATUS__MALFORMED;
    } else if (shard == NULL || !shard_accepts(shard) || is_stalled(node, request)) {
        response.status = PB__STATUS__NOT_LEADER;
    } else {
        shard_serve(shard, link, request);
        return;
    }
    shard_send_response(node->context.net, link, request->id, &response);
    arena_clear(&arena);
}

static void link_opened(G_GNUC_UNUSED void *context, G_GNUC_UNUSED link_id link)
{
}

static void link_closed(void *context, link_id link)
{
    struct node *node = context;
    GArray *links = node->context.client_links;
    for (unsigned i = links->len; i-- > 0;)
        if (g_array_index(links, link_id, i) == link)
            g_array_remove_index(links, i);
    host_link_closed(node->context.host, link);
}

static void link_received(void *context, link_id link, const Pb__Envelope *envelope)
{
    struct node *node = context;
    if (envelope->kind_case == PB__ENVELOPE__KIND_PEER) {
        host_received(node->context.host, link, envelope->peer);
    } else if (envelope->kind_case == PB__ENVELOPE__KIND_REQUEST) {
        serve(node, link, envelope->request);
    } else if (envelope->kind_case == PB__ENVELOPE__KIND_CLIENT_HELLO) {
        g_array_append_val(node->context.client_links, link);
        send_view(node, &link, 1);
    }
}

static void check_budgets(void *context)
{
    struct node *node = context;
    const struct config *config = node->context.config;
    struct store *store = node->options.store;
    const bool memory_spent = node->context.index_bytes > (uint64_t)config->memory_budget_mib * MIB;
    const bool disk_spent = store->free_bytes(store) < (uint64_t)config->disk_reserve_mib * MIB;
    if (node->full != (memory_spent || disk_spent)) {
        node->full = !node->full;
        host_set_full(node->context.host, node->full);
        env_count(node->context.env, node->full ? "budget_spent" : "budget_cleared");
        if (node->full)
            log_warning("refusing sends: %s", memory_spent ? "the index of messages exceeds memory_budget_mib"
                                                           : "less than disk_reserve_mib of disk is free");
        else
            log_info("taking sends again");
    }
    timer_start(node->context.env, &node->budget_timer, BUDGET_CHECK_MS, check_budgets, node);
}

static void follow_faults(void *context)
{
    struct node *node = context;
    slow_store_set_delay(node->slow_store, faults_node_effect(node->context.faults)->disk_delay_ms);
}

/* Replaces the options' net and store with ones that misbehave on demand, if the config asks. */
static struct faults *add_fault_layer(struct node *node, const Pb__ClientHello *self)
{
    struct node_options *options = &node->options;
    struct faults *faults = faults_new(options->env, &options->net, options->config, self, true);
    if (options->config->faults) {
        node->slow_store = slow_store_new(options->env, options->store);
        options->store = slow_store_interface(node->slow_store);
        faults_watch(faults, follow_faults, node);
    }
    return faults;
}

struct node *node_new(const struct node_options *options)
{
    static const struct net_handler handler = {link_opened, link_closed, link_received};
    static const struct shard_client_listener deaf = {0};
    Pb__ClientHello hello = PB__CLIENT_HELLO__INIT;
    hello.name = options->self->name;
    hello.zone = options->self->zone;

    struct node *node = g_new0(struct node, 1);
    node->options = *options;
    struct faults *faults = add_fault_layer(node, &hello);
    options = &node->options;
    node->leading = g_ptr_array_new();
    node->context = (struct shard_context){
        .env = options->env,
        .net = options->net,
        .config = options->config,
        .faults = faults,
        .client = shard_client_new(options->env, options->net, options->config, &hello, &deaf, NULL),
        .client_links = g_array_new(false, false, sizeof(link_id)),
        .queue_series = activity_series_new(options->config),
    };
    node->context.host = host_new(&(struct host_options){
        .env = options->env,
        .net = options->net,
        .store = options->store,
        .config = options->config,
        .self = options->self,
        .machine_ops = &machine_ops,
        .owner = node,
        .view_changed = view_changed,
        .failed = host_failed,
    });
    options->net->accept(options->net, &handler, node);
    timer_start(options->env, &node->budget_timer, 0, check_budgets, node);
    return node;
}

void node_free(struct node *node)
{
    host_free(node->context.host);
    ASSERT(node->machines.length == 0 && node->context.index_bytes == 0);
    shard_client_free(node->context.client);
    faults_free(node->context.faults);
    slow_store_free(node->slow_store);
    timer_stop(node->context.env, &node->view_timer);
    timer_stop(node->context.env, &node->budget_timer);
    g_array_unref(node->context.client_links);
    queue_series_free(node->context.queue_series);
    g_ptr_array_unref(node->leading);
    g_free(node);
}

struct host *node_host(struct node *node)
{
    return node->context.host;
}

void node_write_metrics(struct node *node, GString *out)
{
    static const char sends[] = "tercet_sends_acknowledged_total";
    host_write_metrics(node->context.host, out);
    faults_write_metrics(node->context.faults, out);
    metrics_family(out, sends, "counter", "Sends acknowledged by this node, by the zones that held them.");
    metrics_sample(out, sends, (double)node->context.sends_by_copies[2], "copies", "2", NULL);
    metrics_sample(out, sends, (double)node->context.sends_by_copies[3], "copies", "3", NULL);
    metrics_single(out, "tercet_index_bytes", "gauge",
                   "Memory for messages, schedules and deduplication ids.",
                   (double)node->context.index_bytes);
    metrics_single(out, "tercet_full", "gauge", "1 while a memory or disk budget is spent.", node->full);
    shard_write_metrics(&node->context, out);
}

void node_write_queue_metrics(struct node *node, GString *out)
{
    overview_write_metrics(&node->context, out);
}

bool node_shard_digest(struct node *node, uint32_t shard, uint64_t *index, uint64_t *digest)
{
    for (GList *item = node->machines.head; item != NULL; item = item->next) {
        struct machine *machine = item->data;
        if (machine->number != shard)
            continue;
        struct rows rows = {.whole = true};
        *index = shard_applied_index(machine->shard);
        if (*index != 0)
            shard_checkpoint(machine->shard, &rows);
        *digest = rows.digest;
        return true;
    }
    return false;
}
