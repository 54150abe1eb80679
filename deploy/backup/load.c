#include "deploy/backup/load.h"

#include "common/base/error.h"
#include "common/logic/placement.h"

/* The messages of one partition in the backup. */
struct stream {
    uint32_t number; /* By first appearance in the file. */
    bool busy;       /* Its pages go one at a time, which keeps their order. */
    uint64_t sent[]; /* To each partition of the destination. */
};

/* A queue has a new id here, so that no old receipt handle fits it. Its groups hash anew. */
struct destination {
    uint64_t saved_id;
    Pb__QueueName name; /* With no id until the queue exists. */
    uint32_t partitions;
    GHashTable *streams; /* By partition in the backup; NULL until its first page. */
};

struct load {
    struct calls *calls;
    uint64_t backup_id;
    GHashTable *destinations; /* By saved_id. */
    uint32_t streams;
};

static void destination_free(void *pointer)
{
    struct destination *destination = pointer;
    g_clear_pointer(&destination->streams, g_hash_table_destroy);
    g_free(destination->name.name);
    g_free(destination);
}

/* A standard queue may gain partitions between two runs, which must place each message alike. */
static bool on_queue(void *context, void *answer, G_GNUC_UNUSED GError **error)
{
    struct destination *destination = context;
    const Pb__QueueSettings *settings = ((const Pb__Queue *)answer)->settings;
    destination->name.queue_id = settings->queue_id;
    if (settings->fifo)
        destination->partitions = settings->partitions;
    return true;
}

static void load_queue(struct load *load, const Pb__Queue *queue)
{
    struct destination *destination = g_new(struct destination, 1);
    *destination = (struct destination){.saved_id = queue->settings->queue_id,
                                        .name = PB__QUEUE_NAME__INIT,
                                        .partitions = queue->settings->partitions};
    destination->name.name = g_strdup(queue->settings->name);
    g_hash_table_insert(load->destinations, &destination->saved_id, destination);
    calls_start(load->calls, "ImportQueue", queue, &pb__queue__descriptor, on_queue, destination);
}

static struct stream *stream_of(struct load *load, struct destination *destination, uint32_t partition)
{
    if (destination->streams == NULL)
        destination->streams = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct stream *stream = g_hash_table_lookup(destination->streams, GUINT_TO_POINTER(partition));
    if (stream == NULL) {
        stream = g_malloc0(sizeof *stream + destination->partitions * sizeof *stream->sent);
        stream->number = load->streams++;
        g_hash_table_insert(destination->streams, GUINT_TO_POINTER(partition), stream);
    }
    return stream;
}

static uint32_t partition_for(const struct destination *destination, const Pb__BackupPage *page,
                              const char *group)
{
    return *group == '\0' ? page->partition % destination->partitions
                          : placement_partition(destination->name.queue_id, placement_group_hash(group),
                                                destination->partitions);
}

static Pb__TransferRequest *transfer_new(const struct load *load, const struct stream *stream,
                                         uint32_t partition, struct arena *arena)
{
    Pb__TransferRequest *transfer = record_new(arena, &pb__transfer_request__descriptor);
    transfer->source_queue_id = load->backup_id;
    transfer->source_partition = stream->number;
    transfer->first_number = stream->sent[partition];
    transfer->messages = ARENA_NEW(arena, Pb__Message *, BATCH_MAX);
    transfer->standings = ARENA_NEW(arena, Pb__Standing *, BATCH_MAX);
    return transfer;
}

static bool on_stored(void *stream, G_GNUC_UNUSED void *answer, G_GNUC_UNUSED GError **error)
{
    ((struct stream *)stream)->busy = false;
    return true;
}

static void send_page(const struct load *load, struct destination *destination, struct stream *stream,
                      const Pb__BackupPage *page)
{
    struct arena arena = {0};
    Pb__ImportRequest request = PB__IMPORT_REQUEST__INIT;
    request.queue = &destination->name;
    request.imports = record_new_list(&arena, &pb__import__descriptor, page->n_messages);
    Pb__TransferRequest *filling[PARTITIONS_MAX] = {NULL};
    for (size_t i = 0; i < page->n_messages; i++) {
        const uint32_t partition = partition_for(destination, page, page->messages[i]->message->group);
        if (filling[partition] == NULL || filling[partition]->n_messages == BATCH_MAX) {
            Pb__Import *import = request.imports[request.n_imports++];
            import->partition = partition;
            import->transfer = filling[partition] = transfer_new(load, stream, partition, &arena);
        }
        Pb__TransferRequest *transfer = filling[partition];
        transfer->messages[transfer->n_messages++] = page->messages[i]->message;
        transfer->standings[transfer->n_standings++] = page->messages[i]->standing;
        stream->sent[partition]++;
    }
    stream->busy = true;
    calls_start(load->calls, "ImportMessages", &request, NULL, on_stored, stream);
    arena_clear(&arena);
}

static bool load_page(struct load *load, const Pb__BackupPage *page, GError **error)
{
    struct destination *destination = g_hash_table_lookup(load->destinations, &page->queue_id);
    if (destination == NULL)
        return FAIL(error, "the backup changed while it was being read");
    if (destination->name.queue_id == 0 && !calls_wait(load->calls, 0, error))
        return false;
    struct stream *stream = stream_of(load, destination, page->partition);
    while (stream->busy)
        if (!calls_wait_for_one(load->calls, error))
            return false;
    send_page(load, destination, stream, page);
    return true;
}

static bool load_record(void *context, const Pb__BackupRecord *record, GError **error)
{
    struct load *load = context;
    if (record->kind_case == PB__BACKUP_RECORD__KIND_START)
        load->backup_id = record->start->backup_id;
    else if (record->kind_case == PB__BACKUP_RECORD__KIND_QUEUE)
        load_queue(load, record->queue);
    else if (record->kind_case == PB__BACKUP_RECORD__KIND_PAGE && !load_page(load, record->page, error))
        return false;
    return calls_wait(load->calls, CALLS_AT_ONCE - 1, error);
}

bool load_cluster(struct calls *calls, struct archive *archive, GError **error)
{
    g_autoptr(GHashTable) destinations =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, destination_free);
    struct load load = {.calls = calls, .destinations = destinations};
    return archive_read(archive, load_record, &load, error) && calls_wait(calls, 0, error);
}
