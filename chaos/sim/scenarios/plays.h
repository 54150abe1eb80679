/* plays.h: the scripts that scenarios.c lists. */
#pragma once

#include "chaos/sim/run.h"

script_fn play_uncommitted_delivery;
script_fn play_uncommitted_dedup;
script_fn play_deposed_leader;
script_fn play_late_retry;
script_fn play_leader_clock;
script_fn play_stale_settings;
script_fn play_retried_purge;
script_fn play_deleted_queue;
script_fn play_endless_move;
script_fn play_outbox_shipped_twice;
script_fn play_outbox_handed_back;
script_fn play_wiped_voter;
script_fn play_damaged_log;
script_fn play_zone_lost_in_swap;
script_fn play_snapshot_bodies;
script_fn play_full_disks;
script_fn play_full_memory;
script_fn play_disk_stall;
script_fn play_cold_read;
