/* tercet storage-config */
#include <stdio.h>
#include <stdlib.h>

#include "common/base/command_line.h"
#include "common/config/config.h"
#include "common/config/settings.h"
#include "deploy/commands/commands.h"
#include "deploy/secrets/folder.h"

#define HEADING "# For storage nodes, without the cluster's keys. Made by tercet storage-config.\n"

static const struct usage usage = {
    .summary =
        "Copies what storage nodes need of a cluster's configuration: the settings, the certificates for\n"
        "node traffic and the metrics token. With these, nobody can decrypt a message or sign a request.\n"
        "It replaces no file.",
    .examples = "  tercet storage-config --config secrets/tercet.yaml --dir secrets/storage\n",
};

/* Reads the file that a setting names, if any, and points the setting at the copy. */
static bool take_file(struct folder_file *copy, char **setting, const char *source_dir, GError **error)
{
    if (*setting == NULL)
        return true;
    g_autofree char *path = g_canonicalize_filename(*setting, source_dir);
    *setting = (char *)copy->name;
    return g_file_get_contents(path, &copy->text, NULL, error);
}

static bool write_folder(const char *dir, struct config config, const char *source_dir, GError **error)
{
    config.credentials_count = 0;
    config.keys_count = 0;
    config.queues_count = 0;
    config.files.https_certificate = NULL;
    config.files.https_key = NULL;
    struct folder_file files[] = {
        {.name = FOLDER_CONFIG}, {.name = FOLDER_TRUSTED}, {.name = FOLDER_NODE},
        {.name = "node.key"},    {.name = FOLDER_TOKEN},
    };
    bool ok = take_file(&files[1], &config.files.node_ca, source_dir, error) &&
              take_file(&files[2], &config.files.node_certificate, source_dir, error) &&
              take_file(&files[3], &config.files.node_key, source_dir, error) &&
              take_file(&files[4], &config.files.metrics_token_file, source_dir, error);
    g_autofree char *settings = schema_write(&config_schema, &config);
    files[0].text = g_strconcat(HEADING, settings, NULL);
    ok = ok && folder_create(dir, files, G_N_ELEMENTS(files), error);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        g_free(files[i].text);
    return ok;
}

/* Reads the file alone: this shell's TERCET_* variables would reach the storage nodes and no front end. */
static bool copy_config(const char *path, const char *dir, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *source_dir = g_path_get_dirname(absolute);
    struct arena arena = {0};
    struct config config = config_defaults();
    const bool copied = schema_read_file(&config_schema, &config, &arena, path, error) &&
                        write_folder(dir, config, source_dir, error);
    arena_clear(&arena);
    return copied;
}

int command_storage_config(int argc, char **argv)
{
    g_autofree char *path = NULL;
    g_autofree char *dir = NULL;
    const GOptionEntry entries[] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &path, "The cluster's configuration", "FILE"},
        {"dir", 0, 0, G_OPTION_ARG_FILENAME, &dir, "Where to write the storage nodes' files", "DIR"},
        G_OPTION_ENTRY_NULL,
    };
    if (!command_line_parse(&argc, &argv, &usage, entries))
        return EXIT_USAGE;
    if (path == NULL || dir == NULL)
        return command_line_fail(EXIT_USAGE, "--config and --dir are required; see --help");
    g_autoptr(GError) error = NULL;
    if (!copy_config(path, dir, &error))
        return command_line_fail(EXIT_FAILURE, "%s", error->message);
    printf("Wrote the storage nodes' files in %s\n", dir);
    return EXIT_SUCCESS;
}
