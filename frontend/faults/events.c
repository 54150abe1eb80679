/* GetEvents. A cursor is the base64 of a Question that holds each process's own. */
#include <string.h>

#include "common/base/base64.h"
#include "common/base/record.h"
#include "common/faults/spec.h"
#include "frontend/api/tree.h"
#include "frontend/faults/faults.h"
#include "frontend/faults/inquiry.h"

enum {
    CURSOR_TEXT_MAX = 64 << 10
};

struct reading {
    struct call *call;
    Pb__FaultControl__Question *position;
    cJSON *events;
    cJSON *restarted;
    bool more;
    bool overflowed;
};

static void write_dial(struct arena *arena, cJSON *out, const Pb__ServerEvent *event)
{
    tree_add_text(arena, out, "Dial", dial_name(event->dial));
    tree_add_text(arena, out, "Queue", arena_strdup(arena, event->queue));
    if (event->term == 0) {
        tree_add_text(arena, out, "Action", arena_strdup(arena, event->action));
    } else {
        tree_add_number(arena, out, "Index", (double)event->index);
        tree_add_number(arena, out, "Number", (double)event->message);
    }
}

static void write_event(struct arena *arena, cJSON *events, const char *process, const Pb__ServerEvent *event)
{
    static const char *const kinds[] = {"term_started", "term_ended", "term_applied", "dial"};
    if ((size_t)event->kind >= G_N_ELEMENTS(kinds))
        return;
    cJSON *out = tree_add(arena, events, NULL, cJSON_Object);
    tree_add_text(arena, out, "Kind", kinds[event->kind]);
    tree_add_text(arena, out, "Process", process);
    tree_add_number(arena, out, "TimeMs", (double)event->wall_ms);
    if (event->term != 0) {
        tree_add_number(arena, out, "Shard", event->shard);
        tree_add_number(arena, out, "Term", (double)event->term);
    }
    if (event->kind == PB__EVENT_KIND__EVENT_DIAL) {
        write_dial(arena, out, event);
    } else if (event->kind == PB__EVENT_KIND__EVENT_TERM_ENDED) {
        tree_add_number(arena, out, "CommittedIndex", (double)event->committed_index);
        tree_add_number(arena, out, "LastIndex", (double)event->last_index);
    } else {
        tree_add_number(arena, out, "KeptIndex", (double)event->kept_index);
    }
}

static void move_cursor(struct arena *arena, Pb__FaultControl__Question *position,
                        const Pb__EventCursor *cursor)
{
    Pb__EventCursor **cursors = ARENA_NEW(arena, Pb__EventCursor *, position->n_cursors + 1);
    size_t count = 0;
    for (size_t i = 0; i < position->n_cursors; i++)
        if (strcmp(position->cursors[i]->process, cursor->process) != 0)
            cursors[count++] = position->cursors[i];
    cursors[count++] = record_copy(arena, cursor);
    position->cursors = cursors;
    position->n_cursors = count;
}

static void add_page(void *context, const char *process, const Pb__EventPage *page)
{
    struct reading *reading = context;
    struct arena *arena = &reading->call->arena;
    for (size_t i = 0; i < page->n_events; i++)
        write_event(arena, reading->events, process, page->events[i]);
    if (page->restarted)
        tree_add_text(arena, reading->restarted, NULL, process);
    reading->more |= page->more;
    reading->overflowed |= page->overflowed;
    if (page->cursor != NULL)
        move_cursor(arena, reading->position, page->cursor);
}

static void finish(void *context, cJSON *output)
{
    const struct reading *reading = context;
    struct arena *arena = &reading->call->arena;
    const ProtobufCBinaryData packed = record_pack_in(arena, reading->position);
    const char *cursor = base64_encode(arena, packed.data, packed.len);
    cJSON_AddItemToArray(output, reading->events);
    cJSON_AddItemToArray(output, reading->restarted);
    tree_add_text(arena, output, "Cursor", cursor);
    tree_add(arena, output, "More", reading->more ? cJSON_True : cJSON_False);
    tree_add(arena, output, "Overflowed", reading->overflowed ? cJSON_True : cJSON_False);
    call_answer(reading->call, output);
}

static Pb__FaultControl__Question *read_cursor(struct arena *arena, const char *text)
{
    if (text == NULL || *text == '\0')
        return record_new(arena, &pb__fault_control__question__descriptor);
    if (strlen(text) > CURSOR_TEXT_MAX)
        return NULL;
    gsize size;
    g_autofree guchar *packed = g_base64_decode(text, &size);
    Pb__FaultControl__Question *position =
        record_unpack(arena, &pb__fault_control__question__descriptor, packed, size);
    return position != NULL && position->wants_events ? position : NULL;
}

void admin_get_events(struct call *call)
{
    static const struct inquiry_steps steps = {add_page, finish};
    if (!inquiry_allowed(call))
        return;
    struct reading *reading = ARENA_NEW(&call->arena, struct reading, 1);
    *reading = (struct reading){.call = call,
                                .position = read_cursor(&call->arena, tree_text(call->input, "Cursor")),
                                .events = tree_add(&call->arena, NULL, "Events", cJSON_Array),
                                .restarted = tree_add(&call->arena, NULL, "Restarted", cJSON_Array)};
    if (reading->position == NULL) {
        call_fail(call, API_INVALID_PARAMETER_VALUE, "The Cursor is not one that GetEvents gave.");
        return;
    }
    reading->position->wants_events = true;
    inquiry_start(call, reading->position, &steps, reading);
}
