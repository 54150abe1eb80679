#include "replication/cluster/cluster.h"

#include <inttypes.h>

#include "common/base/check.h"
#include "common/base/log.h"
#include "common/base/order.h"
#include "common/base/record.h"

enum {
    TICKS_PER_TIMEOUT = 5
};

const Pb__Node *directory_find(const Pb__Directory *directory, const char *name)
{
    for (size_t i = 0; directory != NULL && i < directory->n_nodes; i++)
        if (strcmp(directory->nodes[i]->name, name) == 0)
            return directory->nodes[i];
    return NULL;
}

bool cluster_wants_here(const struct cluster *cluster, uint32_t shard)
{
    for (uint32_t zone = 0; zone < ZONE_COUNT; zone++) {
        const Pb__Node *owner = cluster->owners[zone][shard];
        if (owner != NULL && strcmp(owner->name, cluster->peers.self->name) == 0)
            return true;
    }
    return false;
}

uint64_t cluster_founder_id(const struct cluster *cluster, const char *name)
{
    const Pb__Founding *founding = cluster->founding;
    for (size_t i = 0; i < founding->n_member_ids; i++)
        if (strcmp(founding->directory->nodes[i]->name, name) == 0)
            return founding->member_ids[i];
    UNREACHABLE();
}

static void fill_identity(const struct cluster *cluster, Pb__Identity *identity, bool with_cluster)
{
    identity->format = STORE_FORMAT;
    identity->name = cluster->peers.self->name;
    identity->zone = cluster->peers.self->zone;
    identity->member_id = cluster->member_id;
    identity->founding = with_cluster ? cluster->founding : NULL;
    identity->directory = with_cluster ? cluster->directory : NULL;
}

static void save_identity(struct cluster *cluster)
{
    Pb__Identity identity = PB__IDENTITY__INIT;
    fill_identity(cluster, &identity, true);
    disk_put_sealed_record(cluster->disk, key_space(SPACE_IDENTITY), &identity);
}

static void use_directory(struct cluster *cluster, const Pb__Directory *directory)
{
    record_free(cluster->directory);
    cluster->directory = record_dup(directory);
    for (uint32_t zone = 0; zone < ZONE_COUNT; zone++)
        layout_zone(cluster->directory, cluster->zones, zone, cluster->founding->shards,
                    cluster->owners[zone]);
}

/* An address in the directory is news only if it differs from the one before. */
static void dial_directory(struct cluster *cluster, const Pb__Directory *before)
{
    for (size_t i = 0; i < cluster->directory->n_nodes; i++) {
        const Pb__Node *node = cluster->directory->nodes[i];
        const Pb__Node *old = directory_find(before, node->name);
        peers_learn(&cluster->peers, node, old != NULL && strcmp(old->address, node->address) != 0);
    }
}

static bool take_directory(struct cluster *cluster, const Pb__Directory *directory)
{
    if (cluster->founding == NULL || directory == NULL || directory->version <= cluster->directory->version)
        return false;
    Pb__Directory *before = g_steal_pointer(&cluster->directory);
    use_directory(cluster, directory);
    save_identity(cluster);
    dial_directory(cluster, before);
    record_free(before);
    cluster->listener->directory_changed(cluster->context);
    return true;
}

void cluster_set_directory(struct cluster *cluster, const Pb__Directory *directory)
{
    if (!take_directory(cluster, directory))
        return;
    TREE_EACH (node, cluster->peers.by_name)
        peer_send(g_tree_node_value(node), PEER_MESSAGE(DIRECTORY, directory, cluster->directory));
}

static bool founders_valid(const Pb__Founding *founding)
{
    Pb__Node *const *nodes = founding->directory->nodes;
    for (size_t i = 0; i < founding->n_member_ids; i++) {
        if (nodes[i]->state != PB__NODE_STATE__NODE_ACTIVE)
            return false;
        for (size_t j = 0; j < i; j++)
            if (founding->member_ids[i] == founding->member_ids[j] ||
                strcmp(nodes[i]->name, nodes[j]->name) == 0)
                return false;
    }
    return true;
}

static bool founding_valid(const Pb__Founding *founding)
{
    const char *zones[ZONE_COUNT];
    return founding->cluster_id != 0 && founding->shards > 0 && founding->shards <= CLUSTER_SHARDS_MAX &&
           founding->directory != NULL && founding->n_member_ids == founding->directory->n_nodes &&
           founders_valid(founding) && layout_zones(founding->directory, zones);
}

static void use_founding(struct cluster *cluster, const Pb__Founding *founding,
                         const Pb__Directory *directory)
{
    cluster->founding = record_dup(founding);
    cluster->peers.cluster_id = founding->cluster_id;
    layout_zones(cluster->founding->directory, cluster->zones);
    for (uint32_t zone = 0; zone < ZONE_COUNT; zone++)
        cluster->owners[zone] = g_new0(const Pb__Node *, founding->shards);
    use_directory(cluster, directory);
}

static void join(void *context)
{
    struct cluster *cluster = context;
    cluster->joined = true;
    dial_directory(cluster, NULL);
    peers_send_hellos(&cluster->peers);
    cluster->listener->joined(cluster->context);
}

static void adopt(struct cluster *cluster, const Pb__Founding *founding)
{
    use_founding(cluster, founding, founding->directory);
    save_identity(cluster);
    cluster->listener->founding(cluster->context);
    disk_after_sync(cluster->disk, join, cluster);
}

static Pb__Node node_of(const struct node_config *configured)
{
    Pb__Node node = PB__NODE__INIT;
    node.name = configured->name;
    node.zone = configured->zone;
    node.address = configured->address;
    return node;
}

static bool may_found(struct cluster *cluster)
{
    const struct config *config = cluster->config;
    if (config->nodes_count == 0 || strcmp(config->nodes[0].name, cluster->peers.self->name) != 0)
        return false;
    for (unsigned i = 1; i < config->nodes_count; i++) {
        const struct peer *peer = peers_get(&cluster->peers, config->nodes[i].name);
        if (peer_link(peer) == 0 || !peer->knows_us || peer->cluster_id != 0)
            return false;
    }
    return true;
}

static int order_nodes(const void *left, const void *right)
{
    return strcmp((*(Pb__Node *const *)left)->name, (*(Pb__Node *const *)right)->name);
}

static void found(struct cluster *cluster)
{
    struct arena arena = {0};
    Pb__Directory directory = PB__DIRECTORY__INIT;
    directory.version = 1;
    directory.n_nodes = cluster->config->nodes_count;
    directory.nodes = record_new_list(&arena, &pb__node__descriptor, directory.n_nodes);
    for (size_t i = 0; i < directory.n_nodes; i++)
        *directory.nodes[i] = node_of(&cluster->config->nodes[i]);
    qsort(directory.nodes, directory.n_nodes, sizeof(Pb__Node *), order_nodes);

    Pb__Founding founding = PB__FOUNDING__INIT;
    founding.cluster_id = env_random(cluster->peers.env) | 1;
    founding.shards = cluster->config->shards;
    founding.directory = &directory;
    founding.n_member_ids = directory.n_nodes;
    founding.member_ids = ARENA_NEW(&arena, uint64_t, directory.n_nodes);
    for (size_t i = 0; i < directory.n_nodes; i++) {
        const struct peer *peer = peers_get(&cluster->peers, directory.nodes[i]->name);
        founding.member_ids[i] = peer == NULL ? cluster->member_id : peer->member_id;
    }
    if (founding_valid(&founding)) {
        log_debug("founding cluster %016" PRIx64 " with %u shards", founding.cluster_id, founding.shards);
        env_count(cluster->peers.env, "cluster_founded");
        cluster->founder = true;
        adopt(cluster, &founding);
    } else {
        cluster->listener->failed(cluster->context, "a cluster needs nodes in exactly three zones");
    }
    arena_clear(&arena);
}

static void describe(void *context, Pb__Identity *identity, Pb__Pulse *pulse)
{
    const struct cluster *cluster = context;
    fill_identity(cluster, identity, cluster->joined || !cluster->founder);
    pulse->wall_ms = cluster->peers.env->wall_ms;
    pulse->directory_version = cluster->directory == NULL ? 0 : cluster->directory->version;
    pulse->full = cluster->full;
    pulse->retiring = cluster->retiring;
}

static void greeted(void *context, struct peer *peer, const Pb__Identity *identity)
{
    struct cluster *cluster = context;
    if (cluster->founding == NULL && identity->founding != NULL && founding_valid(identity->founding))
        adopt(cluster, identity->founding);
    else if (cluster->founding == NULL && may_found(cluster))
        found(cluster);
    if (peer_up(peer))
        take_directory(cluster, identity->directory);
}

static void peer_changed(void *context, struct peer *peer, bool relinked)
{
    const struct cluster *cluster = context;
    if (cluster->joined)
        cluster->listener->peer_changed(cluster->context, peer, relinked);
}

static void received(void *context, struct peer *peer, const Pb__PeerMessage *message)
{
    struct cluster *cluster = context;
    if (!cluster->joined)
        return;
    if (message->kind_case == PB__PEER_MESSAGE__KIND_DIRECTORY)
        take_directory(cluster, message->directory);
    else if (message->kind_case != PB__PEER_MESSAGE__KIND_PULSE)
        cluster->listener->received(cluster->context, peer, message);
    else if (message->pulse->directory_version < cluster->directory->version)
        peer_send(peer, PEER_MESSAGE(DIRECTORY, directory, cluster->directory));
}

static void meet_peers(void *context)
{
    struct cluster *cluster = context;
    for (unsigned i = 0; i < cluster->config->nodes_count; i++) {
        const Pb__Node node = node_of(&cluster->config->nodes[i]);
        peers_learn(&cluster->peers, &node, false);
    }
    if (cluster->founding != NULL)
        join(cluster);
    peers_start(&cluster->peers);
}

/* Why this process must not use the store, or NULL. */
static char *objection(const Pb__Identity *identity, const struct node_config *self)
{
    if (identity->format != STORE_FORMAT)
        return g_strdup_printf("the data directory has format %u, but this version reads only format %d",
                               identity->format, STORE_FORMAT);
    if (strcmp(identity->name, self->name) != 0 || strcmp(identity->zone, self->zone) != 0)
        return g_strdup_printf("the data directory belongs to node %s of zone %s, not to %s of zone %s",
                               identity->name, identity->zone, self->name, self->zone);
    return NULL;
}

static void resume(struct cluster *cluster, const Pb__Identity *identity)
{
    g_autofree char *reason = objection(identity, cluster->peers.self);
    if (reason != NULL) {
        cluster->listener->failed(cluster->context, reason);
        return;
    }
    cluster->member_id = identity->member_id;
    if (identity->founding != NULL)
        use_founding(cluster, identity->founding, identity->directory);
    meet_peers(cluster);
}

static void first_row_read(void *context, const struct store_rows *result)
{
    struct cluster *cluster = context;
    if (result->count == 0 && !result->damaged) {
        cluster->member_id = env_random(cluster->peers.env) | 1;
        save_identity(cluster);
        disk_after_sync(cluster->disk, meet_peers, cluster);
        return;
    }
    struct arena arena = {0};
    const Pb__Identity *identity = NULL;
    if (result->count > 0 && result->rows[0].key.size == key_space(SPACE_IDENTITY).size)
        identity = disk_unseal_record(&arena, &pb__identity__descriptor, &result->rows[0]);
    if (identity == NULL)
        disk_condemn(cluster->disk, "the node's identity is damaged");
    else
        resume(cluster, identity);
    arena_clear(&arena);
}

void cluster_init(struct cluster *cluster, struct disk *disk, struct net *net, const struct config *config,
                  const struct node_config *self, const struct cluster_listener *listener, void *context)
{
    static const struct peers_listener peers_listener = {describe, greeted, peer_changed, received};
    *cluster = (struct cluster){.disk = disk, .config = config, .listener = listener, .context = context};
    const uint64_t tick_ms = MAX(1, config->election_timeout_ms / TICKS_PER_TIMEOUT);
    peers_init(&cluster->peers, disk->env, net, self, tick_ms, &peers_listener, cluster);
    disk_scan(disk, key_space(SPACE_IDENTITY), key_space(SPACE_END), 1, first_row_read, cluster);
}

void cluster_fini(struct cluster *cluster)
{
    peers_fini(&cluster->peers);
    record_free(cluster->founding);
    record_free(cluster->directory);
    for (uint32_t zone = 0; zone < ZONE_COUNT; zone++)
        g_free(cluster->owners[zone]);
}
