#include "replication/status.h"

#include "common/base/log.h"
#include "common/base/metrics.h"
#include "common/base/order.h"
#include "common/base/record.h"
#include "replication/host_state.h"
#include "replication/raft/events.h"
#include "replication/raft/in_sync.h"
#include "replication/raft/steering.h"

enum {
    STUCK_MS = 5000
};

Pb__NodeView *host_view(struct host *host, struct arena *arena)
{
    const struct site *site = &host->site;
    if (!site->cluster.joined)
        return NULL;
    Pb__NodeView *view = record_new(arena, &pb__node_view__descriptor);
    view->name = host->options.self->name;
    view->cluster_id = site->cluster.founding->cluster_id;
    view->shards = site->cluster.founding->shards;
    view->directory = record_copy(arena, site->cluster.directory);
    view->leads = ARENA_NEW(arena, Pb__Leadership *, site->shards);
    for (uint32_t shard = 0; shard < site->shards; shard++) {
        const struct raft *raft = &site->rafts[shard];
        if (!leader_serving(raft))
            continue;
        Pb__Leadership *lead = view->leads[view->n_leads++] = record_new(arena, &pb__leadership__descriptor);
        lead->shard = shard;
        lead->term = raft->term;
        lead->copies = raft->leader->copies;
    }
    return view;
}

bool host_ready(const struct host *host)
{
    const struct site *site = &host->site;
    if (site->shards == 0 || site->cluster.retiring ||
        directory_find(site->cluster.directory, host->options.self->name) == NULL)
        return false;
    for (uint32_t shard = 0; shard < site->shards; shard++)
        if (cluster_wants_here(&site->cluster, shard) && !raft_ready(&site->rafts[shard]))
            return false;
    return true;
}

static uint64_t lag_of(const struct raft *raft, int seat)
{
    const uint64_t synced = seat == raft->seat ? raft->synced : raft->leader->followers[seat]->synced;
    return raft->commit - MIN(synced, raft->commit);
}

static Pb__ShardStatus *shard_status(const struct raft *raft, struct arena *arena)
{
    Pb__ShardStatus *status = record_new(arena, &pb__shard_status__descriptor);
    status->shard = raft->shard;
    status->term = raft->term;
    status->leader = leader_serving(raft);
    status->commit_index = raft->commit;
    status->applied_index = raft->applied;
    if (!status->leader)
        return status;
    status->placed = steering_done(raft);
    status->n_replicas = (size_t)raft->membership.count;
    status->replicas = record_new_list(arena, &pb__replica_status__descriptor, status->n_replicas);
    for (int seat = 0; seat < raft->membership.count; seat++) {
        Pb__ReplicaStatus *replica = status->replicas[seat];
        replica->node = arena_strdup(arena, raft->membership.members[seat].node);
        replica->voter = member_votes(&raft->membership.members[seat]);
        replica->in_sync = in_sync_required(raft, seat);
        replica->lag = lag_of(raft, seat);
    }
    return status;
}

Pb__NodeStatus *host_status(struct host *host, struct arena *arena)
{
    const struct site *site = &host->site;
    Pb__NodeStatus *status = record_new(arena, &pb__node_status__descriptor);
    status->name = host->options.self->name;
    status->ready = host_ready(host);
    status->full = site->cluster.full;
    status->shards = ARENA_NEW(arena, Pb__ShardStatus *, site->shards);
    for (uint32_t shard = 0; shard < site->shards; shard++)
        if (site->rafts[shard].replica != NULL)
            status->shards[status->n_shards++] = shard_status(&site->rafts[shard], arena);
    return status;
}

const Pb__Directory *host_directory(const struct host *host)
{
    return host->site.cluster.joined ? host->site.cluster.directory : NULL;
}

struct host_peer *host_peers(struct host *host, struct arena *arena, size_t *count)
{
    const struct peers *peers = &host->site.cluster.peers;
    struct host_peer *list = ARENA_NEW(arena, struct host_peer, (size_t)g_tree_nnodes(peers->by_name) + 1);
    list[0] = (struct host_peer){peers->self->name, peers->self->zone, peers->self->address, 0};
    *count = 1;
    TREE_EACH (node, peers->by_name) {
        const struct peer *peer = g_tree_node_value(node);
        if (peer->boot_id == 0 && directory_find(host_directory(host), peer->name) == NULL)
            continue;
        list[(*count)++] = (struct host_peer){
            .name = peer->name,
            .zone = peer->zone,
            .address = arena_strdup(arena, peer->address),
            .silent_ms = peers_now(peers) - peer->heard_at_ms,
        };
    }
    return list;
}

struct totals {
    uint64_t held, led, out_of_sync, lag, peers_up;
};

static struct totals sum_shards(const struct site *site)
{
    struct totals totals = {0};
    for (uint32_t shard = 0; shard < site->shards; shard++) {
        const struct raft *raft = &site->rafts[shard];
        totals.held += raft->replica != NULL;
        totals.led += leader_serving(raft);
        for (int seat = 0; leader_serving(raft) && seat < raft->membership.count; seat++) {
            totals.out_of_sync +=
                member_votes(&raft->membership.members[seat]) && !in_sync_required(raft, seat);
            totals.lag += lag_of(raft, seat);
        }
    }
    TREE_EACH (node, site->cluster.peers.by_name)
        totals.peers_up += peer_up(g_tree_node_value(node));
    return totals;
}

void host_write_metrics(struct host *host, GString *out)
{
    const struct site *site = &host->site;
    const struct totals totals = sum_shards(site);
    const struct {
        const char *name, *type, *help;
        uint64_t value;
    } rows[] = {
        {"tercet_elections_total", "counter", "Elections that this node has started.", site->elections},
        {"tercet_shards_held", "gauge", "Shards with a replica on this node.", totals.held},
        {"tercet_shards_led", "gauge", "Shards that this node leads.", totals.led},
        {"tercet_replicas_out_of_sync", "gauge",
         "Replicas of the shards led here that sends do not wait for.", totals.out_of_sync},
        {"tercet_replication_lag_entries", "gauge",
         "Committed entries that replicas of the shards led here have yet to sync.", totals.lag},
        {"tercet_peers_connected", "gauge", "Other storage nodes with a link to this one.", totals.peers_up},
        {"tercet_snapshots_active", "gauge", "Snapshots being sent or received.",
         site->transfers + site->intakes},
        {"tercet_cache_bytes", "gauge", "Memory that holds recent bodies.", site->cache.used_bytes},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        metrics_single(out, rows[i].name, rows[i].type, rows[i].help, (double)rows[i].value);
    disk_write_metrics(&site->disk, out);
}

static unsigned leaderless_shards(const struct site *site)
{
    unsigned count = 0;
    for (uint32_t shard = 0; shard < site->shards; shard++) {
        const struct raft *raft = &site->rafts[shard];
        count += raft_active(raft) && cluster_wants_here(&site->cluster, shard) && !leader_serving(raft) &&
                 raft->following.leader == NULL;
    }
    return count;
}

static void log_if_stuck(struct host *host)
{
    const struct cluster *cluster = &host->site.cluster;
    const unsigned leaderless = leaderless_shards(&host->site);
    if (cluster->joined && leaderless == 0) {
        host->sound_at_ms = peers_now(&cluster->peers);
        host->stuck = false;
    }
    if (host->stuck || peers_now(&cluster->peers) - host->sound_at_ms < STUCK_MS)
        return;
    host->stuck = true;
    g_autoptr(GString) absent = g_string_new(NULL);
    TREE_EACH (node, cluster->peers.by_name) {
        const struct peer *peer = g_tree_node_value(node);
        if (peer_link(peer) == 0 && !peer->removed)
            g_string_append_printf(absent, "%s%s", absent->len == 0 ? "; no link to " : ", ", peer->name);
    }
    if (cluster->joined)
        log_warning("%u shards have no leader, and need two replicas with their data%s", leaderless,
                    absent->str);
    else
        log_warning("not part of a cluster yet: founding one needs every configured node%s", absent->str);
}

/* Nodes that start together elect leaders and fall in and out of sync. Only what outlasts that is news. */
static bool still_starting(struct host *host)
{
    struct site *site = &host->site;
    if (host->started)
        return false;
    const uint64_t now_ms = peers_now(&site->cluster.peers);
    if (host->starting_since_ms == 0)
        host->starting_since_ms = now_ms;
    const bool calm =
        site->news.won + site->news.lost == 0 && host_ready(host) && sum_shards(site).out_of_sync == 0;
    site->news.won = site->news.lost = 0;
    TREE_EACH (node, site->cluster.peers.by_name) {
        struct peer *peer = g_tree_node_value(node);
        peer->shards_left = calm ? 0 : peer->shards_left - MIN(peer->shards_left, peer->shards_rejoined);
        peer->shards_rejoined = 0;
    }
    host->started = calm || now_ms - host->starting_since_ms >= STUCK_MS;
    return !host->started;
}

void host_log_news(struct host *host)
{
    struct site *site = &host->site;
    log_if_stuck(host);
    if (still_starting(host))
        return;
    if (site->news.won + site->news.lost > 0)
        log_info("leading %u shards: took over %u and gave up %u", (unsigned)sum_shards(site).led,
                 site->news.won, site->news.lost);
    if (site->news.installed > 0)
        log_info("installed snapshots of %u shards", site->news.installed);
    if (site->news.erased > 0)
        log_info("erased %u replicas that have moved to other nodes", site->news.erased);
    if (site->news.repaired > 0)
        log_warning("repaired %u damaged log entries from peers; check this node's disk",
                    site->news.repaired);
    if (site->news.unrepaired > 0)
        log_error("%u reads met a damaged log entry, with no good copy in reach", site->news.unrepaired);
    memset(&site->news, 0, sizeof site->news);

    TREE_EACH (node, site->cluster.peers.by_name) {
        struct peer *peer = g_tree_node_value(node);
        if (peer->shards_left > 0)
            log_warning("node %s is out of sync on %u shards led here", peer->name, peer->shards_left);
        if (peer->shards_rejoined > 0)
            log_info("node %s is back in sync on %u shards led here", peer->name, peer->shards_rejoined);
        peer->shards_left = peer->shards_rejoined = 0;
    }
}
