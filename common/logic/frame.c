#include "common/logic/frame.h"

#include <stdbool.h>

#include "common/base/error.h"
#include "common/base/record.h"

/* The encoding of the `format` field, which every format of frame starts with. */
static const uint8_t stamp[] = {0x08, FRAME_FORMAT};

void frame_begin(GByteArray *out)
{
    g_byte_array_append(out, stamp, sizeof stamp);
}

void frame_add(GByteArray *out, const Pb__Envelope *envelope)
{
    /* Protobuf merges messages that follow each other, joining their repeated fields. */
    Pb__Frame piece = PB__FRAME__INIT;
    piece.n_envelopes = 1;
    piece.envelopes = (Pb__Envelope **)&envelope;
    const guint start = out->len;
    g_byte_array_set_size(out, start + pb__frame__get_packed_size(&piece));
    pb__frame__pack(&piece, out->data + start);
}

const Pb__Frame *frame_read(struct arena *arena, const void *data, size_t size, GError **error)
{
    const uint8_t *bytes = data;
    const bool stamped = size >= sizeof stamp && bytes[0] == stamp[0];
    if (stamped && bytes[1] != FRAME_FORMAT) {
        error_set(error, "the peer uses wire format %u, and this version of Tercet knows only format %d",
                  bytes[1], FRAME_FORMAT);
        return NULL;
    }
    const Pb__Frame *frame =
        stamped ? record_unpack_foreign(arena, &pb__frame__descriptor, data, size) : NULL;
    if (frame == NULL)
        error_set(error, "the peer sent bytes that are not a frame");
    return frame;
}
