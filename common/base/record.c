#include "common/base/record.h"

#include "common/base/check.h"

GBytes *record_pack(const void *record)
{
    uint8_t *data = g_malloc(protobuf_c_message_get_packed_size(record));
    return g_bytes_new_take(data, protobuf_c_message_pack(record, data));
}

ProtobufCBinaryData record_pack_in(struct arena *arena, const void *record)
{
    uint8_t *data = arena_alloc(arena, protobuf_c_message_get_packed_size(record));
    return (ProtobufCBinaryData){.len = protobuf_c_message_pack(record, data), .data = data};
}

static void *allocate(void *arena, size_t size)
{
    return arena_alloc(arena, size);
}

static void keep(G_GNUC_UNUSED void *arena, G_GNUC_UNUSED void *memory)
{
}

void *record_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, const void *data,
                    size_t size)
{
    ProtobufCAllocator allocator = {.alloc = allocate, .free = keep, .allocator_data = arena};
    return protobuf_c_message_unpack(type, &allocator, size, data);
}

static bool has_field_0(const ProtobufCMessage *record);

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the types are nested. */
static bool member_has_field_0(const ProtobufCMessage *record, const ProtobufCFieldDescriptor *field)
{
    const ProtobufCMessage *const *members = G_STRUCT_MEMBER_P(record, field->offset);
    size_t count = *members != NULL;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        members = G_STRUCT_MEMBER(const ProtobufCMessage *const *, record, field->offset);
        count = G_STRUCT_MEMBER(size_t, record, field->quantifier_offset);
    } else if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
        count = count > 0 && G_STRUCT_MEMBER(uint32_t, record, field->quantifier_offset) == field->id;
    }
    for (size_t i = 0; i < count; i++)
        if (has_field_0(members[i]))
            return true;
    return false;
}

/* protobuf-c reads a field numbered 0 if the number is padded, and then writes what it cannot read. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool has_field_0(const ProtobufCMessage *record)
{
    for (unsigned i = 0; i < record->n_unknown_fields; i++)
        if (record->unknown_fields[i].tag == 0)
            return true;
    const ProtobufCMessageDescriptor *type = record->descriptor;
    for (unsigned i = 0; i < type->n_fields; i++)
        if (type->fields[i].type == PROTOBUF_C_TYPE_MESSAGE && member_has_field_0(record, &type->fields[i]))
            return true;
    return false;
}

void *record_unpack_foreign(struct arena *arena, const ProtobufCMessageDescriptor *type, const void *data,
                            size_t size)
{
    void *record = record_unpack(arena, type, data, size);
    return record == NULL || has_field_0(record) ? NULL : record;
}

void *record_unpack_bytes(struct arena *arena, const ProtobufCMessageDescriptor *type, GBytes *bytes)
{
    return record_unpack(arena, type, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

void *record_new(struct arena *arena, const ProtobufCMessageDescriptor *type)
{
    void *record = arena_alloc(arena, type->sizeof_message);
    protobuf_c_message_init(type, record);
    return record;
}

void *record_new_list(struct arena *arena, const ProtobufCMessageDescriptor *type, size_t count)
{
    void **list = arena_alloc(arena, count * sizeof *list);
    for (size_t i = 0; i < count; i++)
        list[i] = record_new(arena, type);
    return list;
}

void *record_copy(struct arena *arena, const void *record)
{
    g_autoptr(GBytes) packed = record_pack(record);
    void *copy = record_unpack_bytes(arena, ((const ProtobufCMessage *)record)->descriptor, packed);
    ASSERT(copy != NULL);
    return copy;
}

void *record_dup(const void *record)
{
    g_autoptr(GBytes) packed = record_pack(record);
    void *copy = protobuf_c_message_unpack(((const ProtobufCMessage *)record)->descriptor, NULL,
                                           g_bytes_get_size(packed), g_bytes_get_data(packed, NULL));
    ASSERT(copy != NULL);
    return copy;
}

void record_free(void *record)
{
    protobuf_c_message_free_unpacked(record, NULL);
}
