#include "common/config/settings.h"

#include <string.h>

#include "common/base/bounds.h"

#define LETTERS_AND_DIGITS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS

static bool consists_of(const char *text, const char *allowed, size_t length_max)
{
    return text[strspn(text, allowed)] == '\0' && strlen(text) <= length_max;
}

bool config_is_name(const char *text)
{
    return g_ascii_isalnum(*text) && consists_of(text, LETTERS_AND_DIGITS "-_.", 63);
}

bool config_is_address(const char *text)
{
    const char *colon = strrchr(text, ':');
    if (colon == NULL || colon == text ||
        !g_ascii_string_to_unsigned(colon + 1, 10, 1, UINT16_MAX, NULL, NULL))
        return false;
    if (*text == '[')
        return colon[-1] == ']' && text + 1 + strspn(text + 1, "abcdefABCDEF:." G_CSET_DIGITS) == colon - 1;
    return text + strspn(text, LETTERS_AND_DIGITS "-_.") == colon;
}

static bool is_account(const char *text)
{
    return strlen(text) == 12 && consists_of(text, G_CSET_DIGITS, 12);
}

/* A signature's header cannot carry a key with a slash, a comma or a space. */
static bool is_access_key(const char *text)
{
    return consists_of(text, LETTERS_AND_DIGITS "-_.@+", 128);
}

static bool is_base64_of_32_bytes(const char *text)
{
    return strspn(text, LETTERS_AND_DIGITS "+/") == 43 && strcmp(text + 43, "=") == 0;
}

static bool is_base_url(const char *text)
{
    g_autoptr(GUri) url = g_uri_parse(text, G_URI_FLAGS_ENCODED, NULL);
    if (url == NULL || strpbrk(text, " \t\r\n?#@") != NULL || g_strcmp0(g_uri_get_host(url), "") <= 0)
        return false;
    return strcmp(g_uri_get_scheme(url), "http") == 0 || strcmp(g_uri_get_scheme(url), "https") == 0;
}

#define NAME .accepts = config_is_name, .expected = "up to 63 letters, digits, hyphens, underscores and dots"
#define ADDRESS .accepts = config_is_address, .expected = "host:port"
#define ACCOUNT .accepts = is_account, .expected = "12 digits"

static const struct field node_fields[] = {
    {FIELD(struct node_config, name, FIELD_TEXT), .required = true, NAME},
    {FIELD(struct node_config, zone, FIELD_TEXT), .required = true, NAME},
    {FIELD(struct node_config, address, FIELD_TEXT), .required = true, ADDRESS},
    {FIELD(struct node_config, http_address, FIELD_TEXT), .required = true, ADDRESS},
};
static const struct schema node_schema = SCHEMA(struct node_config, node_fields);

static const struct field credential_fields[] = {
    {FIELD(struct credential, key, FIELD_TEXT), .required = true, .accepts = is_access_key,
     .expected = "up to 128 letters, digits and characters from -_.@+"},
    {FIELD(struct credential, secret, FIELD_TEXT), .required = true, .secret = true},
    {FIELD(struct credential, account, FIELD_TEXT), .initial_text = DEFAULT_ACCOUNT, ACCOUNT},
    {FIELD(struct credential, admin, FIELD_BOOL)},
};
static const struct schema credential_schema = SCHEMA(struct credential, credential_fields);

static const struct field key_fields[] = {
    {FIELD(struct cluster_key, id, FIELD_NUMBER), .required = true, .min = 1, .max = UINT32_MAX},
    {FIELD(struct cluster_key, secret, FIELD_TEXT), .required = true, .secret = true,
     .accepts = is_base64_of_32_bytes, .expected = "32 bytes in base64, as from \"openssl rand -base64 32\""},
};
static const struct schema key_schema = SCHEMA(struct cluster_key, key_fields);

static const struct field queue_fields[] = {
    {FIELD(struct declared_queue, name, FIELD_TEXT), .required = true},
    {FIELD(struct declared_queue, account, FIELD_TEXT), ACCOUNT},
    {FIELD_MANY(struct declared_queue, attributes, FIELD_MAP), .json_values = true},
    {FIELD_MANY(struct declared_queue, tags, FIELD_MAP)},
};
static const struct schema queue_schema = SCHEMA(struct declared_queue, queue_fields);

#define LIST(member, schema)                                              \
    {                                                                     \
        FIELD_MANY(struct config, member, FIELD_LIST), .items = &(schema) \
    }
#define BOOL(member, value)                                          \
    {                                                                \
        FIELD(struct config, member, FIELD_BOOL), .initial = (value) \
    }
#define NUMBER(member, value, lowest, highest)                                                            \
    {                                                                                                     \
        FIELD(struct config, member, FIELD_NUMBER), .initial = (value), .min = (lowest), .max = (highest) \
    }
#define CHOICE(member, value, ...)                                                                       \
    {                                                                                                    \
        FIELD(struct config, member, FIELD_CHOICE), .initial = (value), .choices = (const char *const[]) \
        {                                                                                                \
            __VA_ARGS__, NULL                                                                            \
        }                                                                                                \
    }

#define PATH(member)                                                                                       \
    {                                                                                                      \
        .name = #member, .type = FIELD_TEXT, .offset = offsetof(struct config, files.member), .path = true \
    }

static const struct field config_fields[] = {
    {FIELD(struct config, region, FIELD_TEXT), .initial_text = "us-east-1", NAME},
    {FIELD(struct config, public_url, FIELD_TEXT), .accepts = is_base_url,
     .expected = "an http:// or https:// URL with no query"},
    BOOL(insecure_any_credentials, false),
    BOOL(cooldowns, true),
    BOOL(faults, false),
    CHOICE(log_level, LOG_LEVEL_INFO, "debug", "info", "warning", "error"),
    NUMBER(metrics_queues, 1000, 0, 100000),

    NUMBER(standard_partitions, 3, 1, PARTITIONS_MAX),
    NUMBER(standard_in_flight, 120000, 1, 100000000),
    NUMBER(fifo_partitions, 8, 1, PARTITIONS_MAX),
    NUMBER(fifo_window, 20000, 1, 100000000),
    NUMBER(fifo_tps, 300, 0, 1000000),
    CHOICE(throttle_error, THROTTLE_ERROR_THROTTLING_EXCEPTION, "ThrottlingException", "RequestThrottled"),
    CHOICE(stale_receipts, STALE_RECEIPTS_IGNORE, "ignore", "honour"),
    CHOICE(short_poll, SHORT_POLL_INFORMED, "informed", "blind"),
    CHOICE(standard_acks, STANDARD_ACKS_LEADER, "leader", "replicated"),
    NUMBER(standard_tail, 1024, 1, 1000000),

    NUMBER(shards, 48, 2, CLUSTER_SHARDS_MAX),
    NUMBER(min_copies, 2, 2, ZONE_COUNT),
    NUMBER(election_timeout_ms, 500, 50, 60000),
    NUMBER(request_timeout_ms, 5000, 100, 60000),
    NUMBER(zone_delay_ms, 0, 0, 1000),
    NUMBER(dead_after_s, 300, 1, 31536000),

    NUMBER(cached_queues, 200000, 1, 100000000),
    NUMBER(max_connections, 20000, 1, 1000000),
    NUMBER(client_timeout_s, 60, 1, 900),
    NUMBER(upload_budget_mib, 128, 16, 1048576),

    NUMBER(memory_budget_mib, 2048, 1, 16777216),
    NUMBER(disk_reserve_mib, 256, 0, UINT32_MAX),
    NUMBER(cache_mib, 32, 0, 1048576),
    NUMBER(checkpoint_kib, 4096, 1, 1048576),
    NUMBER(catch_up_kib, 262144, 0, 1073741824),

    PATH(node_ca),
    PATH(node_certificate),
    PATH(node_key),
    PATH(https_certificate),
    PATH(https_key),
    PATH(metrics_token_file),

    LIST(nodes, node_schema),
    LIST(credentials, credential_schema),
    LIST(keys, key_schema),
    LIST(queues, queue_schema),
};
const struct schema config_schema = SCHEMA(struct config, config_fields);
