/* AddFault, HealFaults and ListFaults */
#include <string.h>

#include "common/faults/spec.h"
#include "frontend/admin/survey.h"
#include "frontend/api/names.h"
#include "frontend/api/tree.h"
#include "frontend/faults/faults.h"
#include "frontend/faults/inquiry.h"

struct addition {
    struct call *call;
    Pb__Fault fault;
};

static struct fault_table *table_of(const struct call *call)
{
    return faults_table(router_faults(call->router));
}

static void answer_with_faults(void *context, cJSON *heard)
{
    struct call *call = context;
    cJSON *output = cJSON_Duplicate(heard, true);
    cJSON *list = cJSON_AddArrayToObject(output, "Faults");
    const Pb__FaultTable *table = fault_table_export(table_of(call), &call->arena);
    for (size_t i = 0; i < table->n_faults; i++)
        if (!table->faults[i]->healed)
            cJSON_AddItemToArray(list, fault_to_json(table->faults[i]));
    call_succeed(call, output);
}

static void confirm(struct call *call)
{
    static const struct inquiry_steps steps = {.finish = answer_with_faults};
    inquiry_start(call, &(Pb__FaultControl__Question)PB__FAULT_CONTROL__QUESTION__INIT, &steps, call);
}

static void refuse_input(struct call *call, GError *error)
{
    call_fail(call, API_INVALID_PARAMETER_VALUE, "%s", error->message);
    g_error_free(error);
}

/* Ends the call unless the member is absent or names one of the cluster's zones. */
static bool check_zone(struct call *call, const char *member)
{
    const char *zone = tree_text(call->input, member);
    const Pb__Directory *directory = survey_directory(call);
    bool known = zone == NULL;
    for (size_t i = 0; !known && i < directory->n_nodes; i++)
        known = strcmp(directory->nodes[i]->zone, zone) == 0;
    if (!known)
        call_fail(call, API_RESOURCE_NOT_FOUND,
                  "The cluster has no zone named \"%s\"; tercet status lists them.", zone);
    return known;
}

static bool admit(struct call *call)
{
    return inquiry_allowed(call) && check_zone(call, "Zone") && check_zone(call, "OtherZone");
}

/* The input may give a name, or an account and a name. */
static char *full_queue_name(struct call *call)
{
    const char *name = tree_text(call->input, "Queue");
    if (name == NULL || strchr(name, '/') != NULL)
        return (char *)name;
    return arena_printf(&call->arena, "%s/%s", call->caller->account, name);
}

static void add(struct call *call, const Pb__Fault *fault)
{
    if (fault_table_add(table_of(call), fault))
        confirm(call);
    else
        call_fail(call, API_OVER_LIMIT,
                  "The cluster has reached its limit of %d faults; heal them all first.", FAULTS_MAX);
}

/* The look-up only catches a mistyped name, so the dials are set even if the catalog is silent. */
static void add_dials(void *context, Pb__Status status, G_GNUC_UNUSED struct queue *queue)
{
    const struct addition *addition = context;
    if (status == PB__STATUS__NO_SUCH_QUEUE)
        call_fail_status(addition->call, status);
    else
        add(addition->call, &addition->fault);
}

void admin_add_fault(struct call *call)
{
    if (!admit(call))
        return;
    struct addition *addition = ARENA_NEW(&call->arena, struct addition, 1);
    addition->call = call;
    Pb__Fault *fault = &addition->fault;
    GError *error = NULL;
    if (!fault_from_json(call->input, fault, &error)) {
        refuse_input(call, error);
    } else if (fault->kind != PB__FAULT_KIND__FAULT_DIAL) {
        add(call, fault);
    } else {
        fault->queue = full_queue_name(call);
        const char *name = full_name_queue(fault->queue);
        if (is_plain_name(name) || is_fifo_name(name))
            router_find_queue(call->router, fault->queue, add_dials, addition);
        else
            call_fail_status(call, PB__STATUS__NO_SUCH_QUEUE);
    }
}

void admin_heal_faults(struct call *call)
{
    if (!admit(call))
        return;
    const char *kind_name = tree_text(call->input, "Kind");
    Pb__FaultKind kind;
    GError *error = NULL;
    if (kind_name != NULL && !fault_kind_parse(kind_name, &kind, &error)) {
        refuse_input(call, error);
        return;
    }
    fault_table_heal(table_of(call), &(struct fault_filter){.kind = kind_name != NULL ? &kind : NULL,
                                                            .zone = tree_text(call->input, "Zone"),
                                                            .other_zone = tree_text(call->input, "OtherZone"),
                                                            .queue = full_queue_name(call)});
    confirm(call);
}

void admin_list_faults(struct call *call)
{
    if (inquiry_allowed(call))
        confirm(call);
}
