/* config.h: reads the settings of a cluster. One YAML file holds them for every process; TERCET_*
 * variables override the file, and --set overrides both. */
#pragma once

#include "common/config/settings.h"

/* Every setting at its default, with no nodes, credentials, keys or queues. Needs no freeing. */
struct config config_defaults(void);

/* Reads the file (NULL for none), the environment, and `overrides`, a NULL-terminated list of
 * key=value (NULL for none). An error is one line that names the cause. */
struct config *config_load(const char *path, const char *const *overrides, GError **error);
void config_free(struct config *config);
/* These two take a config that config_load() made. The first reads its sources again. The second lists its
 * file and those that it names, ending with NULL, for g_free(). */
struct config *config_load_again(const struct config *config, GError **error);
const char **config_files(const struct config *config);

/* What config_load() checks beyond single values. */
bool config_check(const struct config *config, GError **error);

/* "http" or "https": what front ends serve. */
const char *config_scheme(const struct config *config);
/* NULL if there is no such key. */
const struct cluster_key *config_find_key(const struct config *config, uint32_t id);

/* Whether an environment variable of this name overrides a setting. */
bool config_is_variable(const char *name);
