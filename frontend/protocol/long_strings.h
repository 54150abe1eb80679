/* long_strings.h: takes long strings with no escapes around cJSON, which would read each byte twice. */
#pragma once

#include <cjson/cJSON.h>

#include "common/base/arena.h"

struct long_strings {
    char *rest; /* The document with those strings emptied; NULL if it has none. */
    size_t rest_size;
    struct long_string *found;
};

/* `document` has a NUL after it, and none within. */
struct long_strings long_strings_take(struct arena *arena, char *document, size_t size);
/* `tree` is the parsed `rest`. Its strings then point into the document, which is changed. */
void long_strings_put_back(const struct long_strings *strings, cJSON *tree);
