#include "chaos/sim/scenarios/stage.h"

#include "chaos/sim/check/content.h"

struct world_options stage_options(void)
{
    struct world_options options = world_defaults();
    options.settings.shards = QUEUE_SHARD + 1;
    options.settings.cooldowns = false;
    options.frontends = 2;
    return options;
}

struct habits *stage_build(struct stage *stage, struct sim_run *run, const struct world_options *options,
                           bool fifo)
{
    run_build(run, options);
    struct world *world = run->world;
    struct habits *habits = run_add_queue(run, "first", fifo, 1);
    *stage = (struct stage){.run = run,
                            .world = world,
                            .queue = habits->subject,
                            .via = &world->frontends[0],
                            .a1 = &world->nodes[0],
                            .b1 = &world->nodes[1],
                            .c1 = &world->nodes[2],
                            .fe1 = &world->frontends[0],
                            .fe2 = &world->frontends[1]};
    return habits;
}

void stage_begin(struct stage *stage)
{
    run_await_settled(stage->run);
    run_create_queues(stage->run);
    run_introduce_queues(stage->run);
    REACHED(survey_leader(stage->world, QUEUE_SHARD) == stage->b1);
}

void stage_open(struct stage *stage, struct sim_run *run, bool fifo)
{
    const struct world_options options = stage_options();
    stage_build(stage, run, &options, fifo);
    stage_begin(stage);
}

void stage_end(struct stage *stage)
{
    run_end(stage->run, WEATHER_STORMY, NULL);
}

void stage_wait(struct stage *stage, uint64_t duration_us)
{
    scheduler_run_for(stage->run->scheduler, duration_us);
}

uint64_t stage_term(struct stage *stage)
{
    struct server *leader = survey_leader(stage->world, QUEUE_SHARD);
    return leader == NULL ? 0 : survey_replica(leader, QUEUE_SHARD, &stage->world->arena)->term;
}

struct server *stage_await_successor(struct stage *stage, const struct server *old)
{
    struct server *leader;
    AWAIT(stage, (leader = survey_leader(stage->world, QUEUE_SHARD)) != NULL && leader != old);
    stage_wait(stage, 50 * MILLISECOND);
    return leader;
}

bool holds(const struct server *node, struct sim_message *message)
{
    return disk_count_rows(node->disk, content_is_in, message) > 0;
}

static struct sim_call *start(struct stage *stage, struct sim_call call)
{
    call.subject = stage->queue;
    call.frontend = stage->via;
    return call_start(stage->run->caller, &call);
}

struct sim_call *stage_start_send(struct stage *stage, struct sim_message *original)
{
    struct sim_message *message =
        history_add_message(stage->run->history, stage->queue, stage->queue->fifo ? "g" : "");
    message->size = 300;
    if (original != NULL) {
        message->dedup_id = original->dedup_id;
        message->previous = original;
    }
    return start(stage, (struct sim_call){.kind = CALL_SEND, .count = 1, .messages = {message}});
}

struct sim_call *stage_start_receive(struct stage *stage, uint32_t visibility_s)
{
    return start(stage,
                 (struct sim_call){.kind = CALL_RECEIVE, .max_messages = 1, .visibility_s = visibility_s});
}

struct sim_call *stage_start_delete(struct stage *stage, struct delivery *delivery)
{
    return start(stage, (struct sim_call){.kind = CALL_DELETE, .count = 1, .deliveries = {delivery}});
}

struct sim_call *stage_start_catalog(struct stage *stage, Pb__CatalogRequest *request)
{
    return start(stage, (struct sim_call){.kind = CALL_CATALOG, .request = request});
}

struct sim_call *stage_succeed(struct stage *stage, struct sim_call *call)
{
    run_await(stage->run, call);
    REQUIRE(call->status == PB__STATUS__OK, "the call from %.6f s ended as %s", seconds(call->started_us),
            status_name(call->status));
    return call;
}

struct sim_message *stage_send_one(struct stage *stage)
{
    return stage_succeed(stage, stage_start_send(stage, NULL))->messages[0];
}

struct delivery *stage_receive_one(struct stage *stage, uint32_t visibility_s)
{
    return stage_succeed(stage, stage_start_receive(stage, visibility_s))->deliveries[0];
}

struct delivery *stage_receive_expected(struct stage *stage, const struct sim_message *message,
                                        uint32_t visibility_s)
{
    struct delivery *delivery = stage_receive_one(stage, visibility_s);
    REQUIRE(delivery != NULL && delivery->message == message, "a receive did not bring message %u",
            message->id);
    return delivery;
}

Pb__Counts stage_count_messages(struct stage *stage)
{
    return stage_succeed(stage, start(stage, (struct sim_call){.kind = CALL_COUNT}))->counts;
}

Pb__Queue *stage_get_queue(struct stage *stage)
{
    Pb__CatalogRequest *get =
        request_on_queue(stage->run->caller, PB__CATALOG_REQUEST__KIND_GET_QUEUE, stage->queue, 0);
    return stage_succeed(stage, stage_start_catalog(stage, get))->response->queue;
}

void stage_delete_queue(struct stage *stage)
{
    const uint64_t queue_id = stage_get_queue(stage)->settings->queue_id;
    Pb__CatalogRequest *request =
        request_on_queue(stage->run->caller, PB__CATALOG_REQUEST__KIND_DELETE_QUEUE, stage->queue, queue_id);
    stage_succeed(stage, stage_start_catalog(stage, request));
}

static bool run_tap(void *context, const struct passage *passage)
{
    struct tap *tap = context;
    const bool matches = tap->test(passage, tap->context);
    tap->count += matches;
    return matches && tap->withholds;
}

struct tap *stage_tap(struct stage *stage, struct tap tap)
{
    struct tap *kept = arena_copy(&stage->world->arena, &tap, sizeof tap);
    world_observe(stage->world, &(struct observer){.withholds = run_tap, .context = kept});
    return kept;
}
