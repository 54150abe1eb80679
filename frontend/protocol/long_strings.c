#include "frontend/protocol/long_strings.h"

#include <string.h>

enum {
    BLOCK_BYTES = 64 /* A string is long if it fills a block. */
};

struct long_string {
    struct long_string *next;
    size_t place; /* Among the document's keys and strings. */
    char *start;
    char *quote; /* The closing one. */
};

/* Written so that the compiler vectorises it. */
static size_t quotes_in_block(const char *block)
{
    uint8_t quotes = 0;
    for (size_t i = 0; i < BLOCK_BYTES; i++)
        quotes += block[i] == '"';
    return quotes;
}

struct long_strings long_strings_take(struct arena *arena, char *document, size_t size)
{
    struct long_strings strings = {.rest_size = size};
    struct long_string **last = &strings.found;
    const char *end = strchrnul(document, '\\'); /* Up to here, every quote opens or closes a string. */
    size_t quotes = 0;
    for (char *block = document; block != NULL && end - block >= BLOCK_BYTES;) {
        const size_t more = quotes_in_block(block);
        quotes += more;
        if (more > 0 || quotes % 2 == 0) {
            block += BLOCK_BYTES;
            continue;
        }
        char *start = (char *)memrchr(document, '"', block - document) + 1;
        block = memchr(block, '"', end - block);
        if (block != NULL) {
            *last = arena_copy(arena, &(struct long_string){NULL, quotes / 2, start, block}, sizeof **last);
            last = &(*last)->next;
            strings.rest_size -= block - start;
        }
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
