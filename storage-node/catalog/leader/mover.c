#include "storage-node/catalog/leader/mover.h"

#include "common/base/order.h"
#include "common/policy/decide.h"
#include "storage-node/catalog/leader/propose.h"
#include "storage-node/catalog/leader/round.h"
#include "storage-node/catalog/state/queues.h"
#include "storage-node/catalog/state/tasks.h"

enum {
    BRISK_PAUSE_MS = 10,
    PACED_PAUSE_MS = 100,
    REPORT_MS = 500,
    STEP_MAX = 100,      /* Messages from one partition in one round. */
    OUTBOUND_MAX = 1000, /* A partition with more on the way is asked for no more. */
    CREDIT_PER_MESSAGE = 1000,
    CREDIT_SAVED_MS = 250, /* How much of its rate a task may save up. */
};

static const char FAILURE_NO_QUEUE[] = "AWS.SimpleQueueService.NonExistentQueue";
static const char FAILURE_NO_SOURCE[] = "CouldNotDetermineMessageSource";
static const char FAILURE_DENIED[] = "AccessDenied";
static const char FAILURE_TOO_LONG[] = "The task did not finish within 36 hours.";

struct mover {
    struct shard *shard;
    struct env *env;
    const struct catalog_state *state;
    GTree *moves; /* Source name -> struct move. */
};

/* What one partition of the source last said. */
struct lane {
    bool heard; /* In the last round that asked it. If not, it may have moved more than it has said. */
    bool exhausted;
    uint64_t moved;
    uint64_t outbound;
    uint64_t up_to; /* The most that it has been asked for. */
};

struct move {
    struct mover *mover;
    Pb__MoveTask *task;
    GArray *lanes;
    uint32_t first_lane;  /* Rotates, so that a slow rate is shared out. */
    GTree *sources;       /* The names that partitions have asked about, which each request describes. */
    GTree *wanted;        /* Those asked about during this round. */
    const char *failure;  /* NULL while all is well. */
    int64_t credit;       /* Toward the rate limit. */
    uint64_t credited_ms; /* When it was last topped up. */
    uint64_t reported_ms;
    struct round round;
    struct timer timer;
};

static struct lane *lane_at(const struct move *move, uint32_t partition)
{
    return &g_array_index(move->lanes, struct lane, partition);
}

static bool is_cancelling(const struct move *move)
{
    return move->task->state == PB__MOVE_STATE__MOVE_CANCELLING;
}

static bool is_done(const struct move *move, const struct lane *lane)
{
    return lane->heard && lane->outbound == 0 && (lane->exhausted || is_cancelling(move));
}

static void on_stuck(struct move *move, const char *name)
{
    if (move->task->destination != NULL || g_tree_lookup_node(move->sources, name) != NULL)
        move->failure = FAILURE_NO_QUEUE;
    else if (*name == '\0')
        move->failure = FAILURE_NO_SOURCE;
    else
        name_set_add(move->wanted, name);
}

static void on_answer(void *context, uint32_t partition, const Pb__Response *response)
{
    struct move *move = context;
    struct lane *lane = lane_at(move, partition);
    const Pb__RedriveResult *result = response->partition == NULL ? NULL : response->partition->redrive;
    lane->heard = response->status == PB__STATUS__OK && result != NULL;
    if (!lane->heard)
        return;
    if (lane->up_to > result->moved) /* What was paid for and not moved is given back. */
        move->credit += (int64_t)(lane->up_to - result->moved) * CREDIT_PER_MESSAGE;
    lane->up_to = lane->moved = result->moved;
    lane->outbound = result->outbound;
    /* What arrives later is left, or a message that keeps failing would keep the task going. */
    lane->exhausted |= result->exhausted && !result->stuck;
    if (result->stuck)
        on_stuck(move, result->stuck_on);
}

/* The state to log: RUNNING unless the task is over. */
static Pb__MoveState verdict(const struct move *move)
{
    if (move->failure != NULL)
        return PB__MOVE_STATE__MOVE_FAILED;
    for (uint32_t i = 0; i < move->lanes->len; i++) {
        if (!is_done(move, lane_at(move, i)))
            return PB__MOVE_STATE__MOVE_RUNNING;
    }
    return PB__MOVE_STATE__MOVE_COMPLETED;
}

/* Returns whether the end of the task has been logged. */
static bool report(struct move *move)
{
    Pb__MoveTask progress = PB__MOVE_TASK__INIT;
    progress.source = move->task->source;
    progress.id = move->task->id;
    progress.state = verdict(move);
    progress.failure = (char *)move->failure;
    for (uint32_t i = 0; i < move->lanes->len; i++)
        progress.moved += lane_at(move, i)->moved;
    const bool over = progress.state != PB__MOVE_STATE__MOVE_RUNNING;
    const uint64_t now_ms = move->mover->env->now_ms;
    if (!over && (progress.moved <= move->task->moved || now_ms < move->reported_ms + REPORT_MS))
        return false;

    Pb__CatalogCommand command = PB__CATALOG_COMMAND__INIT;
    command.kind_case = PB__CATALOG_COMMAND__KIND_PROGRESS;
    command.progress = &progress;
    move->reported_ms = now_ms;
    return catalog_propose(move->mover->shard, NULL, &command) && over;
}

static void start_round(void *context);

static void on_round_end(void *context)
{
    struct move *move = context;
    if (report(move))
        return;
    const bool paced = move->task->rate > 0 && g_tree_nnodes(move->wanted) == 0;
    timer_start(move->mover->env, &move->timer, paced ? PACED_PAUSE_MS : BRISK_PAUSE_MS, start_round, move);
}

static const Pb__Queue *find_queue(struct move *move, const char *name, uint64_t queue_id,
                                   struct arena *arena)
{
    const Pb__Queue *queue = queues_find(move->mover->state, name, queue_id, arena);
    if (queue == NULL)
        move->failure = FAILURE_NO_QUEUE;
    return queue;
}

static bool may_send(const struct move *move, const Pb__Queue *queue)
{
    const Pb__Caller *caller = move->task->caller;
    if (caller == NULL)
        return true;
    const struct policy_request request = {
        .action = "SendMessage",
        .account = caller->account,
        .principal_arn = caller->principal_arn,
        .source_ip = *caller->source_ip == '\0' ? NULL : caller->source_ip,
        .secure_transport = caller->secure_transport,
        .wall_ms = replica_wall_ms(shard_replica(move->mover->shard)),
        .region = caller->region,
    };
    return policy_allows(queue, &request);
}

/* Only now is it known where a message came from, and a policy may change while the task runs. */
static Pb__QueueSettings *find_destination(struct move *move, const char *name, uint64_t queue_id,
                                           struct arena *arena)
{
    const Pb__Queue *queue = find_queue(move, name, queue_id, arena);
    if (queue == NULL)
        return NULL;
    if (!may_send(move, queue))
        move->failure = FAILURE_DENIED;
    return queue->settings;
}

/* Says where messages go. Sets move->failure if such a queue is gone, or closed to the caller. */
static Pb__RedriveRequest *describe(struct move *move, struct arena *arena)
{
    Pb__RedriveRequest *redrive = record_new(arena, &pb__redrive_request__descriptor);
    redrive->task_id = move->task->id;
    const Pb__QueueName *destination = move->task->destination;
    if (destination != NULL)
        redrive->destination = find_destination(move, destination->name, destination->queue_id, arena);

    TREE_EACH (node, move->wanted)
        name_set_add(move->sources, g_tree_node_key(node));
    g_tree_remove_all(move->wanted);
    redrive->sources = ARENA_NEW(arena, Pb__QueueSettings *, (size_t)g_tree_nnodes(move->sources));
    TREE_EACH (node, move->sources)
        redrive->sources[redrive->n_sources++] = find_destination(move, g_tree_node_key(node), 0, arena);
    return redrive;
}

static void top_up(struct move *move)
{
    const uint64_t now_ms = move->mover->env->now_ms;
    const int64_t rate = move->task->rate; /* A message a second is one credit a millisecond. */
    const int64_t most = rate * CREDIT_SAVED_MS + CREDIT_PER_MESSAGE - 1;
    move->credit = MIN(move->credit + rate * (int64_t)(now_ms - move->credited_ms), most);
    move->credited_ms = now_ms;
}

/* Lets the lane go further, if it should and the rate allows. */
static void extend_lane(struct move *move, struct lane *lane)
{
    if (!lane->heard || lane->exhausted || lane->outbound > OUTBOUND_MAX || is_cancelling(move))
        return;
    const int64_t step = move->task->rate == 0 ? STEP_MAX : MIN(STEP_MAX, move->credit / CREDIT_PER_MESSAGE);
    move->credit -= step * CREDIT_PER_MESSAGE;
    lane->up_to += (uint64_t)step;
}

static void ask_lanes(struct move *move, Pb__PartitionRequest *request)
{
    static const struct round_handler handler = {.answered = on_answer, .ended = on_round_end};
    g_array_set_size(move->lanes, request->settings->partitions);
    top_up(move);
    move->first_lane++;
    for (uint32_t i = 0; i < move->lanes->len; i++) {
        request->partition = (move->first_lane + i) % move->lanes->len;
        struct lane *lane = lane_at(move, request->partition);
        if (is_done(move, lane))
            continue;
        extend_lane(move, lane);
        if (lane->heard && lane->up_to == lane->moved && lane->outbound == 0)
            continue; /* It has nothing to do or to tell until there is credit. */
        request->redrive->up_to = lane->up_to;
        round_ask(&move->round, shard_context(move->mover->shard)->client, request, &handler, move);
    }
}

static void start_round(void *context)
{
    struct move *move = context;
    struct arena arena = {0};
    Pb__PartitionRequest request = PB__PARTITION_REQUEST__INIT;
    const Pb__Queue *source =
        find_queue(move, move->task->source->name, move->task->source->queue_id, &arena);
    request.settings = source == NULL ? NULL : source->settings;
    request.kind_case = PB__PARTITION_REQUEST__KIND_REDRIVE;
    request.redrive = describe(move, &arena);
    if (shard_now_ms(move->mover->shard) >= move->task->deadline_ms)
        move->failure = FAILURE_TOO_LONG;
    if (move->failure == NULL)
        ask_lanes(move, &request);
    arena_clear(&arena);
    if (g_queue_is_empty(&move->round.calls))
        on_round_end(move);
}

static struct move *move_new(struct mover *mover)
{
    struct move *move = g_new(struct move, 1);
    *move = (struct move){
        .mover = mover,
        .lanes = g_array_new(false, true, sizeof(struct lane)),
        .sources = name_set_new(),
        .wanted = name_set_new(),
        .credited_ms = mover->env->now_ms,
    };
    timer_start(mover->env, &move->timer, 0, start_round, move);
    return move;
}

static void move_free(void *context)
{
    struct move *move = context;
    round_cancel(&move->round);
    timer_stop(move->mover->env, &move->timer);
    record_free(move->task);
    g_array_unref(move->lanes);
    g_tree_destroy(move->sources);
    g_tree_destroy(move->wanted);
    g_free(move);
}

/* A source's task always ends, and is seen here to end, before its next one starts. */
void mover_review(struct mover *mover, const char *source)
{
    struct arena arena = {0};
    const Pb__MoveTask *task = tasks_find_active(mover->state, source, &arena);
    struct move *move = g_tree_lookup(mover->moves, source);
    if (task == NULL) {
        g_tree_remove(mover->moves, source);
    } else {
        if (move == NULL) {
            move = move_new(mover);
            g_tree_insert(mover->moves, g_strdup(source), move);
        }
        record_free(move->task);
        move->task = record_dup(task);
    }
    arena_clear(&arena);
}

struct mover *mover_new(struct shard *shard, const struct catalog_state *state)
{
    struct mover *mover = g_new(struct mover, 1);
    *mover = (struct mover){
        .shard = shard,
        .env = shard_context(shard)->env,
        .state = state,
        .moves = g_tree_new_full(order_strings, NULL, g_free, move_free),
    };
    TREE_EACH (node, state->active_tasks) {
        env_count(mover->env, "move_task_taken_over");
        mover_review(mover, g_tree_node_key(node));
    }
    return mover;
}

void mover_free(struct mover *mover)
{
    g_tree_destroy(mover->moves);
    g_free(mover);
}
