#include "frontend/messages/attributes.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/record.h"
#include "frontend/api/errors.h"
#include "frontend/api/text.h"
#include "frontend/api/tree.h"
#include "frontend/messages/number.h"

#define INVALID(error, ...) api_refuse(error, API_INVALID_PARAMETER_VALUE, __VA_ARGS__)

enum {
    NAME_BYTES_MAX = 256,
    TYPE_BYTES_MAX = 256,
    SYSTEM_VALUE_BYTES_MAX = 8192, /* It counts towards no other limit. */
};

size_t attributes_size(const cJSON *map)
{
    size_t size = 0;
    for (const cJSON *value = map == NULL ? NULL : map->child; value != NULL; value = value->next) {
        size += strlen(value->string);
        for (const cJSON *part = value->child; part != NULL; part = part->next) {
            if (strcmp(part->string, "BinaryValue") == 0)
                size += base64_decoded_size(part->valuestring);
            else if (cJSON_IsString(part))
                size += strlen(part->valuestring);
        }
    }
    return size;
}

static bool has_only_name_characters(const char *name)
{
    for (; *name != '\0'; name = g_utf8_next_char(name)) {
        if (!g_ascii_isalnum(*name) && strchr("_-.", *name) == NULL &&
            !g_unichar_isalnum(g_utf8_get_char(name)))
            return false;
    }
    return true;
}

static bool check_name(const char *name, GError **error)
{
    if (*name == '\0')
        return INVALID(error, "The request must contain non-empty message (user) attribute names.");
    if (strlen(name) > NAME_BYTES_MAX)
        return INVALID(error, "Message (user) attribute name must be shorter than 256 bytes.");
    if (g_ascii_strncasecmp(name, "AWS.", strlen("AWS.")) == 0 ||
        g_ascii_strncasecmp(name, "Amazon.", strlen("Amazon.")) == 0)
        return INVALID(error, "You can't use message attribute names beginning with 'AWS.' or 'Amazon'. "
                              "These strings are reserved for internal use.");
    if (!has_only_name_characters(name) || *name == '.' || g_str_has_suffix(name, ".") ||
        strstr(name, "..") != NULL)
        return INVALID(error,
                       "Message (user) attribute name '%s' is invalid. It can hold letters, digits, hyphens, "
                       "underscores and periods, with no period first, last or after another.",
                       name);
    return true;
}

/* Whether the type is `base`, with or without a label. */
static bool is_type(const char *type, const char *base)
{
    const size_t length = strlen(base);
    return strncmp(type, base, length) == 0 &&
           (type[length] == '\0' || (type[length] == '.' && type[length + 1] != '\0'));
}

static bool is_legal(const char *text)
{
    return text_find_forbidden(text, strlen(text)) == NULL;
}

static bool check_type(const char *name, const char *type, GError **error)
{
    if (*type == '\0')
        return INVALID(error, "Message (user) attribute '%s' must contain a non-empty attribute type.", name);
    if (strlen(type) > TYPE_BYTES_MAX)
        return INVALID(error, "Message (user) attribute type must be shorter than 256 bytes.");
    if (!(is_type(type, "String") || is_type(type, "Number") || is_type(type, "Binary")) || !is_legal(type))
        return INVALID(
            error,
            "The type of message (user) attribute '%s' is invalid. You must use only the following "
            "supported type prefixes: Binary, Number, String.",
            name);
    return true;
}

/* The members of one attribute's input. */
struct parts {
    char *data_type;
    const char *string_value;
    const char *binary_value;
    bool has_list;
};

/* Its shape has been checked, so a first letter tells the members apart. The first of a name counts. */
static struct parts parts_of(const cJSON *value)
{
    struct parts parts = {0};
    for (const cJSON *part = value->child; part != NULL; part = part->next) {
        if (part->valuestring == NULL)
            parts.has_list = true;
        else if (part->string[0] == 'D' && parts.data_type == NULL)
            parts.data_type = part->valuestring;
        else if (part->string[0] == 'S' && parts.string_value == NULL)
            parts.string_value = part->valuestring;
        else if (part->string[0] == 'B' && parts.binary_value == NULL)
            parts.binary_value = part->valuestring;
    }
    return parts;
}

static bool parse_value(struct arena *arena, const struct parts *parts, Pb__MessageAttribute *attribute,
                        GError **error)
{
    const bool binary = is_type(attribute->data_type, "Binary");
    const char *text = binary ? parts->binary_value : parts->string_value;
    const char *other = binary ? parts->string_value : parts->binary_value;
    if (text == NULL || *text == '\0')
        return INVALID(error, "Message (user) attribute '%s' must contain a non-empty value of type '%.*s'.",
                       attribute->name, (int)strcspn(attribute->data_type, "."), attribute->data_type);
    if (other != NULL && *other != '\0')
        return INVALID(error, "Message (user) attribute '%s' must have a single value.", attribute->name);
    if (binary) {
        attribute->binary_value = base64_decode(arena, text);
        return true;
    }
    if (!is_legal(text))
        return INVALID(error, "Message (user) attribute '%s' holds an invalid binary character.",
                       attribute->name);
    attribute->string_value = (char *)text;
    return true;
}

static bool parse_one(struct arena *arena, const cJSON *value, struct attributes *attributes, GError **error)
{
    const struct parts parts = parts_of(value);
    if (parts.has_list)
        return api_refuse(error, API_UNSUPPORTED_OPERATION,
                          "Message attribute list values in SendMessage operation are not supported.");
    Pb__MessageAttribute *attribute = record_new(arena, &pb__message_attribute__descriptor);
    attribute->name = value->string;
    attribute->data_type = parts.data_type != NULL ? parts.data_type : "";
    for (size_t i = 0; i < attributes->count; i++) {
        if (strcmp(attributes->items[i]->name, attribute->name) == 0)
            return INVALID(error, "Message (user) attribute name '%s' already exists.", attribute->name);
    }
    attributes->items[attributes->count++] = attribute;
    return check_type(attribute->name, attribute->data_type, error) &&
           parse_value(arena, &parts, attribute, error);
}

static bool check_number(struct arena *arena, const Pb__MessageAttribute *attribute, GError **error)
{
    return !is_type(attribute->data_type, "Number") ||
           number_normalise(arena, attribute->string_value) != NULL ||
           INVALID(error, "Can't cast the value of message (user) attribute '%s' to a number.",
                   attribute->name);
}

static int by_name(const void *left, const void *right)
{
    return strcmp((*(Pb__MessageAttribute *const *)left)->name,
                  (*(Pb__MessageAttribute *const *)right)->name);
}

bool attributes_parse(struct arena *arena, const cJSON *map, struct attributes *attributes, GError **error)
{
    attributes->count = 0;
    if (map == NULL)
        return true;
    if (cJSON_GetArraySize(map) > ATTRIBUTES_MAX)
        return INVALID(error, "Number of message attributes [%d] exceeds the allowed maximum [%d].",
                       cJSON_GetArraySize(map), ATTRIBUTES_MAX);
    for (const cJSON *value = map->child; value != NULL; value = value->next) {
        if (!check_name(value->string, error) || !parse_one(arena, value, attributes, error) ||
            !check_number(arena, attributes->items[attributes->count - 1], error))
            return false;
    }
    qsort(attributes->items, attributes->count, sizeof attributes->items[0], by_name);
    return true;
}

bool attributes_parse_system(struct arena *arena, const cJSON *map, struct attributes *attributes,
                             GError **error)
{
    attributes->count = 0;
    for (const cJSON *value = map == NULL ? NULL : map->child; value != NULL; value = value->next) {
        if (strcmp(value->string, "AWSTraceHeader") != 0)
            return INVALID(error, "Message system attribute name '%s' is invalid.", value->string);
        if (!parse_one(arena, value, attributes, error))
            return false;
        const size_t length = strlen(attributes->items[0]->string_value);
        if (length == 0 || length > SYSTEM_VALUE_BYTES_MAX)
            return INVALID(error, "Message system attribute '%s' must be a string of at most %d bytes.",
                           value->string, SYSTEM_VALUE_BYTES_MAX);
    }
    return true;
}

bool attributes_normalise(struct arena *arena, struct attributes *attributes)
{
    bool changed = false;
    for (size_t i = 0; i < attributes->count; i++) {
        Pb__MessageAttribute *attribute = attributes->items[i];
        if (!is_type(attribute->data_type, "Number"))
            continue;
        const char *normal = number_normalise(arena, attribute->string_value);
        changed |= strcmp(normal, attribute->string_value) != 0;
        attribute->string_value = (char *)normal;
    }
    return changed;
}

static void digest_sized(EVP_MD_CTX *md5, const void *data, size_t size)
{
    const uint32_t length = GUINT32_TO_BE((uint32_t)size);
    digest_add(md5, &length, sizeof length);
    digest_add(md5, data, size);
}

void attributes_digest(EVP_MD_CTX *md5, const struct attributes *attributes, uint8_t hash[MD5_BYTES])
{
    for (size_t i = 0; i < attributes->count; i++) {
        const Pb__MessageAttribute *attribute = attributes->items[i];
        const bool binary = attribute->binary_value.len > 0;
        digest_sized(md5, attribute->name, strlen(attribute->name));
        digest_sized(md5, attribute->data_type, strlen(attribute->data_type));
        digest_add(md5, binary ? "\2" : "\1", 1);
        if (binary)
            digest_sized(md5, attribute->binary_value.data, attribute->binary_value.len);
        else
            digest_sized(md5, attribute->string_value, strlen(attribute->string_value));
    }
    digest_finish(md5, hash);
}

static bool matches(const char *filter, const char *name)
{
    if (g_str_has_suffix(filter, ".*"))
        return strncmp(name, filter, strlen(filter) - strlen(".*")) == 0;
    return strcmp(filter, "All") == 0 || strcmp(filter, "*") == 0 || strcmp(filter, name) == 0;
}

struct attributes attributes_select(const Pb__Content *content, const cJSON *names)
{
    struct attributes selected = {.count = 0};
    for (size_t i = 0; names != NULL && i < MIN(content->n_attributes, ATTRIBUTES_MAX); i++) {
        const cJSON *filter = names->child;
        while (filter != NULL && !matches(filter->valuestring, content->attributes[i]->name))
            filter = filter->next;
        if (filter != NULL)
            selected.items[selected.count++] = content->attributes[i];
    }
    return selected;
}

void attributes_write(struct arena *arena, cJSON *map, const struct attributes *attributes)
{
    for (size_t i = 0; i < attributes->count; i++) {
        const Pb__MessageAttribute *attribute = attributes->items[i];
        const ProtobufCBinaryData binary = attribute->binary_value;
        cJSON *value = tree_add(arena, map, attribute->name, cJSON_Object);
        if (binary.len > 0)
            tree_add_text(arena, value, "BinaryValue", base64_encode(arena, binary.data, binary.len));
        else
            tree_add_text(arena, value, "StringValue", attribute->string_value);
        tree_add_text(arena, value, "DataType", attribute->data_type);
    }
}
