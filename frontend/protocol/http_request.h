/* http_request.h: the head of an HTTP request, as signatures and both protocols read it. */
#pragma once

#include "frontend/protocol/form.h"

struct http_header {
    const char *name;
    const char *value;
};

struct http_request {
    const char *method;
    const char *path; /* As sent, still percent-encoded. */
    struct form query;
    struct http_header *headers;
    size_t header_count;
};

/* Sets the path and the query from a copy of the raw request target. Fails with an API_ERROR. */
bool http_request_set_target(struct http_request *request, struct arena *arena, const char *target,
                             GError **error);
/* The first value of that name, in any letter case, or NULL. */
const char *http_request_header(const struct http_request *request, const char *name);
/* Whether that header starts with this media type. */
bool http_request_has_type(const struct http_request *request, const char *header, const char *type);

/* The path with no dot segments, doubled slashes or slash at its end. The caller frees it. */
char *http_path_normalise(const char *path);
