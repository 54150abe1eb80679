/* tercet redrive */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/error.h"
#include "deploy/queues/commands.h"
#include "deploy/queues/output.h"
#include "deploy/queues/session.h"

enum {
    RATE_MAX = 500,
    POLL_MS = 250,
    FAULT_PAUSE_MS = 1000,
    FAULTS_MAX = 30, /* In a row. */
};

static const struct usage usage = {
    .operands = "DEAD_LETTER_QUEUE",
    .summary = "Moves a dead-letter queue's messages back to where they came from, and shows the progress.\n"
               "Ctrl-C cancels the move, and the exit status is then 3.",
    .examples = "  tercet redrive orders-dead\n"
                "  tercet redrive orders-dead --to orders-retry --rate 50 --detach\n"
                "  tercet redrive orders-dead --watch\n"
                "  tercet redrive orders-dead --cancel\n",
};

static volatile sig_atomic_t cancel_wanted;

static void want_cancel(G_GNUC_UNUSED int signal_number)
{
    cancel_wanted = true;
}

/* Look-ups ignore an ARN's region. */
static void add_arn(cJSON *input, const char *key, const char *url)
{
    g_auto(GStrv) parts = g_strsplit(url, "/", -1);
    const unsigned count = g_strv_length(parts);
    g_autofree char *arn =
        count < 2 ? g_strdup(url)
                  : g_strdup_printf("arn:aws:sqs:us-east-1:%s:%s", parts[count - 2], parts[count - 1]);
    cJSON_AddStringToObject(input, key, arn);
}

static void start(session *run, const char *destination, int rate)
{
    g_autofree char *url = destination == NULL ? NULL : session_find_queue(run, destination);
    cJSON *input = cJSON_CreateObject();
    add_arn(input, "SourceArn", run->url);
    if (url != NULL)
        add_arn(input, "DestinationArn", url);
    if (rate > 0)
        cJSON_AddNumberToObject(input, "MaxNumberOfMessagesPerSecond", rate);
    cJSON_Delete(session_call(run, "AmazonSQS.StartMessageMoveTask", input));
}

/* NULL after an error, or if there has been none. */
static cJSON *latest_task(session *run)
{
    cJSON *input = cJSON_CreateObject();
    add_arn(input, "SourceArn", run->url);
    g_autoptr(cJSON) output = session_call(run, "AmazonSQS.ListMessageMoveTasks", input);
    return cJSON_DetachItemFromArray(cJSON_GetObjectItem(output, "Results"), 0);
}

static bool has_status(const cJSON *task, const char *status)
{
    return g_str_equal(json_text(task, "Status"), status);
}

static bool has_ended(const cJSON *task)
{
    return !has_status(task, "RUNNING") && !has_status(task, "CANCELLING");
}

/* The task may have ended meanwhile, which the next look at it shows. */
static void cancel(session *run, const cJSON *task)
{
    g_autoptr(cJSON) input = cJSON_CreateObject();
    g_autoptr(GError) error = NULL;
    cJSON_AddStringToObject(input, "TaskHandle", json_text(task, "TaskHandle"));
    cJSON_Delete(client_call(run->client, "AmazonSQS.CancelMessageMoveTask", input, &error));
    if (error != NULL && g_str_has_prefix(error->message, "AccessDenied"))
        run->error = g_steal_pointer(&error);
}

/* A terminal gets one line, written over until it is the last. */
static void show(session *run, const cJSON *task, bool last)
{
    if (run->json) {
        print_json_line(task);
    } else {
        g_autofree char *status = g_ascii_strdown(json_text(task, "Status"), -1);
        const bool terminal = isatty(STDOUT_FILENO);
        printf("%sMoved %" PRIu64 " of about %" PRIu64 " messages: %s%s", terminal ? "\r\033[K" : "",
               json_number(task, "ApproximateNumberOfMessagesMoved"),
               json_number(task, "ApproximateNumberOfMessagesToMove"), g_strcanon(status, G_CSET_a_2_z, '?'),
               terminal && !last ? "" : "\n");
    }
    session_flush(run);
}

/* Returns the task as it was last seen. */
static cJSON *follow(session *run, bool detach)
{
    cJSON *shown = NULL;
    for (int faults = 0; run->error == NULL; g_usleep((faults > 0 ? FAULT_PAUSE_MS : POLL_MS) * 1000UL)) {
        g_autoptr(cJSON) task = latest_task(run);
        if (run->error != NULL && ++faults < FAULTS_MAX && session_outlives_error(run))
            continue;
        if (task == NULL)
            break;
        faults = 0;
        const bool last = detach || has_ended(task);
        if (!cJSON_Compare(task, shown, true))
            show(run, task, last);
        cJSON_Delete(shown);
        shown = g_steal_pointer(&task);
        if (last)
            break;
        if (cancel_wanted && has_status(shown, "RUNNING"))
            cancel(run, shown);
    }
    return shown;
}

static int exit_status_of(session *run, const cJSON *task, bool cancelling)
{
    if (run->error == NULL && task == NULL)
        error_set(&run->error, "the queue has had no move task");
    else if (run->error == NULL && has_status(task, "FAILED"))
        error_set(&run->error, "the move failed: %s", json_text(task, "FailureReason"));
    return session_end(run, has_status(task, "CANCELLED") && !cancelling ? EXIT_NOTHING : EXIT_SUCCESS);
}

int command_redrive(int argc, char **argv)
{
    g_auto(session) run = {0};
    g_autofree char *destination = NULL;
    int rate = 0;
    gboolean detach = false;
    gboolean watching = false;
    gboolean cancelling = false;
    const GOptionEntry entries[] = {
        {"to", 0, 0, G_OPTION_ARG_FILENAME, &destination, "Move them all to this queue instead", "QUEUE"},
        {"rate", 0, 0, G_OPTION_ARG_INT, &rate, "Messages a second, up to 500 (default: 0, no limit)", "N"},
        {"detach", 0, 0, G_OPTION_ARG_NONE, &detach, "Do not wait for the end", NULL},
        {"watch", 0, 0, G_OPTION_ARG_NONE, &watching, "Follow the latest move; Ctrl-C leaves it running",
         NULL},
        {"cancel", 0, 0, G_OPTION_ARG_NONE, &cancelling, "Cancel the move that is running", NULL},
        SESSION_OPTIONS(&run),
        G_OPTION_ENTRY_NULL,
    };
    if (!session_parse(&argc, &argv, &usage, entries, 1, 1) || !option_within("--rate", rate, 0, RATE_MAX))
        return EXIT_USAGE;
    const bool starting = !watching && !cancelling;
    if (!starting && (destination != NULL || rate > 0))
        return command_line_fail(EXIT_USAGE,
                                 "--to and --rate are for starting a move, not --watch or --cancel");
    if (cancelling && (watching || detach))
        return command_line_fail(EXIT_USAGE, "--cancel goes with neither --watch nor --detach");
    if (!session_open(&run, argv[1]))
        return session_end(&run, EXIT_FAILURE);
    cancel_wanted = cancelling;
    if (starting) {
        sigaction(SIGINT, &(struct sigaction){.sa_handler = want_cancel, .sa_flags = (int)SA_RESETHAND},
                  NULL);
        start(&run, destination, rate);
    }
    g_autoptr(cJSON) task = follow(&run, detach);
    return exit_status_of(&run, task, cancelling);
}
