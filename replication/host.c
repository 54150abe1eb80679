#include "replication/host.h"

#include "replication/host_state.h"
#include "replication/raft/checkpoint.h"
#include "replication/raft/election.h"
#include "replication/raft/events.h"
#include "replication/raft/form.h"
#include "replication/raft/intake.h"
#include "replication/raft/loader.h"
#include "replication/raft/steering.h"

enum {
    /* Shards that go quiet together must not hold up the loop together. */
    CHECKPOINTS_PER_TICK = 4,
    TICKS_PER_NEWS = 5,
    RETIRE_MS = 2000,
};

static bool stopped(const struct host *host)
{
    return host->failed || host->site.disk.condemned;
}

static void finish_retiring(void *context)
{
    struct host *host = context;
    void (*retired)(void *context) = host->retired;
    host->retired = NULL;
    retired(host->retired_context);
}

/* Done when no shard is led here that another node could lead. */
static void check_retirement(struct host *host)
{
    const struct site *site = &host->site;
    for (uint32_t shard = 0; shard < site->shards; shard++) {
        const struct raft *raft = &site->rafts[shard];
        if (election_winnable(raft) || !raft_vote_synced(raft) ||
            (raft->role == ROLE_LEADER && steering_has_successor(raft)))
            return;
    }
    timer_advance(site->env, &host->retire_timer, 0, finish_retiring, host);
}

static void end_turn(void *context)
{
    struct host *host = context;
    struct site *site = &host->site;
    while (!stopped(host) && !g_queue_is_empty(&site->awake)) {
        struct raft *raft = g_queue_pop_head_link(&site->awake)->data;
        raft->awake = false;
        raft_work(raft);
    }
    if (site->view_stale) {
        site->view_stale = false;
        host->options.view_changed(host->options.owner);
    }
    if (host->retired != NULL)
        check_retirement(host);
}

/* For events that may change the view without waking a shard. */
static void want_turn(struct host *host)
{
    timer_advance(host->site.env, &host->site.turn, 0, end_turn, host);
}

static void review_led_shards(struct host *host)
{
    for (uint32_t shard = 0; shard < host->site.shards; shard++) {
        struct raft *raft = &host->site.rafts[shard];
        if (raft->role != ROLE_LEADER)
            continue;
        raft->leader->review_due = raft->leader->progress_due = true;
        raft_wake(raft);
    }
    want_turn(host);
}

static void take_checkpoints(struct host *host)
{
    struct site *site = &host->site;
    unsigned taken = 0;
    for (uint32_t i = 0; i < site->shards && taken < CHECKPOINTS_PER_TICK; i++) {
        host->next_checkpoint = (host->next_checkpoint + 1) % site->shards;
        taken += checkpoint_tick(&site->rafts[host->next_checkpoint]);
    }
}

static void tick(void *context)
{
    struct host *host = context;
    struct site *site = &host->site;
    if (stopped(host))
        return;
    timer_start(site->env, &host->tick, site->cluster.peers.tick_ms, tick, host);
    for (uint32_t shard = 0; shard < site->shards; shard++)
        raft_tick(&site->rafts[shard]);
    peers_tick(&site->cluster.peers);
    take_checkpoints(host);
    if (site->cluster.peers.ticks % TICKS_PER_NEWS == 0)
        host_log_news(host);
    want_turn(host);
}

static void founding(void *context)
{
    struct site *site = context;
    for (uint32_t shard = 0; shard < site->cluster.founding->shards; shard++)
        checkpoint_found(site, shard);
}

static void meta_read(void *context, const struct store_rows *result)
{
    struct site *site = context;
    site->shards = site->cluster.founding->shards;
    site->rafts = g_new(struct raft, site->shards);
    for (uint32_t shard = 0; shard < site->shards; shard++)
        raft_init(&site->rafts[shard], site, shard);
    bool intact = !result->damaged;
    for (size_t i = 0; intact && i < result->count; i++)
        intact = loader_take_meta(site, &result->rows[i]);
    if (!intact)
        disk_condemn(&site->disk, "a shard's vote or checkpoint is damaged");
}

static void directory_changed(void *context)
{
    struct host *host = context;
    host->site.view_stale = true;
    review_led_shards(host);
}

static void joined(void *context)
{
    struct host *host = context;
    /* In one piece, as it is a few short rows for each shard. */
    disk_scan(&host->site.disk, key_space(SPACE_META), key_space(SPACE_DATA), SIZE_MAX, meta_read, host);
    directory_changed(host);
}

static void failed(void *context, const char *reason)
{
    struct host *host = context;
    host->failed = true;
    host->options.failed(host->options.owner, reason);
}

static void peer_changed(void *context, struct peer *peer, bool relinked)
{
    struct site *site = context;
    for (uint32_t shard = 0; shard < site->shards && !stopped(context); shard++)
        raft_peer_changed(&site->rafts[shard], peer, relinked);
    want_turn(context);
}

static bool is_malformed(struct site *site, const Pb__PeerMessage *message)
{
    if (message_well_formed(message))
        return false;
    env_count(site->env, "peer_message_malformed");
    return true;
}

static void received(void *context, struct peer *peer, const Pb__PeerMessage *message)
{
    struct site *site = context;
    if (message->shard >= site->shards || stopped(context) || is_malformed(site, message))
        return;
    raft_received(&site->rafts[message->shard], peer, message);
    if (site->view_stale)
        want_turn(context);
}

struct host *host_new(const struct host_options *options)
{
    static const struct cluster_listener listener = {
        .founding = founding,
        .joined = joined,
        .directory_changed = directory_changed,
        .failed = failed,
        .peer_changed = peer_changed,
        .received = received,
    };
    struct host *host = g_new0(struct host, 1);
    host->options = *options;
    struct site *site = &host->site;
    *site = (struct site){
        .env = options->env,
        .net = options->net,
        .config = options->config,
        .machine_ops = options->machine_ops,
        .owner = options->owner,
        .cache = {.budget_bytes = (uint64_t)options->config->cache_mib * 1024 * 1024},
        .names = g_string_chunk_new(256),
        .end_turn = end_turn,
    };
    disk_init(&site->disk, site->env, options->store);
    cluster_init(&site->cluster, &site->disk, site->net, site->config, options->self, &listener, host);
    timer_start(site->env, &host->tick, site->cluster.peers.tick_ms, tick, host);
    return host;
}

void host_free(struct host *host)
{
    struct site *site = &host->site;
    for (uint32_t shard = 0; shard < site->shards; shard++)
        raft_fini(&site->rafts[shard]);
    timer_stop(site->env, &site->turn);
    timer_stop(site->env, &host->tick);
    timer_stop(site->env, &host->retire_timer);
    cluster_fini(&site->cluster);
    disk_fini(&site->disk);
    g_string_chunk_free(site->names);
    g_free(site->rafts);
    g_free(host);
}

void host_received(struct host *host, link_id link, const Pb__PeerMessage *message)
{
    if (stopped(host))
        return;
    if (message->kind_case == PB__PEER_MESSAGE__KIND_OFFER ||
        message->kind_case == PB__PEER_MESSAGE__KIND_CHUNK) {
        if (!is_malformed(&host->site, message))
            intake_received(&host->site, link, message);
    } else {
        peers_received(&host->site.cluster.peers, link, message);
    }
}

void host_link_closed(struct host *host, link_id link)
{
    if (stopped(host))
        return;
    intake_link_closed(&host->site, link);
    peers_link_closed(&host->site.cluster.peers, link);
}

void host_set_directory(struct host *host, const Pb__Directory *directory)
{
    cluster_set_directory(&host->site.cluster, directory);
}

void host_set_full(struct host *host, bool full)
{
    if (host->site.cluster.full == full)
        return;
    host->site.cluster.full = full;
    peers_send_pulses(&host->site.cluster.peers);
    review_led_shards(host);
}

void host_retire(struct host *host, void (*done)(void *context), void *context)
{
    host->retired = done;
    host->retired_context = context;
    timer_start(host->site.env, &host->retire_timer, RETIRE_MS, finish_retiring, host);
    host->site.cluster.retiring = true;
    peers_send_pulses(&host->site.cluster.peers);
    review_led_shards(host);
}
