/* raft.h: the state of one node's part in one shard's Raft group. The rest of this folder builds on it,
 * up to events.h. */
#pragma once

#include "replication/cluster/cluster.h"
#include "replication/log/cache.h"
#include "replication/log/pins.h"
#include "replication/log/tail.h"
#include "replication/raft/membership.h"

/* What the shards of one node share. */
struct site {
    struct env *env;
    struct net *net;
    const struct config *config;
    const struct machine_ops *machine_ops;
    void *owner;
    struct disk disk;
    struct cluster cluster;
    struct cache cache;
    GStringChunk *names;

    struct raft *rafts; /* One for every shard, held here or not. They never move. */
    uint32_t shards;    /* 0 until they are loaded. */
    GQueue awake;
    struct timer turn;
    timer_fn *end_turn; /* Calls raft_work() for all that are awake. Its context is the site. */
    bool view_stale;

    unsigned transfers, intakes; /* Snapshots under way. */
    uint64_t elections;
    struct {
        unsigned won, lost, installed, erased, repaired, unrepaired;
    } news; /* Not yet in the operator's log. */
};

/* One machine, with the generation of keys that holds its durable form. */
struct replica {
    struct raft *raft;
    struct shelf shelf;
    void *machine;
    struct pins pins;
    GHashTable *cached;
    GTree *fetches; /* By index. */

    uint64_t saved_index; /* Of the latest checkpoint. */
    uint64_t saved_batch;
    uint64_t unsaved_bytes;
    uint64_t unsaved_since_ms;
    uint64_t applied_at_ms;
    GArray *kept; /* The sizes of the log between base and checkpoint; see checkpoint.c. */
};

enum role {
    ROLE_FOLLOWER,
    ROLE_CANDIDATE,
    ROLE_LEADER,
};

struct raft {
    struct site *site;
    uint32_t shard;
    GList awake_link;
    bool awake;

    uint64_t term;
    uint64_t voted_for;
    uint64_t removed_at;
    uint64_t vote_batch; /* The three above are on disk once this is. */

    struct replica *replica; /* NULL if the shard is not held here. */
    struct loader *loader;   /* Until the replica is loaded, the shard hears nothing. */
    struct intake *intake;   /* A snapshot on its way in. */
    struct tail tail;
    uint64_t synced;
    uint64_t commit;
    uint64_t applied;
    uint64_t floor; /* No replica needs the log up to here. */
    struct {
        uint64_t batch, last;
    } writes[2]; /* Where the log ends in each batch that is not yet synced, by parity. */

    struct membership membership; /* The latest in the log, which is the one in force. */
    uint64_t membership_index;
    struct peer *peers[MEMBERS_MAX]; /* By seat; NULL for members on this node. */
    int seat;                        /* This replica's, or -1. */
    struct membership applied_membership;

    enum role role;
    struct leader *leader; /* Set while the role is ROLE_LEADER. */
    struct {
        struct peer *leader; /* NULL when none has been heard lately. */
        uint64_t heard_at_ms;
        uint64_t epoch;
        uint64_t accepted; /* The log is known to be the leader's up to here. */
        uint64_t acked;
        bool ack_due;
        bool caught_up;
    } following;
    struct {
        struct timer timer;
        unsigned attempts;
        bool pre_voting;
        bool requests_due;    /* These two wait for the vote to be synced. */
        struct peer *granted; /* Who is still to be told. */
        uint64_t pre_votes[MEMBERS_MAX];
        uint64_t votes[MEMBERS_MAX];
        uint64_t stalled_id; /* The leader that handed over because of its disk. */
        uint64_t inquire_at_ms;
    } election;
};

void raft_wake(struct raft *raft);

/* It is held here and loaded. */
bool raft_active(const struct raft *raft);
bool raft_votes(const struct raft *raft);
uint64_t raft_now(const struct raft *raft);
uint64_t raft_timeout_ms(const struct raft *raft);
void raft_count(const struct raft *raft,
                const char *event); /* Stops the node, since data may be at stake: the peer has claimed what
                                     * Raft's rules exclude. The caller must leave the message at that. */
void raft_accuse(struct raft *raft, const struct peer *peer, const char *deed);

/* Fills in the shard and the term. */
void raft_send(struct raft *raft, struct peer *to, Pb__PeerMessage *message);
/* The seat of the peer's present member id, or -1. */
int raft_seat_of(const struct raft *raft, const struct peer *peer);

void raft_save_vote(struct raft *raft);
bool raft_vote_synced(const struct raft *raft);

Pb__Position raft_last(const struct raft *raft);
/* By Raft's rule for which log is more up to date. */
int position_order(const Pb__Position *left, const Pb__Position *right);
/* Wakes the shard once the open batch is synced, and counts the log as synced up to its present end. */
void raft_await_sync(struct raft *raft);
