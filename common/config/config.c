/* Layers the sources of settings, and checks what no single value can show. */
#include "common/config/config.h"

#include <string.h>

#include "common/base/bounds.h"
#include "common/base/error.h"

#define VARIABLE_PREFIX "TERCET_"

struct loaded_config {
    struct config config;
    struct arena arena;
    char *path;
    GStrv overrides;
};

struct config config_defaults(void)
{
    struct config config;
    schema_init(&config_schema, &config);
    return config;
}

bool config_is_variable(const char *name)
{
    return g_str_has_prefix(name, VARIABLE_PREFIX) &&
           schema_find(&config_schema, name + strlen(VARIABLE_PREFIX)) != NULL;
}

/* Others share the prefix (Kubernetes sets TERCET_PORT and more for a Service named tercet), so an
 * unknown variable is refused only when it looks like a misspelt setting. */
static bool read_variable(struct loaded_config *loaded, const char *name, GError **error)
{
    const char *value = g_getenv(name);
    if (!g_str_has_prefix(name, VARIABLE_PREFIX) || value == NULL || *value == '\0')
        return true;
    bool typo = false;
    const struct field *field = schema_nearest(&config_schema, name + strlen(VARIABLE_PREFIX), &typo);
    if (config_is_variable(name))
        return schema_read_field(&config_schema, field, &loaded->config, &loaded->arena, value, name, error);
    g_autofree char *meant = g_ascii_strup(field->name, -1);
    return !typo || FAIL(error, "unknown variable %s; did you mean " VARIABLE_PREFIX "%s?", name, meant);
}

static bool read_override(struct loaded_config *loaded, const char *override, GError **error)
{
    g_autofree char *name = g_strndup(override, strcspn(override, "=: "));
    const char *rest = override + strlen(name);
    rest += strspn(rest, " ");
    const struct field *field = schema_find(&config_schema, name);
    if (field == NULL)
        return schema_refuse_key(&config_schema, name, "--set", error);
    if (*rest != '=')
        return FAIL(error, "--set takes key=value, as in --set %s=...", field->name);
    if (!schema_read_field(&config_schema, field, &loaded->config, &loaded->arena, rest + 1, "--set", error))
        return false;
    g_autofree char *variable = g_ascii_strup(field->name, -1);
    const bool secret = (g_str_equal(field->name, "credentials") && loaded->config.credentials_count > 0) ||
                        (g_str_equal(field->name, "keys") && loaded->config.keys_count > 0);
    return !secret ||
           FAIL(error,
                "--set %s would show secrets to every user of this machine; use the file or " VARIABLE_PREFIX
                "%s",
                field->name, variable);
}

/* Links are not followed, since a rotation may point them elsewhere. */
static void anchor_paths(struct loaded_config *loaded, const char *directory)
{
    for (const struct field *field = config_schema.fields; field < config_schema.fields + config_schema.count;
         field++) {
        char **path = G_STRUCT_MEMBER_P(&loaded->config, field->offset);
        if (field->path && *path != NULL) {
            g_autofree char *absolute = g_canonicalize_filename(*path, directory);
            *path = arena_strdup(&loaded->arena, absolute);
        }
    }
}

static bool read_file(struct loaded_config *loaded, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(loaded->path, NULL);
    g_autofree char *directory = g_path_get_dirname(absolute);
    if (!schema_read_file(&config_schema, &loaded->config, &loaded->arena, loaded->path, error))
        return false;
    anchor_paths(loaded, directory);
    return true;
}

static bool check_files(const struct secret_files *files, GError **error)
{
    if ((files->node_certificate == NULL) != (files->node_ca == NULL))
        return FAIL(error, "node_certificate and node_ca must be set together");
    if (files->node_key != NULL && files->node_certificate == NULL)
        return FAIL(error, "node_key needs node_certificate");
    return files->https_key == NULL || files->https_certificate != NULL ||
           FAIL(error, "https_key needs https_certificate");
}

static GHashTable *new_set(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static bool check_nodes(const struct config *config, GError **error)
{
    g_autoptr(GHashTable) names = new_set();
    g_autoptr(GHashTable) addresses = new_set();
    g_autoptr(GHashTable) zones = new_set();
    for (unsigned i = 0; i < config->nodes_count; i++) {
        const struct node_config *node = &config->nodes[i];
        if (!g_hash_table_add(names, g_strdup(node->name)))
            return FAIL(error, "nodes: two are named %s", node->name);
        if (!g_hash_table_add(addresses, g_strdup(node->address)))
            return FAIL(error, "nodes: two have the address %s", node->address);
        if (strcmp(node->address, node->http_address) == 0)
            return FAIL(error, "nodes: %s needs different ports for address and http_address", node->name);
        g_hash_table_add(zones, g_strdup(node->zone));
    }
    if (config->nodes_count > 0 && g_hash_table_size(zones) != ZONE_COUNT)
        return FAIL(error, "nodes: they must lie in exactly three zones, not %u", g_hash_table_size(zones));
    return true;
}

static bool check_credentials(const struct config *config, GError **error)
{
    g_autoptr(GHashTable) keys = new_set();
    for (unsigned i = 0; i < config->credentials_count; i++)
        if (!g_hash_table_add(keys, g_strdup(config->credentials[i].key)))
            return FAIL(error, "credentials: entry %u has the same key as an earlier one", i + 1);
    return true;
}

static bool check_keys(const struct config *config, GError **error)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(g_int_hash, g_int_equal);
    for (unsigned i = 0; i < config->keys_count; i++)
        if (!g_hash_table_add(ids, &config->keys[i].id))
            return FAIL(error, "keys: two have the id %u", config->keys[i].id);
    return true;
}

static bool check_queues(const struct config *config, GError **error)
{
    const char *usual = config->credentials_count > 0 ? config->credentials[0].account : DEFAULT_ACCOUNT;
    g_autoptr(GHashTable) names = new_set();
    for (unsigned i = 0; i < config->queues_count; i++) {
        const struct declared_queue *queue = &config->queues[i];
        if (!g_hash_table_add(names, g_strconcat(queue->account ? queue->account : usual, queue->name, NULL)))
            return FAIL(error, "queues: %.80s is declared twice", queue->name);
    }
    return true;
}

bool config_check(const struct config *config, GError **error)
{
    return check_nodes(config, error) && check_credentials(config, error) && check_keys(config, error) &&
           check_queues(config, error) && check_files(&config->files, error);
}

static void trim_slashes(char *url)
{
    while (url != NULL && g_str_has_suffix(url, "/"))
        url[strlen(url) - 1] = '\0';
}

struct config *config_load(const char *path, const char *const *overrides, GError **error)
{
    struct loaded_config *loaded = g_new0(struct loaded_config, 1);
    struct config *config = &loaded->config;
    *config = config_defaults();
    loaded->path = g_strdup(path);
    loaded->overrides = g_strdupv((char **)overrides);
    bool ok = path == NULL || read_file(loaded, error);
    g_auto(GStrv) variables = g_listenv();
    for (size_t i = 0; ok && variables[i] != NULL; i++)
        ok = read_variable(loaded, variables[i], error);
    for (size_t i = 0; ok && overrides != NULL && overrides[i] != NULL; i++)
        ok = read_override(loaded, overrides[i], error);
    if (!ok || !config_check(config, error)) {
        config_free(config);
        return NULL;
    }
    trim_slashes(config->public_url);
    anchor_paths(loaded, NULL);
    return config;
}

void config_free(struct config *config)
{
    struct loaded_config *loaded = (struct loaded_config *)config;
    if (loaded == NULL)
        return;
    arena_clear(&loaded->arena);
    g_free(loaded->path);
    g_strfreev(loaded->overrides);
    g_free(loaded);
}

struct config *config_load_again(const struct config *config, GError **error)
{
    const struct loaded_config *loaded = (const struct loaded_config *)config;
    return config_load(loaded->path, (const char *const *)loaded->overrides, error);
}

const char **config_files(const struct config *config)
{
    const struct loaded_config *loaded = (const struct loaded_config *)config;
    const char **paths = g_new0(const char *, config_schema.count + 2);
    size_t count = 0;
    if (loaded->path != NULL)
        paths[count++] = loaded->path;
    for (const struct field *field = config_schema.fields; field < config_schema.fields + config_schema.count;
         field++)
        if (field->path && G_STRUCT_MEMBER(char *, config, field->offset) != NULL)
            paths[count++] = G_STRUCT_MEMBER(char *, config, field->offset);
    return paths;
}

const struct cluster_key *config_find_key(const struct config *config, uint32_t id)
{
    for (unsigned i = 0; i < config->keys_count; i++)
        if (config->keys[i].id == id)
            return &config->keys[i];
    return NULL;
}

const char *config_scheme(const struct config *config)
{
    return config->files.https_certificate != NULL ? "https" : "http";
}
