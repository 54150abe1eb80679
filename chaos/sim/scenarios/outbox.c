/* Dead letters whose shipment is repeated, has nowhere to go, or never ends. */
#include "chaos/sim/scenarios/plays.h"
#include "chaos/sim/scenarios/stage.h"

static bool is_transfer(const struct passage *passage, G_GNUC_UNUSED void *context)
{
    return partition_request(passage, PB__PARTITION_REQUEST__KIND_TRANSFER) != NULL;
}

static bool is_response_to_node(const struct passage *passage, G_GNUC_UNUSED void *context)
{
    return passage->envelope->kind_case == PB__ENVELOPE__KIND_RESPONSE &&
           server_of(passage->to)->disk != NULL;
}

static void open_with_dead_letters(struct stage *stage, struct sim_run *run)
{
    const struct world_options options = stage_options();
    struct habits *source = stage_build(stage, run, &options, true);
    run_link_queues(source, run_add_queue(run, "dead", true, 1), 1);
    stage_begin(stage);
}

static struct sim_message *give_up_on_a_message(struct stage *stage)
{
    struct sim_message *message = stage_send_one(stage);
    stage_receive_expected(stage, message, 0);
    EXPECT(stage_receive_one(stage, 0) == NULL);
    return message;
}

/* The second shipment comes from another node, and long after FIFO deduplication has forgotten the first. */
void play_outbox_shipped_twice(struct sim_run *run)
{
    struct stage stage;
    open_with_dead_letters(&stage, run);
    struct tap *answers = stage_tap(&stage, (struct tap){.test = is_response_to_node, .withholds = true});
    struct tap *transfers = stage_tap(&stage, (struct tap){.test = is_transfer});
    give_up_on_a_message(&stage);
    AWAIT(&stage, answers->count > 0);
    REACHED(transfers->count == 1 && stage_count_messages(&stage).outbound == 1);

    transfers->withholds = true;
    stage_wait(&stage, 400 * SECOND);
    server_stop(stage.b1, DEPARTURE_CRASH);
    transfers->count = 0;
    transfers->withholds = answers->withholds = false;
    AWAIT(&stage, stage_count_messages(&stage).outbound == 0);
    REACHED(transfers->count > 0);
    stage.queue = stage.queue->dead_letter;
    EXPECT(stage_count_messages(&stage).visible == 1);
    stage_end(&stage);
}

/* The dead-letter queue is deleted while a message is on its way there. */
void play_outbox_handed_back(struct sim_run *run)
{
    struct stage stage;
    open_with_dead_letters(&stage, run);
    struct subject *source = stage.queue;
    struct tap *transfers = stage_tap(&stage, (struct tap){.test = is_transfer, .withholds = true});
    const struct sim_message *message = give_up_on_a_message(&stage);
    AWAIT(&stage, transfers->count > 0);

    stage.queue = source->dead_letter;
    stage_delete_queue(&stage);
    stage.queue = source;
    REACHED(stage_count_messages(&stage).outbound == 1);
    transfers->withholds = false;
    AWAIT(&stage, stage_count_messages(&stage).outbound == 0);
    stage_receive_expected(&stage, message, 1);
    stage_end(&stage);
}

static const Pb__MoveTask *latest_task(struct stage *stage, Pb__QueueName *source)
{
    Pb__CatalogRequest *list = sim_request_new(stage->run->caller, PB__CATALOG_REQUEST__KIND_LIST_TASKS);
    list->list_tasks = source;
    return stage_succeed(stage, stage_start_catalog(stage, list))->response->tasks[0];
}

/* With every process frozen, hours cost next to nothing. */
static void sleep_until(struct stage *stage, uint64_t time_us)
{
    for (unsigned i = 0; i < stage->world->server_count; i++)
        process_set_frozen(&stage->world->servers[i].process, true);
    stage_wait(stage, time_us - stage->run->scheduler->now_us);
    world_heal(stage->world);
    run_await_settled(stage->run);
}

/* A move task whose messages cannot be shipped fails after 36 hours, and no sooner. */
void play_endless_move(struct sim_run *run)
{
    struct stage stage;
    open_with_dead_letters(&stage, run);
    give_up_on_a_message(&stage);
    stage.queue = stage.queue->dead_letter;
    AWAIT(&stage, stage_count_messages(&stage).visible == 1);
    struct tap *transfers = stage_tap(&stage, (struct tap){.test = is_transfer, .withholds = true});
    Pb__QueueName *dead =
        request_on_queue(run->caller, PB__CATALOG_REQUEST__KIND_GET_QUEUE, stage.queue, 0)->get_queue;
    Pb__CatalogRequest *start = sim_request_new(run->caller, PB__CATALOG_REQUEST__KIND_START_TASK);
    start->start_task->source = dead;
    const uint64_t limit_us =
        stage_succeed(&stage, stage_start_catalog(&stage, start))->started_us + SECOND * 36 * 3600;
    AWAIT(&stage, transfers->count > 0);

    sleep_until(&stage, limit_us - 30 * SECOND);
    stage_wait(&stage, limit_us - SECOND - run->scheduler->now_us);
    EXPECT(latest_task(&stage, dead)->state == PB__MOVE_STATE__MOVE_RUNNING);
    stage_wait(&stage, 2 * SECOND);
    const Pb__MoveTask *task = latest_task(&stage, dead);
    EXPECT(task->state == PB__MOVE_STATE__MOVE_FAILED && strstr(task->failure, "36 hours") != NULL);
    transfers->withholds = false;
    stage_end(&stage);
}
