#include "frontend/auth/canonical.h"

#include <string.h>

static void append_path(GString *out, const char *path)
{
    if (strcmp(path, "/") == 0) {
        g_string_append_c(out, '/');
        return;
    }
    g_autofree char *normal = http_path_normalise(path);
    g_string_append_uri_escaped(out, normal, "/", false);
    if (g_str_has_suffix(path, "/") && !g_str_has_suffix(normal, "/"))
        g_string_append_c(out, '/');
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void append_query(GString *out, const struct form *query, bool presigned)
{
    if (query->count == 0)
        return;
    /* A space stands for "=" while sorting, since it comes before anything in an encoded name. */
    g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
    for (const struct form_field *field = query->fields; field < query->fields + query->count; field++) {
        if (presigned && strcmp(field->name, "X-Amz-Signature") == 0)
            continue;
        g_autofree char *name = g_uri_escape_string(field->name, NULL, false);
        g_autofree char *value = g_uri_escape_bytes((const uint8_t *)field->value, field->value_size, NULL);
        g_ptr_array_add(pairs, g_strconcat(name, " ", value, NULL));
    }
    g_ptr_array_sort(pairs, by_text);
    for (size_t i = 0; i < pairs->len; i++)
        g_string_append_printf(out, "%s%s", i == 0 ? "" : "&", g_strdelimit(pairs->pdata[i], " ", '='));
}

static void append_words(GString *out, const char *text)
{
    static const char blanks[] = " \t";
    for (text += strspn(text, blanks); *text != '\0';) {
        const size_t length = strcspn(text, blanks);
        g_string_append_len(out, text, (gssize)length);
        text += length + strspn(text + length, blanks);
        if (*text != '\0')
            g_string_append_c(out, ' ');
    }
}

static void append_header(GString *out, const struct http_request *request, const char *name, size_t length)
{
    g_string_append_c(g_string_append_len(out, name, (gssize)length), ':');
    bool first = true;
    for (size_t i = 0; i < request->header_count; i++) {
        const struct http_header *header = &request->headers[i];
        if (strlen(header->name) != length || g_ascii_strncasecmp(header->name, name, length) != 0)
            continue;
        if (!first)
            g_string_append_c(out, ',');
        append_words(out, header->value);
        first = false;
    }
    g_string_append_c(out, '\n');
}

void canonical_request(GString *out, const struct http_request *request, const struct signature_claim *claim,
                       const char *body_hash)
{
    g_string_append_c(g_string_assign(out, request->method), '\n');
    append_path(out, request->path);
    g_string_append_c(out, '\n');
    append_query(out, &request->query, claim->presigned);
    g_string_append_c(out, '\n');
    for (const char *name = claim->signed_headers; *name != '\0';) {
        const size_t length = strcspn(name, ";");
        append_header(out, request, name, length);
        name += length + (name[length] == ';');
    }
    g_string_append_c(out, '\n');
    g_string_append_c(g_string_append(out, claim->signed_headers), '\n');
    g_string_append(out, body_hash);
}
