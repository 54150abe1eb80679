#include "frontend/protocol/json_input.h"

#include <string.h>

#include "frontend/api/errors.h"
#include "frontend/api/text.h"
#include "frontend/api/tree.h"
#include "frontend/protocol/long_strings.h"

enum {
    ESCAPE_LENGTH = 6 /* \uXXXX */
};

/* cJSON's allocator hooks take no context. They are set only during one parse. */
static struct {
    struct arena *arena;
    size_t pieces;
} parsing;

static void *allocate(size_t size)
{
    return ++parsing.pieces > JSON_PIECES_MAX ? NULL : arena_alloc(parsing.arena, size);
}

static void keep(G_GNUC_UNUSED void *memory)
{
}

/* The UTF-16 unit of a \uXXXX at `text`, or -1. */
static inline int escaped_unit(const char *text)
{
    if (text[0] != '\\' || text[1] != 'u')
        return -1;
    int unit = 0;
    for (size_t i = 2; i < ESCAPE_LENGTH; i++) {
        if (!g_ascii_isxdigit(text[i]))
            return -1;
        unit = unit << 4 | ((text[i] & 0xF) + 9 * (text[i] >> 6)); /* A letter has bit 6. */
    }
    return unit;
}

/* Moves one \uXXXX, or a surrogate pair, from *in to *out. An ASCII character may be a quote, so its
 * escape stays. */
static bool decode_escape(char **in, char **out)
{
    int character = escaped_unit(*in);
    const int low = (character & 0xFC00) == 0xD800 ? escaped_unit(*in + ESCAPE_LENGTH) : 0;
    if (character < 0)
        return false;
    if ((low & 0xFC00) == 0xDC00) {
        character = 0x10000 + ((character & 0x3FF) << 10 | (low & 0x3FF));
        *in += ESCAPE_LENGTH;
    }
    if (character == 0)
        *out = mempcpy(*out, TEXT_NUL, sizeof TEXT_NUL - 1);
    else if (character < 0x80)
        *out = (char *)memmove(*out, *in, ESCAPE_LENGTH) + ESCAPE_LENGTH;
    else
        *out += g_unichar_to_utf8(character, *out);
    *in += ESCAPE_LENGTH;
    return true;
}

/* Returns what follows the string, or NULL. Spaces after it keep the rest of the body in its place. */
static char *decode_rest_of_string(char *in)
{
    char *out = in;
    while (*in != '"' && *in != '\0') {
        if (in[0] == '\\' && in[1] == 'u') {
            if (!decode_escape(&in, &out))
                return NULL;
            continue;
        }
        if (in[0] == '\\' && in[1] != '\0')
            *out++ = *in++;
        *out++ = *in++;
    }
    if (*in == '"')
        *out++ = *in++;
    memset(out, ' ', (size_t)(in - out));
    return in;
}

/* cJSON cuts a string short at \u0000 or a malformed escape, gives up at a lone surrogate, and is slow
 * with the others. This refuses a malformed one, and turns the first and third into invalid UTF-8, which
 * is refused by name further on. A body that starts with an escape must not gain a byte order mark. */
static bool decode_escapes(char *body)
{
    if (*body == '\\' || strstr(body, "\\u") == NULL)
        return true;
    while (body != NULL && (body = strchrnul(body, '\\'))[0] != '\0' && body[1] != '\0')
        body = body[1] == 'u' ? decode_rest_of_string(body) : body + 2;
    return body != NULL;
}

static cJSON *parse_in(struct arena *arena, const char *body, size_t size, const char **end)
{
    parsing.arena = arena;
    parsing.pieces = 0;
    cJSON_InitHooks(&(cJSON_Hooks){.malloc_fn = allocate, .free_fn = keep});
    cJSON *input = cJSON_ParseWithLengthOpts(body, size + 1, end, true);
    cJSON_InitHooks(NULL);
    return input;
}

cJSON *json_input_parse(struct arena *arena, char *body, size_t size, GError **error)
{
    if (size == 0)
        return tree_add(arena, NULL, NULL, cJSON_Object);
    if (strlen(body) != size || !decode_escapes(body)) {
        api_refuse(error, API_MALFORMED_INPUT, "The body holds a NUL byte or a malformed \\u escape.");
        return NULL;
    }
    const char *end = body;
    const struct long_strings strings = long_strings_take(arena, body, size);
    cJSON *input = strings.rest == NULL ? NULL : parse_in(arena, strings.rest, strings.rest_size, &end);
    if (input != NULL)
        long_strings_put_back(&strings, input);
    else /* An error's place counts from the whole body. */
        input = parse_in(arena, body, size, &end);
    if (cJSON_IsObject(input))
        return input;

    if (input != NULL)
        api_refuse(error, API_MALFORMED_INPUT, "The body must be a JSON object.");
    else if (parsing.pieces > JSON_PIECES_MAX)
        api_refuse(error, API_MALFORMED_INPUT, "The body holds more than %d values, strings and keys.",
                   JSON_PIECES_MAX);
    else
        api_refuse(error, API_MALFORMED_INPUT,
                   "The body is not valid JSON, or is nested more than %d deep, near byte %td.",
                   CJSON_NESTING_LIMIT, end - body);
    return NULL;
}
