/* Nodes that lose their data, or are replaced. */
#include "chaos/sim/check/content.h"
#include "chaos/sim/scenarios/plays.h"
#include "chaos/sim/scenarios/stage.h"
#include "common/base/record.h"

/* Leaves a message on a1 and b1 only, and then all three down. */
static struct sim_message *acknowledge_without_c1(struct stage *stage)
{
    server_stop(stage->c1, DEPARTURE_CRASH);
    struct sim_message *message = stage_send_one(stage);
    server_stop(stage->a1, DEPARTURE_CRASH);
    server_stop(stage->b1, DEPARTURE_CRASH);
    REACHED(holds(stage->a1, message) && holds(stage->b1, message) && !holds(stage->c1, message));
    return message;
}

/* b1 has lost the message, and c1 never had it. Together they would be a majority. */
static void expect_no_leader_without_a1(struct stage *stage, struct sim_message *message)
{
    server_start(stage->b1);
    server_start(stage->c1);
    for (unsigned i = 0; i < 100; i++) {
        stage_wait(stage, 50 * MILLISECOND);
        EXPECT(survey_leader(stage->world, QUEUE_SHARD) == NULL);
    }
    REACHED(stage->b1->process.up && !holds(stage->b1, message));
    server_start(stage->a1);
    run_await_settled(stage->run);
    EXPECT(holds(stage->b1, message) && holds(stage->c1, message));
    stage_end(stage);
}

void play_wiped_voter(struct sim_run *run)
{
    struct stage stage;
    stage_open(&stage, run, false);
    struct sim_message *message = acknowledge_without_c1(&stage);
    server_wipe(stage.b1);
    expect_no_leader_without_a1(&stage, message);
}

/* A damaged record is not taken for the end of the log. */
void play_damaged_log(struct sim_run *run)
{
    struct stage stage;
    stage_open(&stage, run, false);
    struct sim_message *message = acknowledge_without_c1(&stage);
    REACHED(disk_damage(stage.b1->disk, RANDOM_OF(run->scheduler, DAMAGE_FLIPPED_BIT, DAMAGE_UNREADABLE),
                        content_is_in, message));
    expect_no_leader_without_a1(&stage, message);
    REACHED(scheduler_counted(run->scheduler, "disk_condemned") == 1);
}

/* Both configurations of a membership must have one voter in each zone. True if they differ. */
static bool check_membership(const Pb__Entry *entry)
{
    struct arena arena = {0};
    const Pb__Membership *membership =
        record_unpack(&arena, &pb__membership__descriptor, entry->data.data, entry->data.len);
    unsigned old_voters[ZONE_COUNT] = {0};
    unsigned new_voters[ZONE_COUNT] = {0};
    bool joint = false;
    for (size_t i = 0; i < membership->n_members; i++) {
        const Pb__Member *member = membership->members[i];
        const bool stays = member->role == PB__MEMBER_ROLE__MEMBER_VOTER;
        old_voters[member->zone] += stays || member->role == PB__MEMBER_ROLE__MEMBER_OUTGOING;
        new_voters[member->zone] += stays || member->role == PB__MEMBER_ROLE__MEMBER_INCOMING;
        joint |= member->role == PB__MEMBER_ROLE__MEMBER_INCOMING;
    }
    arena_clear(&arena);
    for (unsigned zone = 0; zone < ZONE_COUNT; zone++)
        EXPECT(old_voters[zone] == 1 && new_voters[zone] == 1);
    return joint;
}

static bool starts_swap(const struct passage *passage, G_GNUC_UNUSED void *context)
{
    const Pb__PeerMessage *message = passage->envelope->peer;
    if (passage->envelope->kind_case != PB__ENVELOPE__KIND_PEER ||
        message->kind_case != PB__PEER_MESSAGE__KIND_APPEND || message->shard != QUEUE_SHARD)
        return false;
    bool joint = false;
    for (size_t i = 0; i < message->append->n_entries; i++)
        joint |= message->append->entries[i]->membership && check_membership(message->append->entries[i]);
    return joint;
}

static void put_node(struct stage *stage, const struct server *node, Pb__NodeState state)
{
    struct sim_caller *caller = stage->run->caller;
    call_start(caller, &(struct sim_call){.kind = CALL_CATALOG,
                                          .frontend = stage->via,
                                          .request = request_put_node(caller, node, state)});
}

/* Zone a's replica is moving to a new node when another zone is lost. */
void play_zone_lost_in_swap(struct sim_run *run)
{
    struct stage stage;
    struct world_options options = stage_options();
    options.spares_per_zone = 1;
    stage_build(&stage, run, &options, false);
    stage_begin(&stage);
    struct sim_message *message = stage_send_one(&stage);
    const struct tap *swaps = stage_tap(&stage, (struct tap){.test = starts_swap});
    struct server *a2 = world_server(stage.world, "a2");
    server_start(a2);
    put_node(&stage, a2, PB__NODE_STATE__NODE_ACTIVE);
    put_node(&stage, stage.a1, PB__NODE_STATE__NODE_DRAINING);
    RUN_UNTIL(run, swaps->count > 0, 50, 20 * SECOND, "the scenario did not reach its case: no swap began");

    server_stop(random_percent(run->scheduler, 50) ? stage.b1 : stage.c1, DEPARTURE_POWER_CUT);
    stage_send_one(&stage);
    EXPECT(holds(a2, message));
    stage_end(&stage);
}

static bool is_chunk_with_bodies(const struct passage *passage, G_GNUC_UNUSED void *context)
{
    const Pb__PeerMessage *message = passage->envelope->peer;
    return passage->envelope->kind_case == PB__ENVELOPE__KIND_PEER &&
           message->kind_case == PB__PEER_MESSAGE__KIND_CHUNK && message->chunk->n_entries > 0;
}

static size_t bodies_on(const struct server *node)
{
    return disk_count_rows(node->disk, content_is_in, NULL);
}

/* One old message keeps one entry, and outlives the disks of all three nodes that first held it. */
void play_snapshot_bodies(struct sim_run *run)
{
    struct stage stage;
    struct world_options options = stage_options();
    options.settings.checkpoint_kib = options.settings.catch_up_kib = 1;
    struct subject *quiet = stage_build(&stage, run, &options, false)->subject;
    struct subject *busy = run_add_queue(run, "busy", false, 1)->subject;
    stage_begin(&stage);
    struct sim_message *old = stage_send_one(&stage);
    stage.queue = busy;
    for (unsigned i = 0; i < 50; i++)
        stage_succeed(&stage,
                      stage_start_delete(&stage, stage_receive_expected(&stage, stage_send_one(&stage), 5)));
    AWAIT(&stage, bodies_on(stage.a1) == 1 && bodies_on(stage.b1) == 1 && bodies_on(stage.c1) == 1);

    struct tap *chunks = stage_tap(&stage, (struct tap){.test = is_chunk_with_bodies});
    for (struct server *node = stage.a1; node <= stage.c1; node++) {
        server_wipe(node);
        server_start(node);
        chunks->count = 0;
        RUN_UNTIL(run, chunks->count > 0, 100, 20 * SECOND,
                  "the scenario did not reach its case: no snapshot came");
        server_stop(node, DEPARTURE_POWER_CUT);
        server_start(node);
        run_await_settled(run);
        EXPECT(holds(node, old));
    }
    stage.queue = quiet;
    stage_receive_expected(&stage, old, 1);
    stage_end(&stage);
}
