/* StartMessageMoveTask, ListMessageMoveTasks and CancelMessageMoveTask. The catalog runs the tasks. */
#include <string.h>

#include "common/base/record.h"
#include "common/base/uuid.h"
#include "frontend/api/names.h"
#include "frontend/queues/access.h"
#include "frontend/queues/actions/common.h"
#include "frontend/queues/queues.h"

enum {
    RATE_MAX = 500,
    RESULTS_MAX = 10,
};

struct task_call {
    struct call *call;
    Pb__MoveTask task;
    uint32_t max_results;
    bool source_is_fifo;
    /* Runs once the source has been found and the caller may act on it. */
    void (*proceed)(struct task_call *task_call, struct queue *source);
};

static void fail_not_found(struct call *call, const char *parameter)
{
    call_fail(call, API_RESOURCE_NOT_FOUND,
              "The resource that you specified for the %s parameter doesn't exist.", parameter);
}

/* Ends the call unless the status is OK. `parameter` is the one that NO_SUCH_QUEUE would be about. */
static bool fail_unless_ok(struct call *call, Pb__Status status, const char *parameter)
{
    static const struct {
        Pb__Status status;
        enum api_error error;
        const char *text;
    } refusals[] = {
        {PB__STATUS__NOT_A_DEAD_LETTER_QUEUE, API_INVALID_PARAMETER_VALUE,
         "Source queue must be configured as a Dead Letter Queue."},
        {PB__STATUS__TASK_RUNNING, API_INVALID_PARAMETER_VALUE,
         "There is already a task running. Only one active task is allowed for a source queue arn at a "
         "given time."},
        {PB__STATUS__OVER_LIMIT, API_OVER_LIMIT,
         "An account can have at most 100 active message move tasks."},
        {PB__STATUS__NO_SUCH_TASK, API_RESOURCE_NOT_FOUND, "Task does not exist."},
        {PB__STATUS__TASK_ENDED, API_INVALID_PARAMETER_VALUE, "Only active tasks can be cancelled."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        if (refusals[i].status == status) {
            call_fail(call, refusals[i].error, "%s", refusals[i].text);
            return true;
        }
    }
    if (status == PB__STATUS__NO_SUCH_QUEUE)
        fail_not_found(call, parameter);
    else if (status != PB__STATUS__OK)
        call_fail_status(call, status);
    return status != PB__STATUS__OK;
}

static struct task_call *task_call_new(struct call *call, void (*proceed)(struct task_call *, struct queue *))
{
    struct task_call *task_call = ARENA_NEW(&call->arena, struct task_call, 1);
    *task_call = (struct task_call){.call = call, .task = PB__MOVE_TASK__INIT, .proceed = proceed};
    return task_call;
}

/* NULL unless it is a queue's ARN. */
static Pb__QueueName *parse_arn(struct arena *arena, const char *arn)
{
    const char *full_name = NULL;
    if (arn == NULL || queue_arn_parse(arena, arn, &full_name) != ARN_QUEUE)
        return NULL;
    Pb__QueueName *name = record_new(arena, &pb__queue_name__descriptor);
    name->name = arena_strdup(arena, full_name);
    return name;
}

/* Leaves *name alone if the parameter is absent. Ends the call if it is no ARN. */
static bool read_arn(struct call *call, const char *parameter, Pb__QueueName **name)
{
    const char *arn = tree_text(call->input, parameter);
    if (arn == NULL)
        return true;
    *name = parse_arn(&call->arena, arn);
    if (*name != NULL)
        return true;
    call_fail(call, API_INVALID_PARAMETER_VALUE,
              "You must use this format to specify the %s: arn:aws:sqs:<region>:<account id>:<queue name>.",
              parameter);
    return false;
}

static void on_source(void *context, Pb__Status status, struct queue *source)
{
    struct task_call *task_call = context;
    struct call *call = task_call->call;
    if (fail_unless_ok(call, status, "SourceArn") ||
        !access_require(call, call->action, queue_record(source)))
        return;
    task_call->task.source->queue_id = queue_record(source)->settings->queue_id;
    task_call->proceed(task_call, source);
}

static void find_source(struct task_call *task_call)
{
    router_find_queue(task_call->call->router, task_call->task.source->name, on_source, task_call);
}

static const char *arn_of(struct call *call, const Pb__QueueName *name)
{
    return name == NULL ? NULL : queue_arn_make(&call->arena, call->config->region, name->name);
}

static const char *handle_of(struct call *call, const Pb__MoveTask *task)
{
    char id[UUID_TEXT_SIZE];
    return token_make(&call->arena, "taskId", uuid_format(task->id.data, id), "sourceArn",
                      arn_of(call, task->source));
}

static void on_started(void *context, const Pb__Response *response)
{
    struct call *call = context;
    if (fail_unless_ok(call, response->status, "SourceArn"))
        return;
    cJSON *output = tree_add(&call->arena, NULL, NULL, cJSON_Object);
    tree_add_text(&call->arena, output, "TaskHandle", handle_of(call, response->catalog->tasks[0]));
    call_answer(call, output);
}

static void start(struct task_call *task_call)
{
    Pb__CatalogRequest request = PB__CATALOG_REQUEST__INIT;
    request.kind_case = PB__CATALOG_REQUEST__KIND_START_TASK;
    request.start_task = &task_call->task;
    task_call->task.caller = access_caller(task_call->call);
    router_catalog(task_call->call->router, &request, on_started, task_call->call);
}

static void on_destination(void *context, Pb__Status status, struct queue *destination)
{
    struct task_call *task_call = context;
    struct call *call = task_call->call;
    if (fail_unless_ok(call, status, "DestinationArn") ||
        !access_require(call, "SendMessage", queue_record(destination)))
        return;
    const Pb__QueueSettings *settings = queue_record(destination)->settings;
    task_call->task.destination->queue_id = settings->queue_id;
    if ((bool)settings->fifo != task_call->source_is_fifo)
        call_fail(call, API_INVALID_PARAMETER_VALUE,
                  "The destination must be the same type of queue as the source.");
    else if (settings->queue_id == task_call->task.source->queue_id)
        call_fail(call, API_INVALID_PARAMETER_VALUE,
                  "The destination must be another queue than the source.");
    else
        start(task_call);
}

static void on_counted(void *context, Pb__Status status, const Pb__Counts *counts)
{
    struct task_call *task_call = context;
    if (fail_unless_ok(task_call->call, status, "SourceArn"))
        return;
    task_call->task.to_move = counts->visible;
    if (task_call->task.destination == NULL)
        start(task_call);
    else
        router_find_queue(task_call->call->router, task_call->task.destination->name, on_destination,
                          task_call);
}

static void count_source(struct task_call *task_call, struct queue *source)
{
    task_call->source_is_fifo = queue_record(source)->settings->fifo;
    router_count(task_call->call->router, source, on_counted, task_call);
}

void handle_start_message_move_task(struct call *call)
{
    struct task_call *task_call = task_call_new(call, count_source);
    Pb__MoveTask *task = &task_call->task;
    if (read_arn(call, "SourceArn", &task->source) && read_arn(call, "DestinationArn", &task->destination) &&
        read_limit(call, "MaxNumberOfMessagesPerSecond", RATE_MAX,
                   "You must enter a number that's between 1 and 500.", &task->rate))
        find_source(task_call);
}

static void describe(struct call *call, const Pb__MoveTask *task, cJSON *results)
{
    static const char *const states[] = {
        [PB__MOVE_STATE__MOVE_RUNNING] = "RUNNING",     [PB__MOVE_STATE__MOVE_CANCELLING] = "CANCELLING",
        [PB__MOVE_STATE__MOVE_CANCELLED] = "CANCELLED", [PB__MOVE_STATE__MOVE_COMPLETED] = "COMPLETED",
        [PB__MOVE_STATE__MOVE_FAILED] = "FAILED",
    };
    struct arena *arena = &call->arena;
    cJSON *result = tree_add(arena, results, NULL, cJSON_Object);
    if (task->state == PB__MOVE_STATE__MOVE_RUNNING)
        tree_add_text(arena, result, "TaskHandle", handle_of(call, task));
    tree_add_text(arena, result, "Status", states[task->state]);
    tree_add_text(arena, result, "SourceArn", arn_of(call, task->source));
    tree_add_text(arena, result, "DestinationArn", arn_of(call, task->destination));
    if (task->rate > 0)
        tree_add_number(arena, result, "MaxNumberOfMessagesPerSecond", task->rate);
    tree_add_number(arena, result, "ApproximateNumberOfMessagesMoved", (double)task->moved);
    tree_add_number(arena, result, "ApproximateNumberOfMessagesToMove", (double)task->to_move);
    if (task->state == PB__MOVE_STATE__MOVE_FAILED)
        tree_add_text(arena, result, "FailureReason", task->failure);
    tree_add_number(arena, result, "StartedTimestamp", (double)task->started_at_ms);
}

static void on_listed(void *context, const Pb__Response *response)
{
    const struct task_call *task_call = context;
    struct call *call = task_call->call;
    if (fail_unless_ok(call, response->status, "SourceArn"))
        return;
    cJSON *output = tree_add(&call->arena, NULL, NULL, cJSON_Object);
    cJSON *results = tree_add(&call->arena, output, "Results", cJSON_Array);
    for (size_t i = 0; i < MIN(response->catalog->n_tasks, MAX(task_call->max_results, 1)); i++)
        describe(call, response->catalog->tasks[i], results);
    call_answer(call, output);
}

static void list(struct task_call *task_call, G_GNUC_UNUSED struct queue *source)
{
    Pb__CatalogRequest request = PB__CATALOG_REQUEST__INIT;
    request.kind_case = PB__CATALOG_REQUEST__KIND_LIST_TASKS;
    request.list_tasks = task_call->task.source;
    router_catalog(task_call->call->router, &request, on_listed, task_call);
}

void handle_list_message_move_tasks(struct call *call)
{
    struct task_call *task_call = task_call_new(call, list);
    if (read_arn(call, "SourceArn", &task_call->task.source) &&
        read_limit(call, "MaxResults", RESULTS_MAX, "You must enter a number that's between 1 and 10.",
                   &task_call->max_results))
        find_source(task_call);
}

static void on_cancelled(void *context, const Pb__Response *response)
{
    struct call *call = context;
    if (fail_unless_ok(call, response->status, "SourceArn"))
        return;
    cJSON *output = tree_add(&call->arena, NULL, NULL, cJSON_Object);
    tree_add_number(&call->arena, output, "ApproximateNumberOfMessagesMoved",
                    (double)response->catalog->tasks[0]->moved);
    call_answer(call, output);
}

static void cancel(struct task_call *task_call, G_GNUC_UNUSED struct queue *source)
{
    Pb__CatalogRequest request = PB__CATALOG_REQUEST__INIT;
    request.kind_case = PB__CATALOG_REQUEST__KIND_CANCEL_TASK;
    request.cancel_task = &task_call->task;
    router_catalog(task_call->call->router, &request, on_cancelled, task_call->call);
}

/* Any text that is no UUID gives an empty id, which no task has. */
static ProtobufCBinaryData parse_task_id(struct arena *arena, const char *text)
{
    ProtobufCBinaryData id = {.data = arena_alloc(arena, UUID_BYTES)};
    if (!g_uuid_string_is_valid(text))
        return id;
    for (; id.len < UUID_BYTES; text += 2) {
        text += *text == '-';
        id.data[id.len++] = (uint8_t)(g_ascii_xdigit_value(text[0]) << 4 | g_ascii_xdigit_value(text[1]));
    }
    return id;
}

void handle_cancel_message_move_task(struct call *call)
{
    struct task_call *task_call = task_call_new(call, cancel);
    g_autoptr(cJSON) handle = token_parse(&call->arena, tree_text(call->input, "TaskHandle"));
    const char *id = tree_text(handle, "taskId");
    task_call->task.source = parse_arn(&call->arena, tree_text(handle, "sourceArn"));
    if (id == NULL || task_call->task.source == NULL) {
        call_fail(call, API_INVALID_PARAMETER_VALUE, "Value for parameter TaskHandle is invalid.");
        return;
    }
    task_call->task.id = parse_task_id(&call->arena, id);
    find_source(task_call);
}
