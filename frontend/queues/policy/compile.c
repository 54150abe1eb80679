#include "frontend/queues/policy/compile.h"

#include <string.h>

#include "common/base/record.h"
#include "common/policy/comparisons.h"
#include "frontend/api/errors.h"
#include "frontend/api/names.h"

enum {
    POLICY_BYTES_MAX = 8192,
    STATEMENTS_MAX = 20,
    PRINCIPALS_MAX = 50,
    CONDITIONS_MAX = 10,
    ACTIONS_MAX = 7,
    ARN_FIELDS = 6,
};

struct compiler {
    const char *queue_name;
    struct arena *arena;
    GError **error;
    size_t principals;
    size_t conditions;
};

static bool malformed(const struct compiler *compiler)
{
    return refuse_attribute(compiler->error, "Policy", NULL);
}

static bool within(const struct compiler *compiler, const char *things, size_t count, size_t most)
{
    return count <= most || api_refuse(compiler->error, API_OVER_LIMIT,
                                       "%zu %s were found, maximum allowed is %zu. ", count, things, most);
}

/* A misspelt or repeated member could grant more than its author meant. */
static bool has_only(const cJSON *object, const char *const *names)
{
    if (!cJSON_IsObject(object))
        return false;
    for (const cJSON *member = object->child; member != NULL; member = member->next) {
        if (!g_strv_contains(names, member->string) || tree_get(object, member->string) != member)
            return false;
    }
    return true;
}

static bool is_string_list(const cJSON *list)
{
    for (const cJSON *item = list_first(list); item != NULL; item = list_next(list, item)) {
        if (!cJSON_IsString(item))
            return false;
    }
    return list_size(list) > 0;
}

/* Finds "NotX" or "X", given the first. False if both are there. */
static bool find_either(const cJSON *statement, const char *negated_name, const cJSON **list, bool *negated)
{
    const cJSON *plain = tree_get(statement, negated_name + strlen("Not"));
    const cJSON *negative = tree_get(statement, negated_name);
    *negated = negative != NULL;
    *list = *negated ? negative : plain;
    return plain == NULL || negative == NULL;
}

static Pb__PolicyPatterns *make_patterns(struct arena *arena, const cJSON *list, bool negated,
                                         char *(*normalise)(struct arena *arena, const char *text))
{
    Pb__PolicyPatterns *patterns = record_new(arena, &pb__policy_patterns__descriptor);
    patterns->negated = negated;
    patterns->patterns = ARENA_NEW(arena, char *, list_size(list));
    for (const cJSON *item = list_first(list); item != NULL; item = list_next(list, item))
        patterns->patterns[patterns->n_patterns++] = normalise(arena, item->valuestring);
    return patterns;
}

/* An account's root stands for the whole account. */
static char *normalise_principal(struct arena *arena, const char *text)
{
    g_auto(GStrv) fields = g_strsplit(text, ":", ARN_FIELDS);
    const bool root = g_strv_length(fields) == ARN_FIELDS && strcmp(fields[2], "iam") == 0 &&
                      is_account_id(fields[4]) && strcmp(fields[5], "root") == 0;
    return arena_strdup(arena, root ? fields[4] : text);
}

/* Only AWS principals can call here. A statement that names nobody applies to nobody. */
static bool compile_principals(struct compiler *compiler, const cJSON *source, Pb__PolicyStatement *statement)
{
    static const char *const kinds[] = {"AWS", "Service", "Federated", "CanonicalUser", NULL};
    const cJSON *list = NULL;
    bool negated = false;
    if (!find_either(source, "NotPrincipal", &list, &negated))
        return malformed(compiler);
    if (list != NULL && !cJSON_IsString(list)) {
        if (!has_only(list, kinds))
            return malformed(compiler);
        list = tree_get(list, "AWS");
    }
    if (list != NULL && !is_string_list(list))
        return malformed(compiler);
    statement->principals = make_patterns(compiler->arena, list, negated, normalise_principal);
    compiler->principals += list_size(list);
    return within(compiler, "Principals", compiler->principals, PRINCIPALS_MAX);
}

static char *normalise_action(struct arena *arena, const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return arena_strdup(arena, lower);
}

static bool compile_actions(const struct compiler *compiler, const cJSON *source,
                            Pb__PolicyStatement *statement)
{
    const cJSON *list = NULL;
    bool negated = false;
    if (!find_either(source, "NotAction", &list, &negated) || !is_string_list(list))
        return malformed(compiler);
    statement->actions = make_patterns(compiler->arena, list, negated, normalise_action);
    return within(compiler, "Actions", list_size(list), ACTIONS_MAX);
}

static bool compile_condition(struct compiler *compiler, const char *test, const cJSON *values,
                              Pb__PolicyStatement *statement)
{
    if (!within(compiler, "Conditions", ++compiler->conditions, CONDITIONS_MAX))
        return false;
    struct arena *arena = compiler->arena;
    Pb__PolicyCondition *condition = record_new(arena, &pb__policy_condition__descriptor);
    statement->conditions[statement->n_conditions++] = condition;
    condition->test = arena_strdup(arena, test);
    condition->key = arena_strdup(arena, values->string);
    condition->values = ARENA_NEW(arena, char *, list_size(values));
    for (const cJSON *value = list_first(values); value != NULL; value = list_next(values, value)) {
        if (!cJSON_IsString(value) && !cJSON_IsBool(value) && !cJSON_IsNumber(value))
            return malformed(compiler);
        condition->values[condition->n_values++] = cJSON_IsString(value)
                                                       ? arena_strdup(arena, value->valuestring)
                                                       : json_document_print(arena, value);
    }
    return condition->n_values > 0 || malformed(compiler);
}

static bool compile_conditions(struct compiler *compiler, const cJSON *source, Pb__PolicyStatement *statement)
{
    const cJSON *tests = tree_get(source, "Condition");
    if (tests == NULL)
        return true;
    if (!cJSON_IsObject(tests))
        return malformed(compiler);
    statement->conditions = ARENA_NEW(compiler->arena, Pb__PolicyCondition *, CONDITIONS_MAX);
    for (const cJSON *test = tests->child; test != NULL; test = test->next) {
        if (!cJSON_IsObject(test))
            return malformed(compiler);
        for (const cJSON *values = test->child; values != NULL; values = values->next) {
            if (!compile_condition(compiler, test->string, values, statement))
                return false;
        }
    }
    return true;
}

/* As in every ARN look-up, the partition and the region are ignored. */
static enum truth names_queue(const char *resource, const char *queue_name)
{
    if (strstr(resource, "${") != NULL)
        return TRUTH_UNKNOWN;
    if (resource[0] == '/') /* The form that policies had before ARNs. */
        return truth_of(g_pattern_match_simple(resource + 1, queue_name));
    g_auto(GStrv) fields = g_strsplit(resource, ":", ARN_FIELDS);
    g_auto(GStrv) owner_and_name = g_strsplit(queue_name, "/", 2);
    const char *const actual[ARN_FIELDS] = {"arn", NULL, "sqs", NULL, owner_and_name[0], owner_and_name[1]};
    size_t count = 0;
    for (; count < ARN_FIELDS && fields[count] != NULL; count++) {
        if (actual[count] != NULL && !g_pattern_match_simple(fields[count], actual[count]))
            return TRUTH_FALSE;
    }
    return truth_of(count == ARN_FIELDS || g_str_has_suffix(resource, "*"));
}

static bool compile_resources(const struct compiler *compiler, const cJSON *source, bool deny, bool *applies)
{
    const cJSON *list = NULL;
    bool negated = false;
    if (!find_either(source, "NotResource", &list, &negated) || !is_string_list(list))
        return malformed(compiler);
    enum truth any = TRUTH_FALSE;
    for (const cJSON *item = list_first(list); item != NULL; item = list_next(list, item)) {
        const enum truth truth = names_queue(item->valuestring, compiler->queue_name);
        any = MAX(any, truth);
    }
    *applies = any == TRUTH_UNKNOWN ? deny : (any == TRUTH_TRUE) != negated;
    return true;
}

static bool compile_statement(struct compiler *compiler, const cJSON *source, Pb__Queue *queue)
{
    static const char *const members[] = {"Sid",       "Effect",   "Principal",   "NotPrincipal", "Action",
                                          "NotAction", "Resource", "NotResource", "Condition",    NULL};
    if (!has_only(source, members))
        return malformed(compiler);
    Pb__PolicyStatement *statement = record_new(compiler->arena, &pb__policy_statement__descriptor);
    const char *effect = tree_text(source, "Effect");
    statement->deny = g_strcmp0(effect, "Deny") == 0;
    if (!statement->deny && g_strcmp0(effect, "Allow") != 0)
        return malformed(compiler);
    bool applies = false;
    if (!compile_resources(compiler, source, statement->deny, &applies) ||
        !compile_principals(compiler, source, statement) || !compile_actions(compiler, source, statement) ||
        !compile_conditions(compiler, source, statement))
        return false;
    if (applies)
        queue->statements[queue->n_statements++] = statement;
    return true;
}

bool policy_set(Pb__Queue *queue, const cJSON *document, struct arena *arena, GError **error)
{
    static const char *const members[] = {"Version", "Id", "Statement", NULL};
    queue->policy = "";
    queue->n_statements = 0;
    if (document == NULL)
        return true;

    struct compiler compiler = {.queue_name = queue->settings->name, .arena = arena, .error = error};
    const cJSON *statements = tree_get(document, "Statement");
    if (!has_only(document, members) || list_size(statements) == 0)
        return malformed(&compiler);
    if (!within(&compiler, "Statements", list_size(statements), STATEMENTS_MAX))
        return false;
    queue->policy = json_document_print(arena, document);
    if (strlen(queue->policy) > POLICY_BYTES_MAX)
        return api_refuse(error, API_OVER_LIMIT, "Submitted policy is over max allowed size of %d bytes.",
                          POLICY_BYTES_MAX);
    queue->statements = ARENA_NEW(arena, Pb__PolicyStatement *, STATEMENTS_MAX);
    for (const cJSON *item = list_first(statements); item != NULL; item = list_next(statements, item)) {
        if (!compile_statement(&compiler, item, queue))
            return false;
    }
    return true;
}

bool policy_set_text(Pb__Queue *queue, const char *text, struct arena *arena, GError **error)
{
    g_autoptr(cJSON) document = json_document_parse(text);
    if (document == NULL && *text != '\0')
        return refuse_attribute(error, "Policy", NULL);
    return policy_set(queue, document, arena, error);
}
