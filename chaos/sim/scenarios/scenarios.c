#include "chaos/sim/scenarios/scenarios.h"

#include "chaos/sim/scenarios/plays.h"

const struct script SCENARIOS[] = {
    {"uncommitted-delivery", play_uncommitted_delivery},
    {"uncommitted-dedup", play_uncommitted_dedup},
    {"deposed-leader", play_deposed_leader},
    {"late-retry", play_late_retry},
    {"wiped-voter", play_wiped_voter},
    {"damaged-log", play_damaged_log},
    {"zone-lost-in-swap", play_zone_lost_in_swap},
    {"leader-clock", play_leader_clock},
    {"outbox-shipped-twice", play_outbox_shipped_twice},
    {"outbox-handed-back", play_outbox_handed_back},
    {"endless-move", play_endless_move},
    {"snapshot-bodies", play_snapshot_bodies},
    {"stale-settings", play_stale_settings},
    {"retried-purge", play_retried_purge},
    {"deleted-queue", play_deleted_queue},
    {"full-disks", play_full_disks},
    {"full-memory", play_full_memory},
    {"disk-stall", play_disk_stall},
    {"cold-read", play_cold_read},
};
const size_t SCENARIO_COUNT = G_N_ELEMENTS(SCENARIOS);
