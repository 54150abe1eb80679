#include "frontend/protocol/http_request.h"

#include <string.h>

bool http_request_set_target(struct http_request *request, struct arena *arena, const char *target,
                             GError **error)
{
    const char *scheme_end = *target == '/' ? NULL : strstr(target, "://"); /* As sent to a proxy. */
    if (scheme_end != NULL) {
        const char *host = scheme_end + strlen("://");
        target = host + strcspn(host, "/?");
    }
    char *query = arena_strdup(arena, target);
    const char *path = strsep(&query, "?");
    request->path = *path == '\0' ? "/" : path;
    return query == NULL || form_parse(&request->query, arena, query, strlen(query), error);
}

char *http_path_normalise(const char *path)
{
    return g_canonicalize_filename(path + strspn(path, "/"), "/");
}

const char *http_request_header(const struct http_request *request, const char *name)
{
    for (size_t i = 0; i < request->header_count; i++) {
        if (g_ascii_strcasecmp(request->headers[i].name, name) == 0)
            return request->headers[i].value;
    }
    return NULL;
}

bool http_request_has_type(const struct http_request *request, const char *header, const char *type)
{
    const char *value = http_request_header(request, header);
    const size_t length = strlen(type);
    return value != NULL && strcspn(value, ";, \t") == length &&
           g_ascii_strncasecmp(value, type, length) == 0;
}
