/* tercet init */
#include <stdio.h>
#include <stdlib.h>

#include "common/base/command_line.h"
#include "common/base/error.h"
#include "common/config/settings.h"
#include "deploy/commands/commands.h"
#include "deploy/local/layout.h"
#include "deploy/secrets/authority.h"
#include "deploy/secrets/folder.h"
#include "deploy/secrets/random.h"

#define HEADING \
    "# The settings of a Tercet cluster. Keep a copy: without these keys, its messages cannot be read.\n"

enum {
    DEFAULT_PORT = 9324,
    HTTP_PORT_OFFSET = 40, /* As in a local cluster. */
};

static const struct usage usage = {
    .summary =
        "Makes a new cluster's configuration: access keys, a cluster key, a certificate authority and\n"
        "certificates. It replaces no file.",
    .examples = "  tercet init\n"
                "  tercet init --dir /etc/tercet --host sqs.example.com \\\n"
                "      --node a1,a,10.0.1.5:9344 --node b1,b,10.0.2.5:9344 --node c1,c,10.0.3.5:9344\n",
};

struct request {
    char *dir;
    GStrv nodes;
    GStrv hosts;
    GStrv overrides;
    gboolean https;
};

static char *usual_http_address(struct arena *arena, const char *address)
{
    const char *colon = strrchr(address, ':');
    return arena_printf(arena, "%.*s:%ld", (int)(colon - address), address,
                        strtol(colon + 1, NULL, 10) + HTTP_PORT_OFFSET);
}

static bool parse_node(struct node_config *node, struct arena *arena, const char *text, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", 0);
    const guint count = g_strv_length(parts);
    if ((count == 3 || count == 4) && config_is_name(parts[0]) && config_is_name(parts[1]) &&
        config_is_address(parts[2])) {
        *node = (struct node_config){
            .name = arena_strdup(arena, parts[0]),
            .zone = arena_strdup(arena, parts[1]),
            .address = arena_strdup(arena, parts[2]),
            .http_address = count == 4 ? arena_strdup(arena, parts[3]) : usual_http_address(arena, parts[2]),
        };
        if (config_is_address(node->http_address))
            return true;
    }
    return FAIL(error, "--node takes NAME,ZONE,HOST:PORT and perhaps ,HTTP_HOST:PORT, not \"%.80s\"", text);
}

static bool set_nodes(struct config *config, struct arena *arena, GStrv given, GError **error)
{
    if (given == NULL && config->nodes_count > 0)
        return true;
    config->nodes_count = given == NULL ? ZONE_COUNT : g_strv_length(given);
    config->nodes = ARENA_NEW(arena, struct node_config, config->nodes_count);
    for (unsigned i = 0; i < config->nodes_count; i++) {
        if (given == NULL)
            config->nodes[i] = layout_node(arena, DEFAULT_PORT, (int)i);
        else if (!parse_node(&config->nodes[i], arena, given[i], error))
            return false;
    }
    return config_check(config, error);
}

static char *environment_file(const struct credential *credential)
{
    return g_strdup_printf("AWS_ACCESS_KEY_ID=%s\nAWS_SECRET_ACCESS_KEY=%s\n", credential->key,
                           credential->secret);
}

static bool write_folder(const struct request *request, struct config config, struct arena *arena,
                         const char *const *hosts, GError **error)
{
    struct credential credentials[] = {
        {.key = "app-1", .secret = random_secret(arena), .account = DEFAULT_ACCOUNT},
        {.key = "admin-1", .secret = random_secret(arena), .account = DEFAULT_ACCOUNT, .admin = true},
    };
    config.credentials = credentials;
    config.credentials_count = G_N_ELEMENTS(credentials);
    config.keys = &(struct cluster_key){.id = 1, .secret = random_cluster_key(arena)};
    config.keys_count = 1;
    config.files = (struct secret_files){.node_ca = FOLDER_TRUSTED,
                                         .node_certificate = FOLDER_NODE,
                                         .https_certificate = request->https ? FOLDER_HTTPS : NULL,
                                         .metrics_token_file = FOLDER_TOKEN};
    g_autofree char *settings = schema_write(&config_schema, &config);
    struct identity authority = authority_new();
    const struct folder_file files[] = {
        {FOLDER_CONFIG, g_strconcat(HEADING, settings, NULL)},
        {FOLDER_TRUSTED, pem_write(NULL, authority.chain)},
        {FOLDER_AUTHORITY, pem_write(authority.key, authority.chain)},
        {FOLDER_NODE, authority_issue_node(&authority, CERTIFICATE_DAYS)},
        {FOLDER_HTTPS, request->https ? authority_issue_https(&authority, hosts, CERTIFICATE_DAYS) : NULL},
        {FOLDER_TOKEN, g_strconcat(random_secret(arena), "\n", NULL)},
        {"app.env", environment_file(&credentials[0])},
        {"admin.env", environment_file(&credentials[1])},
    };
    const bool written = folder_create(request->dir, files, G_N_ELEMENTS(files), error);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        g_free(files[i].text);
    identity_clear(&authority);
    return written;
}

static void print_guide(const struct request *request)
{
    printf("Made a cluster's configuration in %s:\n\n"
           "  " FOLDER_CONFIG "    Settings and keys. Keep a copy: without it, messages cannot be read.\n"
           "  " FOLDER_TRUSTED "         The authority to trust; clients name it in AWS_CA_BUNDLE.\n"
           "  " FOLDER_NODE "       The certificate for node traffic.\n%s"
           "  " FOLDER_TOKEN "  Lets a scraper see the metrics of each queue.\n"
           "  app.env        An access key for applications.\n"
           "  admin.env      An access key for the tercet command.\n"
           "  " FOLDER_AUTHORITY "         Signs certificates. Keep it off the servers.\n\n"
           "Give storage nodes only their part, which tercet storage-config copies.\n"
           "To try it on this machine: tercet up --config %s/" FOLDER_CONFIG "\n",
           request->dir,
           request->https ? "  " FOLDER_HTTPS "      The front ends' certificate for HTTPS.\n" : "",
           request->dir);
}

static int initialise(const struct request *request)
{
    g_autoptr(GError) error = NULL;
    struct arena arena = {0};
    g_auto(GStrv) hosts = folder_hosts(request->hosts, &error);
    struct config *config =
        hosts == NULL ? NULL : config_load(NULL, (const char *const *)request->overrides, &error);
    int status = EXIT_USAGE;
    if (config != NULL && set_nodes(config, &arena, request->nodes, &error))
        status = write_folder(request, *config, &arena, (const char *const *)hosts, &error) ? EXIT_SUCCESS
                                                                                            : EXIT_FAILURE;
    config_free(config);
    arena_clear(&arena);
    if (status != EXIT_SUCCESS)
        return command_line_fail(status, "%s", error->message);
    print_guide(request);
    return status;
}

int command_init(int argc, char **argv)
{
    struct request request = {.https = true};
    const GOptionEntry entries[] = {
        {"dir", 0, 0, G_OPTION_ARG_FILENAME, &request.dir, "Where to write the files (" FOLDER_DEFAULT ")",
         "DIR"},
        {"node", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.nodes,
         "A storage node; repeat it for each (default: three on loopback)", "NAME,ZONE,HOST:PORT"},
        FOLDER_HOST_OPTION(&request.hosts),
        {"no-https", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &request.https,
         "Front ends serve plain HTTP, as behind a proxy that does TLS", NULL},
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.overrides, "A setting to write", "KEY=VALUE"},
        G_OPTION_ENTRY_NULL,
    };
    const bool parsed = command_line_parse(&argc, &argv, &usage, entries);
    if (request.dir == NULL)
        request.dir = g_strdup(FOLDER_DEFAULT);
    const int status = parsed ? initialise(&request) : EXIT_USAGE;
    g_free(request.dir);
    g_strfreev(request.nodes);
    g_strfreev(request.hosts);
    g_strfreev(request.overrides);
    return status;
}
