#include "storage-node/catalog/catalog.h"

#include <string.h>

#include "common/logic/placement.h"
#include "storage-node/catalog/leader/leader.h"
#include "storage-node/catalog/state/directory.h"
#include "storage-node/catalog/state/queues.h"
#include "storage-node/catalog/state/tasks.h"

enum {
    PAGE_MAX = 1000
};

struct catalog {
    struct shard *shard;
    struct catalog_state state;
    struct catalog_leader *leader; /* NULL on a follower. */
    uint64_t created_ms;
};

static void *create(struct shard *shard)
{
    struct catalog *catalog = g_new(struct catalog, 1);
    *catalog = (struct catalog){.shard = shard, .created_ms = shard_context(shard)->env->now_ms};
    state_init(&catalog->state);
    return catalog;
}

static void destroy(void *state)
{
    struct catalog *catalog = state;
    state_fini(&catalog->state);
    g_free(catalog);
}

static bool restored(struct catalog *catalog, enum catalog_table table, const void *record)
{
    switch (table) {
    case TABLE_QUEUES:
        return queues_restored(&catalog->state, record);
    case TABLE_TASKS:
        return tasks_restored(&catalog->state, record);
    case TABLE_UNSETTLED:
        return ((const Pb__UnsettledRow *)record)->settings != NULL;
    case TABLE_DIRECTORY:
        host_set_directory(shard_context(catalog->shard)->host, record);
        return true;
    default:
        return true;
    }
}

static bool restore(void *state, struct slice key, struct slice value)
{
    struct catalog *catalog = state;
    const char *bytes = (const char *)key.data;
    for (enum catalog_table i = 0; i < TABLE_COUNT; i++) {
        if (catalog->state.tables[i].tag != (uint8_t)bytes[0])
            continue;
        struct arena arena = {0};
        g_autofree char *text = g_strndup(bytes + 1, key.size - 1);
        const void *record = table_restore(&catalog->state.tables[i], text, value, &arena);
        const bool sound = record != NULL && restored(catalog, i, record);
        arena_clear(&arena);
        return sound;
    }
    return false;
}

static void checkpoint(void *state, struct rows *rows)
{
    struct catalog *catalog = state;
    for (size_t i = 0; i < TABLE_COUNT; i++)
        table_checkpoint(&catalog->state.tables[i], rows);
}

static Pb__Status delete_queue(const struct catalog_change *change, const Pb__QueueName *name)
{
    const Pb__Status status = queues_delete(change, name);
    if (status == PB__STATUS__OK)
        tasks_forget(change, name->name);
    return status;
}

static Pb__Status apply_request(const struct catalog_change *change, Pb__CatalogRequest *request)
{
    switch (request->kind_case) {
    case PB__CATALOG_REQUEST__KIND_CREATE_QUEUE:
        return queues_create(change, request->create_queue);
    case PB__CATALOG_REQUEST__KIND_UPDATE_QUEUE:
        return queues_update(change, request->update_queue);
    case PB__CATALOG_REQUEST__KIND_DELETE_QUEUE:
        return delete_queue(change, request->delete_queue);
    case PB__CATALOG_REQUEST__KIND_PURGE_QUEUE:
        return queues_purge(change, request->purge_queue);
    case PB__CATALOG_REQUEST__KIND_PUT_NODE:
        return directory_put(change, request->put_node);
    case PB__CATALOG_REQUEST__KIND_START_TASK:
        return tasks_start(change, request->start_task);
    case PB__CATALOG_REQUEST__KIND_CANCEL_TASK:
        return tasks_cancel(change, request->cancel_task);
    case PB__CATALOG_REQUEST__KIND_GET_QUEUE:
    case PB__CATALOG_REQUEST__KIND_LIST_QUEUES:
    case PB__CATALOG_REQUEST__KIND_LIST_TASKS:
        change->response->read = request;
        return PB__STATUS__OK;
    default:
        return PB__STATUS__MALFORMED;
    }
}

static Pb__Status apply_command(struct catalog *catalog, const struct catalog_change *change)
{
    const Pb__CatalogCommand *command = change->command->catalog;
    switch (command->kind_case) {
    case PB__CATALOG_COMMAND__KIND_REQUEST:
        return apply_request(change, command->request);
    case PB__CATALOG_COMMAND__KIND_SETTLED:
        queues_settle(change, command->settled);
        if (catalog->leader != NULL)
            leader_settled(catalog->leader, command->settled);
        return PB__STATUS__OK;
    case PB__CATALOG_COMMAND__KIND_PROGRESS:
        tasks_progress(change, command->progress);
        return PB__STATUS__OK;
    case PB__CATALOG_COMMAND__KIND_FOUNDERS:
        directory_found(change, command->founders);
        return PB__STATUS__OK;
    case PB__CATALOG_COMMAND__KIND_OBSERVED:
        directory_observe(change, command->observed);
        return PB__STATUS__OK;
    case PB__CATALOG_COMMAND__KIND_TIDY:
        queues_forget_deleted_names(change);
        return PB__STATUS__OK;
    default:
        return PB__STATUS__MALFORMED;
    }
}

static void apply(void *state, const Pb__Command *command, G_GNUC_UNUSED uint64_t index,
                  G_GNUC_UNUSED uint64_t term, Pb__Response *outcome, struct arena *arena)
{
    struct catalog *catalog = state;
    outcome->catalog = record_new(arena, &pb__catalog_response__descriptor);
    const struct catalog_change change = {
        .state = &catalog->state, .command = command, .response = outcome->catalog, .arena = arena};
    outcome->status = apply_command(catalog, &change);
    if (outcome->catalog->directory != NULL)
        host_set_directory(shard_context(catalog->shard)->host, outcome->catalog->directory);
}

static void start_leading(void *state)
{
    struct catalog *catalog = state;
    catalog->leader = leader_new(catalog->shard, &catalog->state, catalog->created_ms);
}

static void stop_leading(void *state)
{
    struct catalog *catalog = state;
    leader_free(g_steal_pointer(&catalog->leader));
}

static bool is_sound_queue(const Pb__Queue *queue)
{
    const Pb__QueueSettings *settings = queue->settings;
    return settings != NULL && *settings->name != '\0' && strlen(settings->name) <= TABLE_KEY_MAX &&
           settings->partitions >= 1 && settings->partitions <= PARTITIONS_MAX;
}

/* Keeps out of the log whatever apply() could not make sense of. */
static bool is_sound(const Pb__CatalogRequest *request)
{
    switch (request->kind_case) {
    case PB__CATALOG_REQUEST__KIND_CREATE_QUEUE:
        return is_sound_queue(request->create_queue);
    case PB__CATALOG_REQUEST__KIND_UPDATE_QUEUE:
        return is_sound_queue(request->update_queue) && request->update_queue->settings->queue_id != 0;
    case PB__CATALOG_REQUEST__KIND_PUT_NODE:
        return *request->put_node->name != '\0' &&
               (unsigned)request->put_node->state <= PB__NODE_STATE__NODE_REMOVED;
    case PB__CATALOG_REQUEST__KIND_LIST_QUEUES:
        return request->list_queues->limit >= 1 && request->list_queues->limit <= PAGE_MAX;
    case PB__CATALOG_REQUEST__KIND_START_TASK:
        return request->start_task->source != NULL;
    case PB__CATALOG_REQUEST__KIND_CANCEL_TASK:
        return request->cancel_task->source != NULL;
    default:
        return request->kind_case != PB__CATALOG_REQUEST__KIND__NOT_SET;
    }
}

static void serve(void *state, struct shard_call *call, const Pb__Request *request)
{
    const struct catalog *catalog = state;
    if (request->kind_case != PB__REQUEST__KIND_CATALOG || !is_sound(request->catalog))
        shard_refuse(call, PB__STATUS__MALFORMED);
    else if (request->catalog->kind_case == PB__CATALOG_REQUEST__KIND_GET_QUEUE &&
             strlen(request->catalog->get_queue->name) > TABLE_KEY_MAX)
        shard_refuse(call, PB__STATUS__NO_SUCH_QUEUE); /* It never could exist, so the log is spared it. */
    else
        leader_serve(catalog->leader, call, request->catalog);
}

static void finish(void *state, struct shard_call *call, Pb__Response *outcome)
{
    const struct catalog *catalog = state;
    leader_finish(catalog->leader, call, outcome);
}

const struct shard_logic catalog_logic = {
    .create = create,
    .destroy = destroy,
    .restore = restore,
    .checkpoint = checkpoint,
    .apply = apply,
    .start_leading = start_leading,
    .stop_leading = stop_leading,
    .serve = serve,
    .finish = finish,
};
