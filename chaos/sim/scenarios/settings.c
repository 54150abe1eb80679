/* Settings, purges and deletions that arrive late, or twice. */
#include "chaos/sim/scenarios/plays.h"
#include "chaos/sim/scenarios/stage.h"

enum {
    SHORT_RETENTION_S = 1
};

static bool is_notice_for(const struct passage *passage, void *frontend)
{
    return passage->to == frontend && passage->envelope->kind_case == PB__ENVELOPE__KIND_QUEUE_CHANGED;
}

static bool is_stale_send(const struct passage *passage, G_GNUC_UNUSED void *context)
{
    const Pb__PartitionRequest *request = partition_request(passage, PB__PARTITION_REQUEST__KIND_SEND);
    return request != NULL && request->settings->retention_s == SHORT_RETENTION_S;
}

/* A front end that has missed a longer retention cannot bring the short one back. */
void play_stale_settings(struct sim_run *run)
{
    struct stage stage;
    const struct world_options options = stage_options();
    stage_build(&stage, run, &options, false)->create->create_queue->settings->retention_s =
        SHORT_RETENTION_S;
    stage_begin(&stage);
    struct tap *notices =
        stage_tap(&stage, (struct tap){.test = is_notice_for, .context = stage.fe2, .withholds = true});
    const struct tap *stale_sends = stage_tap(&stage, (struct tap){.test = is_stale_send});
    Pb__CatalogRequest *update = request_update(run->caller, stage_get_queue(&stage));
    update->update_queue->settings->retention_s = LONG_RETENTION_S;
    stage_succeed(&stage, stage_start_catalog(&stage, update));

    stage.world->catalog_stalled = true;
    stage.via = stage.fe2;
    stage_send_one(&stage);
    REACHED(notices->count > 0 && stale_sends->count == 1);
    stage_wait(&stage, 4 * SECOND);
    EXPECT(stage_count_messages(&stage).visible == 1);
    notices->withholds = false;
    stage_end(&stage);
}

static bool is_purge(const struct passage *passage, G_GNUC_UNUSED void *context)
{
    const Pb__Request *request = passage->envelope->request;
    return passage->envelope->kind_case == PB__ENVELOPE__KIND_REQUEST &&
           request->kind_case == PB__REQUEST__KIND_CATALOG &&
           request->catalog->kind_case == PB__CATALOG_REQUEST__KIND_PURGE_QUEUE;
}

static bool is_response_for(const struct passage *passage, void *frontend)
{
    return passage->to == frontend && passage->envelope->kind_case == PB__ENVELOPE__KIND_RESPONSE;
}

/* A purge whose answer is lost is retried at a new leader, and spares what was sent in between. */
void play_retried_purge(struct sim_run *run)
{
    struct stage stage;
    stage_open(&stage, run, false);
    stage_send_one(&stage);
    const uint64_t queue_id = stage_get_queue(&stage)->settings->queue_id;
    const struct tap *purges = stage_tap(&stage, (struct tap){.test = is_purge});
    struct tap *answers =
        stage_tap(&stage, (struct tap){.test = is_response_for, .context = stage.fe1, .withholds = true});
    struct sim_call *purge = stage_start_catalog(
        &stage, request_on_queue(run->caller, PB__CATALOG_REQUEST__KIND_PURGE_QUEUE, stage.queue, queue_id));
    AWAIT(&stage, answers->count > 0);

    stage.via = stage.fe2;
    EXPECT(stage_count_messages(&stage).visible == 0);
    const struct sim_message *later = stage_send_one(&stage);
    answers->withholds = false;
    server_stop(stage.a1, DEPARTURE_CRASH);
    stage_succeed(&stage, purge);
    REACHED(purges->count >= 2);
    stage_receive_expected(&stage, later, 1);
    stage_end(&stage);
}

/* Front ends that have missed a deletion send to the queue when only its tombstone is left: first as the
 * leader holds it in memory, and then as it is read from the disks. */
void play_deleted_queue(struct sim_run *run)
{
    struct stage stage;
    struct world_options options = stage_options();
    options.frontends = 3;
    stage_build(&stage, run, &options, false);
    stage_begin(&stage);
    stage_send_one(&stage);
    struct server *stale[] = {stage.fe2, &stage.world->frontends[2]};
    for (size_t i = 0; i < G_N_ELEMENTS(stale); i++)
        stage_tap(&stage, (struct tap){.test = is_notice_for, .context = stale[i], .withholds = true});
    stage_delete_queue(&stage);
    stage.world->catalog_stalled = true;

    for (size_t i = 0; i < G_N_ELEMENTS(stale); i++) {
        stage_wait(&stage, 15 * SECOND);
        const uint64_t met = survey_event(stage.world, "tombstone_met");
        stage.via = stale[i];
        EXPECT(run_await(run, stage_start_send(&stage, NULL))->status != PB__STATUS__OK);
        REACHED(survey_event(stage.world, "tombstone_met") > met);
        for (unsigned node = 0; node < stage.world->node_count; node++) {
            server_stop(&stage.world->nodes[node], DEPARTURE_POWER_CUT);
            server_start(&stage.world->nodes[node]);
        }
    }
    stage_end(&stage);
}
