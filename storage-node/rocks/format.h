/* format.h: the formats of a store's folder, which the witness and the bookmark both name.
 *
 * A node that stops cleanly leaves the first, so it can go back to an earlier version of Tercet. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/base/error.h"

enum store_format {
    STORE_WITHOUT_JOURNAL = 1,
    STORE_WITH_JOURNAL = 2,
};

static inline bool store_format_known(uint64_t format, GError **error)
{
    return format == STORE_WITHOUT_JOURNAL || format == STORE_WITH_JOURNAL ||
           FAIL(error,
                "it has format %" G_GUINT64_FORMAT ", and this version of Tercet knows only formats 1 and 2",
                format);
}
