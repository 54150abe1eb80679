#include "frontend/protocol/json_output.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "common/base/check.h"

enum {
    BLOCK_BYTES = 16
};

/* Written so that the compiler vectorises it. */
static inline bool any_needs_escape(const char *text, size_t length)
{
    uint8_t found = 0;
    for (size_t i = 0; i < length; i++)
        found |= ((uint8_t)text[i] < ' ') | (text[i] == '"') | (text[i] == '\\');
    return found != 0;
}

static bool is_plain(const char *text, size_t length)
{
    if (length < BLOCK_BYTES)
        return !any_needs_escape(text, length);
    for (size_t at = 0; at + BLOCK_BYTES < length; at += BLOCK_BYTES) {
        if (any_needs_escape(text + at, BLOCK_BYTES))
            return false;
    }
    return !any_needs_escape(text + length - BLOCK_BYTES, BLOCK_BYTES);
}

static void write_by_library(GString *out, const cJSON *value, size_t about_bytes)
{
    char *text = cJSON_PrintBuffered(value, (int)about_bytes, false);
    ASSERT(text != NULL);
    g_string_append(out, text);
    cJSON_free(text);
}

static void write_text(GString *out, char *text)
{
    const size_t length = strlen(text);
    if (!is_plain(text, length)) {
        write_by_library(out, &(cJSON){.type = cJSON_String, .valuestring = text}, 2 * length);
        return;
    }
    const size_t start = out->len;
    char *quoted = g_string_set_size(out, start + length + 2)->str + start;
    quoted[0] = '"';
    *(char *)mempcpy(quoted + 1, text, length) = '"';
}

static void write_children(GString *out, const cJSON *parent, bool keyed)
{
    g_string_append_c(out, keyed ? '{' : '[');
    for (const cJSON *child = parent->child; child != NULL; child = child->next) {
        if (keyed) {
            write_text(out, child->string);
            g_string_append_c(out, ':');
        }
        json_write(out, child);
        if (child->next != NULL)
            g_string_append_c(out, ',');
    }
    g_string_append_c(out, keyed ? '}' : ']');
}

void json_write(GString *out, const cJSON *value)
{
    if (cJSON_IsString(value))
        write_text(out, value->valuestring);
    else if (cJSON_IsObject(value) || cJSON_IsArray(value))
        write_children(out, value, cJSON_IsObject(value));
    else
        write_by_library(out, value, G_ASCII_DTOSTR_BUF_SIZE);
}
