/* changes.h: the writes of one commit, as the bytes of a record in the journal. */
#pragma once

#include <glib.h>

#include "replication/store.h"

/* These numbers are stored. */
enum change_kind {
    CHANGE_PUT = 0,
    CHANGE_ERASE = 1,
    CHANGE_ERASE_RANGE = 2,
};

struct change {
    enum change_kind kind;
    struct slice key;
    struct slice operand; /* A put's value or a range's end. */
};

void changes_add(GByteArray *changes, struct change change);
/* Reads the change at *offset, and moves that on. False at the end. */
bool changes_next(GBytes *changes, size_t *offset, struct change *change);
