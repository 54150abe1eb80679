/* form.h: what can be said against a peer's message without a look at any shard's state. */
#pragma once

#include <stdbool.h>

#include "proto/replication.pb-c.h"

/* False if it contradicts itself, or has a term or an index so high that counting on could overflow. */
bool message_well_formed(const Pb__PeerMessage *message);
