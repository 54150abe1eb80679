#include "frontend/protocol/long_strings.h"

#include <string.h>

enum {
    LONG_BYTES = 64
};

struct long_string {
    struct long_string *next;
    size_t place; /* Among the document's keys and strings. */
    char *start;
    char *quote; /* The closing one. */
};

struct long_strings long_strings_take(struct arena *arena, char *document, size_t size)
{
    struct long_strings strings = {.rest_size = size};
    struct long_string **last = &strings.found;
    const char *end = strchrnul(document, '\\'); /* Up to here, every quote opens or closes a string. */
    char *close = document;
    for (size_t place = 0;; place++, close++) {
        char *open = memchr(close, '"', end - close);
        close = open == NULL ? NULL : memchr(open + 1, '"', end - open - 1);
        if (close == NULL)
            break;
        if (close - open <= LONG_BYTES)
            continue;
        *last = arena_copy(arena, &(struct long_string){NULL, place, open + 1, close}, sizeof **last);
        last = &(*last)->next;
        strings.rest_size -= close - open - 1;
    }
    if (strings.found == NULL)
        return strings;

    char *out = strings.rest = arena_alloc(arena, strings.rest_size + 1);
    const char *from = document;
    for (const struct long_string *each = strings.found; each != NULL; from = each->quote, each = each->next)
        out = mempcpy(out, from, each->start - from);
    memcpy(out, from, document + size + 1 - from);
    return strings;
}

struct walk {
    const struct long_string *next;
    size_t place;
};

static void visit_text(struct walk *walk, char **text)
{
    if (*text == NULL || walk->next == NULL || walk->place++ != walk->next->place)
        return;
    *walk->next->quote = '\0';
    *text = walk->next->start;
    walk->next = walk->next->next;
}

static void visit(struct walk *walk, cJSON *value)
{
    for (; value != NULL && walk->next != NULL; value = value->next) {
        visit_text(walk, &value->string);
        visit_text(walk, &value->valuestring);
        visit(walk, value->child);
    }
}

void long_strings_put_back(const struct long_strings *strings, cJSON *tree)
{
    visit(&(struct walk){.next = strings->found}, tree);
}
