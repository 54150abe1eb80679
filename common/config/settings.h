/* settings.h: every setting of a cluster. docs/configuration.md describes each. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/base/log.h"
#include "common/config/schema.h"

#define DEFAULT_ACCOUNT "000000000000"

enum {
    CLUSTER_SHARDS_MAX = 4096
};

struct node_config {
    char *name;
    char *zone;
    char *address;      /* host:port for other processes. */
    char *http_address; /* host:port for /healthz, /readyz and /metrics. */
};

struct credential {
    char *key;
    char *secret;
    char *account;
    bool admin;
};

/* The first key seals messages and signs receipt handles; all of them open and verify. */
struct cluster_key {
    uint32_t id;
    char *secret; /* Base64 of 32 bytes. */
};

struct declared_queue {
    char *name;
    char *account; /* NULL for that of the first credential. */
    struct name_value *attributes;
    unsigned attributes_count;
    struct name_value *tags;
    unsigned tags_count;
};

enum throttle_error {
    THROTTLE_ERROR_THROTTLING_EXCEPTION,
    THROTTLE_ERROR_REQUEST_THROTTLED,
};

enum stale_receipts {
    STALE_RECEIPTS_IGNORE,
    STALE_RECEIPTS_HONOUR,
};

enum short_poll {
    SHORT_POLL_INFORMED,
    SHORT_POLL_BLIND,
};

enum standard_acks {
    STANDARD_ACKS_LEADER,
    STANDARD_ACKS_REPLICATED,
};

/* Absolute paths, each NULL if unset. A key that has no file of its own is in its certificate's. */
struct secret_files {
    char *node_ca;
    char *node_certificate;
    char *node_key;
    char *https_certificate;
    char *https_key;
    char *metrics_token_file;
};

struct config {
    struct node_config *nodes; /* Those that found the cluster; others are learnt from them. */
    unsigned nodes_count;
    struct credential *credentials;
    unsigned credentials_count;
    struct cluster_key *keys;
    unsigned keys_count;
    struct declared_queue *queues;
    unsigned queues_count;
    struct secret_files files;

    char *region;     /* us-east-1 */
    char *public_url; /* NULL; has no trailing slash. */
    bool insecure_any_credentials;
    bool cooldowns; /* true */
    bool faults;
    enum log_level log_level; /* info */
    uint32_t metrics_queues;  /* 1000 queues have series of their own in each process. */

    uint32_t standard_partitions; /* 3 */
    uint32_t standard_in_flight;  /* 120000 */
    uint32_t fifo_partitions;     /* 8 */
    uint32_t fifo_window;         /* 20000 */
    uint32_t fifo_tps;            /* 300; 0 lifts the limit. */
    enum throttle_error throttle_error;
    enum stale_receipts stale_receipts;
    enum short_poll short_poll;
    enum standard_acks standard_acks;
    uint32_t standard_tail; /* 1024 entries of a shard may be answered before they commit. */

    uint32_t shards;              /* 48; read only when the cluster is founded. */
    uint32_t min_copies;          /* 2 */
    uint32_t election_timeout_ms; /* 500; also how long a replica may lag and still be in sync. */
    uint32_t request_timeout_ms;  /* 5000; how long a front end retries before it answers 503. */
    uint32_t dead_after_s;        /* 300 */
    uint32_t zone_delay_ms;       /* 0; added each way between zones. */

    uint32_t cached_queues;     /* 200000 for each front end. */
    uint32_t max_connections;   /* 20000 for each front end. */
    uint32_t client_timeout_s;  /* 60 to send a request, and again to read its reply. */
    uint32_t upload_budget_mib; /* 128, for a front end's request bodies that are still arriving. */

    uint32_t memory_budget_mib; /* 2048, for a node's index of messages. */
    uint32_t disk_reserve_mib;  /* 256; sends stop when less is free. */
    uint32_t cache_mib;         /* 32, for a node's recent bodies. */
    uint32_t checkpoint_kib;    /* 4096 of a shard's log between checkpoints, when busy. */
    uint32_t catch_up_kib;      /* 262144 of a shard's log is kept for a replica that lags. */
};

/* The name, type, range and default of each. */
extern const struct schema config_schema;

/* Whether the text will do as the name of a node or a zone, and as a host:port. */
bool config_is_name(const char *text);
bool config_is_address(const char *text);
