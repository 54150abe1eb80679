#include "tests/fuzz/cluster.h"

#include <string.h>

#include "common/base/check.h"
#include "common/base/json.h"
#include "frontend/messages/keyring.h"
#include "frontend/server/dispatch.h"

#define PATIENCE_US (300 * SECOND)

enum {
    INPUTS_PER_CLUSTER = 200
};

struct visit {
    struct dispatch dispatch; /* First, as the call is in it, so that a call is also its visit. */
    const char *target;       /* NULL for Query. */
    char *body;
    size_t size;
    struct reply reply;
};

static struct {
    struct scheduler scheduler;
    struct world *world;
    struct keyring *keyring;
    struct verifier *verifier;
    unsigned inputs;
} cluster;

struct config cluster_settings(void)
{
    static struct credential owner = {"key", "secret", DEFAULT_ACCOUNT, .admin = true};
    static struct cluster_key key = {.id = 1, .secret = "YSBjbHVzdGVyIGtleSBmb3IgZnV6emVycyBhbG9uZS4="};
    struct config config = config_defaults();
    config.credentials = &owner;
    config.keys = &key;
    config.credentials_count = config.keys_count = 1;
    return config;
}

static void answer(struct call *call, const cJSON *output)
{
    struct visit *visit = (struct visit *)call;
    const struct action *action = visit->dispatch.action;
    ASSERT(visit->reply.status == 0);
    visit->reply = reply_result(&visit->dispatch.reply, action->name, action->output, output);
}

static void refuse(struct call *call, const GError *error)
{
    struct visit *visit = (struct visit *)call;
    ASSERT(visit->reply.status == 0);
    visit->reply = reply_error(&visit->dispatch.reply, error);
}

static void wait_on(G_GNUC_UNUSED struct call *call, G_GNUC_UNUSED struct router_poll *poll)
{
}

/* The signature is wrong, so the caller is a guest. */
static void serve_query(struct visit *visit)
{
    static struct http_header headers[] = {
        {"Host", "fuzz"},
        {"Content-Type", "application/x-www-form-urlencoded"},
        {"X-Amz-Date", "20260101T000000Z"},
        {"Authorization", "AWS4-HMAC-SHA256 Credential=key/20260101/us-east-1/sqs/aws4_request, "
                          "SignedHeaders=host, Signature=0"},
    };
    visit->dispatch.request = (struct http_request){
        .method = "POST", .path = "/", .headers = headers, .header_count = G_N_ELEMENTS(headers)};
    ASSERT(dispatch_admit(&visit->dispatch, cluster.verifier, NULL));
    dispatch_run(&visit->dispatch, cluster.verifier, visit->body, visit->size);
}

static void serve(void *context)
{
    struct visit *visit = context;
    if (visit->target == NULL)
        serve_query(visit);
    else
        dispatch_run_trusted(&visit->dispatch, visit->target, visit->body, visit->size);
}

/* Whatever the request held, the reply is well formed. */
static void check_reply(const struct visit *visit)
{
    static const GMarkupParser no_callbacks;
    const struct reply *reply = &visit->reply;
    if (reply->size == 0)
        return;
    ASSERT(g_utf8_validate_len(reply->body, reply->size, NULL));
    if (visit->target != NULL) {
        g_autoptr(cJSON) json = cJSON_ParseWithLength(reply->body, reply->size);
        ASSERT(json != NULL);
        return;
    }
    g_autoptr(GMarkupParseContext) xml = g_markup_parse_context_new(&no_callbacks, 0, NULL, NULL);
    ASSERT(g_markup_parse_context_parse(xml, reply->body, (gssize)reply->size, NULL) &&
           g_markup_parse_context_end_parse(xml, NULL));
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the decoders change the body. */
unsigned cluster_call_json(const char *target, char *body, size_t size)
{
    static const struct call_carrier carrier = {.answer = answer, .refuse = refuse, .wait = wait_on};
    struct server *frontend = cluster.world->frontends;
    struct visit visit = {.dispatch.call = {.carrier = &carrier,
                                            .env = &frontend->process.env,
                                            .config = &cluster.world->config,
                                            .router = frontend->router,
                                            .keyring = cluster.keyring,
                                            .caller = cluster.world->config.credentials,
                                            .base_url = "http://fuzz",
                                            .source_ip = "127.0.0.1"},
                          .target = target,
                          .body = body,
                          .size = size};
    struct call *call = &visit.dispatch.call;
    visit.dispatch.reply = (struct reply_context){.arena = &call->arena, .request_id = ""};
    process_post(&frontend->process, serve, &visit, NULL);
    const uint64_t deadline_us = cluster.scheduler.now_us + PATIENCE_US;
    while (visit.reply.status == 0)
        ASSERT(scheduler_step(&cluster.scheduler, deadline_us));
    check_reply(&visit);
    g_clear_pointer(&call->queue, queue_unref);
    arena_clear(&call->arena);
    g_free(visit.reply.body);
    return visit.reply.status;
}

unsigned cluster_call_query(char *body, size_t size)
{
    return cluster_call_json(NULL, body, size);
}

static bool ask(const char *form)
{
    g_autofree char *body = g_strconcat("Action=", form, NULL);
    return cluster_call_query(body, strlen(body)) == 200;
}

bool cluster_exercise(void)
{
    return ask("SendMessage&QueueUrl=q&MessageBody=a") &&
           ask("SendMessage&QueueUrl=f.fifo&MessageBody=a&MessageGroupId=g") &&
           ask("ReceiveMessage&QueueUrl=q&VisibilityTimeout=0") &&
           ask("ReceiveMessage&QueueUrl=f.fifo&VisibilityTimeout=0") &&
           ask("GetQueueAttributes&QueueUrl=q&AttributeName.1=All");
}

static void start(const struct observer *observer)
{
    struct world_options options = world_defaults();
    options.settings = cluster_settings();
    options.settings.shards = 4;
    options.settings.insecure_any_credentials = true;
    scheduler_init(&cluster.scheduler, 1, NULL);
    cluster.world = world_new(&cluster.scheduler, &options);
    cluster.keyring = keyring_new(&cluster.world->config);
    cluster.verifier = verifier_new(&cluster.world->config);
    if (observer != NULL)
        world_observe(cluster.world, observer);
    scheduler_run_for(&cluster.scheduler, 3 * SECOND);
    ASSERT(ask("CreateQueue&QueueName=dead") && ask("CreateQueue&QueueName=q") &&
           ask("CreateQueue&QueueName=f.fifo&Attribute.1.Name=FifoQueue&Attribute.1.Value=true"
               "&Attribute.2.Name=ContentBasedDeduplication&Attribute.2.Value=true") &&
           cluster_exercise());
}

static void stop(void)
{
    verifier_free(cluster.verifier);
    keyring_free(cluster.keyring);
    world_free(cluster.world);
    scheduler_fini(&cluster.scheduler);
}

struct world *cluster_for_input(const struct observer *observer)
{
    if (cluster.inputs++ % INPUTS_PER_CLUSTER == 0) {
        if (cluster.world != NULL)
            stop();
        start(observer);
    }
    return cluster.world;
}

void cluster_retire(void)
{
    cluster.inputs = 0;
}
