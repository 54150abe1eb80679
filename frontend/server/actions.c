#include "frontend/server/actions.h"

#include <string.h>

#include "frontend/admin/admin.h"
#include "frontend/auth/identity.h"
#include "frontend/backup/backup.h"
#include "frontend/faults/faults.h"
#include "frontend/inspect/inspect.h"
#include "frontend/messages/messages.h"
#include "frontend/queues/queues.h"

/* clang-format off */
#define SHAPE(...) (const struct member[]){__VA_ARGS__, {0}}
#define NOTHING (const struct member[]){{0}}
#define REQUIRED .required = true

#define TEXT(member) .name = (member), .type = TYPE_TEXT
#define CONTENT(member) .name = (member), .type = TYPE_CONTENT
#define BLOB(member) .name = (member), .type = TYPE_BLOB
#define INTEGER(member) .name = (member), .type = TYPE_INTEGER
#define NUMBER(member) .name = (member), .type = TYPE_NUMBER
#define BOOLEAN(member) .name = (member), .type = TYPE_BOOLEAN
#define STRUCTURE(member, members) .name = (member), .type = TYPE_STRUCTURE, .shape = (members)
#define LIST(query_element) .form = FORM_LIST, .element = (query_element)
#define MAP(query_element, query_key) .form = FORM_MAP, .element = (query_element), .key = (query_key)

#define QUEUE_URL {TEXT("QueueUrl")}
#define ENTRY_ID {TEXT("Id"), REQUIRED}
#define RECEIPT_HANDLE {TEXT("ReceiptHandle"), REQUIRED}
#define DATA {BLOB("Data"), REQUIRED}
#define NODE_NAME {TEXT("Name"), REQUIRED}
#define TRACE {BOOLEAN("TercetTrace")}
#define FAULT_NAME {TEXT("Kind")}, {TEXT("Zone")}, {TEXT("OtherZone")}, {TEXT("Queue")}
#define PAGING {INTEGER("MaxResults")}, {TEXT("NextToken")}
#define ATTRIBUTES TEXT("Attributes"), MAP("Attribute", "Name")
#define MESSAGE_ATTRIBUTES(value) {STRUCTURE("MessageAttributes", value), MAP("MessageAttribute", "Name")}
#define MESSAGE_TO_SEND                                                                                 \
    {CONTENT("MessageBody"), REQUIRED}, {INTEGER("DelaySeconds")}, MESSAGE_ATTRIBUTES(attribute_value), \
    {STRUCTURE("MessageSystemAttributes", attribute_value), MAP("MessageSystemAttribute", "Name")},     \
    {TEXT("MessageGroupId")}, {TEXT("MessageDeduplicationId")}
/* Entries are not REQUIRED, since an empty batch has an error of its own. */
#define BATCH(action, ...)                                                                             \
    .input = SHAPE(QUEUE_URL, TRACE,                                                                   \
                   {STRUCTURE("Entries", SHAPE(ENTRY_ID, __VA_ARGS__)), LIST(action "RequestEntry")}), \
    .output = SHAPE({STRUCTURE("Successful", NULL), LIST(action "ResultEntry")},                       \
                    {STRUCTURE("Failed", NULL), LIST("BatchResultErrorEntry")})

static const struct member attribute_value[] = {
    {CONTENT("DataType")}, {CONTENT("StringValue")}, {BLOB("BinaryValue")},
    {TEXT("StringListValues"), LIST("StringListValue")}, {BLOB("BinaryListValues"), LIST("BinaryListValue")},
    {0},
};

const struct action actions[] = {
    {"SendMessage", handle_send_message,
     .input = SHAPE(QUEUE_URL, MESSAGE_TO_SEND)},
    {"SendMessageBatch", handle_send_message_batch,
     BATCH("SendMessageBatch", MESSAGE_TO_SEND)},
    {"ReceiveMessage", handle_receive_message,
     .input = SHAPE(QUEUE_URL, {INTEGER("MaxNumberOfMessages")}, {INTEGER("VisibilityTimeout")},
                    {INTEGER("WaitTimeSeconds")}, {TEXT("ReceiveRequestAttemptId")}, TRACE,
                    {TEXT("AttributeNames"), LIST("AttributeName")},
                    {TEXT("MessageSystemAttributeNames"), LIST("MessageSystemAttributeName")},
                    {TEXT("MessageAttributeNames"), LIST("MessageAttributeName")}),
     .output = SHAPE({STRUCTURE("Messages", SHAPE({ATTRIBUTES}, MESSAGE_ATTRIBUTES(NULL))), LIST("Message")})},
    {"DeleteMessage", handle_delete_message,
     .input = SHAPE(QUEUE_URL, TRACE, RECEIPT_HANDLE)},
    {"DeleteMessageBatch", handle_delete_message_batch,
     BATCH("DeleteMessageBatch", RECEIPT_HANDLE)},
    {"ChangeMessageVisibility", handle_change_message_visibility,
     .input = SHAPE(QUEUE_URL, TRACE, RECEIPT_HANDLE, {INTEGER("VisibilityTimeout"), REQUIRED})},
    {"ChangeMessageVisibilityBatch", handle_change_message_visibility_batch,
     BATCH("ChangeMessageVisibilityBatch", RECEIPT_HANDLE, {INTEGER("VisibilityTimeout")})},

    {"CreateQueue", handle_create_queue, .root_only = true,
     .input = SHAPE({TEXT("QueueName"), REQUIRED}, {ATTRIBUTES}, {TEXT("tags"), MAP("Tag", "Key")})},
    {"GetQueueUrl", handle_get_queue_url,
     .input = SHAPE({TEXT("QueueName")}, {TEXT("QueueOwnerAWSAccountId")})},
    {"ListQueues", handle_list_queues, .root_only = true,
     .input = SHAPE({TEXT("QueueNamePrefix")}, PAGING),
     .output = SHAPE({TEXT("QueueUrls"), LIST("QueueUrl")})},
    {"DeleteQueue", handle_delete_queue,
     .input = SHAPE(QUEUE_URL)},
    {"PurgeQueue", handle_purge_queue,
     .input = SHAPE(QUEUE_URL)},
    {"GetQueueAttributes", handle_get_queue_attributes,
     .input = SHAPE(QUEUE_URL, {TEXT("AttributeNames"), LIST("AttributeName")}),
     .output = SHAPE({ATTRIBUTES})},
    {"SetQueueAttributes", handle_set_queue_attributes,
     .input = SHAPE(QUEUE_URL, {ATTRIBUTES, REQUIRED})},
    {"TagQueue", handle_tag_queue,
     .input = SHAPE(QUEUE_URL, {TEXT("Tags"), MAP("Tag", "Key"), REQUIRED})},
    {"UntagQueue", handle_untag_queue,
     .input = SHAPE(QUEUE_URL, {TEXT("TagKeys"), LIST("TagKey"), REQUIRED})},
    {"ListQueueTags", handle_list_queue_tags,
     .input = SHAPE(QUEUE_URL),
     .output = SHAPE({TEXT("Tags"), MAP("Tag", "Key")})},
    {"AddPermission", handle_add_permission,
     .input = SHAPE(QUEUE_URL, {TEXT("Label"), REQUIRED}, {TEXT("Actions"), LIST("ActionName"), REQUIRED},
                    {TEXT("AWSAccountIds"), LIST("AWSAccountId"), REQUIRED})},
    {"RemovePermission", handle_remove_permission,
     .input = SHAPE(QUEUE_URL, {TEXT("Label"), REQUIRED})},

    {"ListDeadLetterSourceQueues", handle_list_dead_letter_source_queues,
     .input = SHAPE(QUEUE_URL, PAGING),
     .output = SHAPE({TEXT("queueUrls"), LIST("QueueUrl")})},
    {"StartMessageMoveTask", handle_start_message_move_task,
     .input = SHAPE({TEXT("SourceArn"), REQUIRED}, {TEXT("DestinationArn")},
                    {INTEGER("MaxNumberOfMessagesPerSecond")})},
    {"ListMessageMoveTasks", handle_list_message_move_tasks,
     .input = SHAPE({TEXT("SourceArn"), REQUIRED}, {INTEGER("MaxResults")}),
     .output = SHAPE({STRUCTURE("Results", NULL), LIST("ListMessageMoveTasksResultEntry")})},
    {"CancelMessageMoveTask", handle_cancel_message_move_task,
     .input = SHAPE({TEXT("TaskHandle"), REQUIRED})},

    {"GetCallerIdentity", handle_get_caller_identity, .service = SERVICE_STS, .input = NOTHING},

    {"FindQueues", inspect_find_queues, .service = SERVICE_ADMIN, .counts_as = "ListQueues",
     .input = SHAPE({TEXT("Search")}, {TEXT("Order")}, PAGING)},
    {"DescribeQueue", inspect_describe_queue, .service = SERVICE_ADMIN, .counts_as = "GetQueueAttributes",
     .input = SHAPE(QUEUE_URL)},
    {"PeekMessages", inspect_peek_messages, .service = SERVICE_ADMIN, .counts_as = "ReceiveMessage",
     .input = SHAPE(QUEUE_URL, PAGING)},
    {"ExplainQueue", inspect_explain_queue, .service = SERVICE_ADMIN, .counts_as = "ReceiveMessage",
     .input = SHAPE(QUEUE_URL)},

    {"GetStatus", admin_get_status, .service = SERVICE_ADMIN, .input = NOTHING},
    {"AddNode", admin_add_node, .service = SERVICE_ADMIN, .input = SHAPE(NODE_NAME)},
    {"DrainNode", admin_drain_node, .service = SERVICE_ADMIN, .input = SHAPE(NODE_NAME)},
    {"RemoveNode", admin_remove_node, .service = SERVICE_ADMIN, .input = SHAPE(NODE_NAME)},

    {"ExportQueues", backup_export_queues, .service = SERVICE_ADMIN, .input = SHAPE(DATA)},
    {"ExportMessages", backup_export_messages, .service = SERVICE_ADMIN, .input = SHAPE(DATA)},
    {"CheckMessage", backup_check_message, .service = SERVICE_ADMIN, .input = SHAPE(DATA)},
    {"ImportQueue", backup_import_queue, .service = SERVICE_ADMIN, .input = SHAPE(DATA)},
    {"ImportMessages", backup_import_messages, .service = SERVICE_ADMIN, .input = SHAPE(DATA)},

    {"AddFault", admin_add_fault, .service = SERVICE_ADMIN,
     .input = SHAPE(FAULT_NAME, {NUMBER("ForMs")}, {BOOLEAN("PeersOnly")}, {NUMBER("DelayMs")},
                    {NUMBER("JitterMs")}, {NUMBER("Share")}, {NUMBER("SkewMs")}, {NUMBER("MissDeletes")},
                    {NUMBER("Reorder")}, {NUMBER("Errors")}, {NUMBER("LostReplies")}, {NUMBER("Throttles")},
                    {NUMBER("LatencyMs")}, {NUMBER("Seed")})},
    {"HealFaults", admin_heal_faults, .service = SERVICE_ADMIN, .input = SHAPE(FAULT_NAME)},
    {"ListFaults", admin_list_faults, .service = SERVICE_ADMIN, .input = NOTHING},
    {"GetEvents", admin_get_events, .service = SERVICE_ADMIN, .input = SHAPE({TEXT("Cursor")})},
};
/* clang-format on */

const size_t action_count = G_N_ELEMENTS(actions);

const struct action *action_find(enum service service, const char *name)
{
    for (const struct action *action = actions; action < actions + action_count; action++) {
        if (action->service == service && strcmp(action->name, name) == 0)
            return action;
    }
    return NULL;
}
