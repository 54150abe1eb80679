/* json_input.h: parses the body of a JSON request. */
#pragma once

#include <cjson/cJSON.h>

#include "common/base/arena.h"

enum {
    JSON_PIECES_MAX = 100000 /* Values, strings and keys in one request. */
};

/* `body` has a NUL after it, and is changed. Gives an object that lives in it and in the arena, or NULL
 * and an API_ERROR. An empty body counts as an empty object. */
cJSON *json_input_parse(struct arena *arena, char *body, size_t size, GError **error);
