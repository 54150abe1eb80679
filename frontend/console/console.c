#include "frontend/console/console.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "common/base/check.h"
#include "frontend/console/assets.h"

#define CONSOLE "/console"

static const char *const fixed_headers[][2] = {
    /* With no trusted types, the browser refuses to parse any string as markup or code. */
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'; trusted-types 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    /* Names stay the same across upgrades, so a browser must check its copy's ETag. */
    {MHD_HTTP_HEADER_CACHE_CONTROL, "no-cache"},
};

static const char *type_of(const char *name)
{
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},     {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"}, {".svg", "image/svg+xml"},
        {".txt", "text/plain; charset=utf-8"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (g_str_has_suffix(name, types[i][0]))
            return types[i][1];
    }
    UNREACHABLE();
}

/* `body` must be static. The answer gets one header beside the fixed ones and its type. */
static void answer(struct MHD_Connection *connection, unsigned status, const struct asset *body,
                   const char *header, const char *value)
{
    struct MHD_Response *response = MHD_create_response_from_buffer(
        (size_t)(body->end - body->start), (void *)body->start, MHD_RESPMEM_PERSISTENT);
    for (size_t i = 0; i < G_N_ELEMENTS(fixed_headers); i++)
        MHD_add_response_header(response, fixed_headers[i][0], fixed_headers[i][1]);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type_of(body->name));
    if (header != NULL)
        MHD_add_response_header(response, header, value);
    MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
}

static void point_to_console(struct MHD_Connection *connection, unsigned status)
{
    static const char text[] = "The console is at " CONSOLE "/\n";
    static const struct asset note = {"note.txt", text, text + sizeof text - 1};
    answer(connection, status, &note, status == MHD_HTTP_FOUND ? MHD_HTTP_HEADER_LOCATION : NULL,
           CONSOLE "/");
}

static bool header_has(struct MHD_Connection *connection, const char *header, const char *part)
{
    const char *value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, header);
    return value != NULL && strstr(value, part) != NULL;
}

static void answer_file(struct MHD_Connection *connection, const char *name)
{
    const struct asset *asset = console_assets;
    while (asset->name != NULL && strcmp(asset->name, *name == '\0' ? "index.html" : name) != 0)
        asset++;
    if (asset->name == NULL) {
        point_to_console(connection, MHD_HTTP_NOT_FOUND);
        return;
    }
    g_autofree char *tag =
        g_strdup_printf("\"%016" PRIx64 "\"", XXH3_64bits(asset->start, (size_t)(asset->end - asset->start)));
    const bool cached = header_has(connection, MHD_HTTP_HEADER_IF_NONE_MATCH, tag);
    answer(connection, cached ? MHD_HTTP_NOT_MODIFIED : MHD_HTTP_OK, asset, MHD_HTTP_HEADER_ETAG, tag);
}

bool console_answer(struct MHD_Connection *connection, const char *method, const char *path)
{
    if (!g_str_equal(method, MHD_HTTP_METHOD_GET) && !g_str_equal(method, MHD_HTTP_METHOD_HEAD))
        return false;
    if (g_str_has_prefix(path, CONSOLE "/"))
        answer_file(connection, path + strlen(CONSOLE "/"));
    else if (g_str_equal(path, CONSOLE) ||
             (g_str_equal(path, "/") && header_has(connection, MHD_HTTP_HEADER_ACCEPT, "text/html")))
        point_to_console(connection, MHD_HTTP_FOUND);
    else
        return false;
    return true;
}
