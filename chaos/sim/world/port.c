#include "chaos/sim/world/port.h"

#include <string.h>

#include "chaos/sim/world/describe.h"
#include "common/base/check.h"
#include "common/logic/frame.h"

static const struct span FIRST_DIAL_US = {200, 2 * MILLISECOND};
static const struct span REDIAL_US = {10 * MILLISECOND, 150 * MILLISECOND};

static struct link *link_new(struct port *port, const struct net_handler *handler, void *context)
{
    struct network *network = port->network;
    struct link *link = ARENA_NEW(&network->arena, struct link, 1);
    g_ptr_array_add(network->links, link);
    g_ptr_array_add(port->links, link);
    *link = (struct link){.id = network->links->len, .port = port, .handler = handler, .context = context};
    return link;
}

static struct link *link_find(struct net *net, link_id id)
{
    const struct port *port = (struct port *)net;
    ASSERT(id > 0 && id <= port->network->links->len);
    struct link *link = port->network->links->pdata[id - 1];
    ASSERT(link->port == port);
    return link;
}

static void link_end(struct link *link, enum departure departure)
{
    link->ended = true;
    link->open = false;
    alarm_cancel(link->port->network->scheduler, &link->redial);
    if (link->end != NULL)
        wire_close(link->end, departure);
}

static void take_open(void *context)
{
    struct link *link = context;
    if (link->ended)
        return;
    link->open = true;
    if (link->handler->opened != NULL)
        link->handler->opened(link->context, link->id);
}

static void try_dial(void *context);

static void dial_after(struct link *link, struct span delay_us)
{
    struct scheduler *scheduler = link->port->network->scheduler;
    alarm_set(scheduler, &link->redial, scheduler->now_us + random_in(scheduler, delay_us), try_dial, link);
}

static void try_dial(void *context)
{
    struct link *link = context;
    struct port *target = link->target;
    struct process *here = link->port->process;
    struct process *there = target->process;
    if (target->accept_handler == NULL || here->frozen || there->frozen ||
        wire_route(target->network, here, there)->cuts > 0 ||
        wire_route(target->network, there, here)->cuts > 0) {
        dial_after(link, REDIAL_US);
        return;
    }
    struct link *accepted = link_new(target, target->accept_handler, target->accept_context);
    wire_connect(link, accepted);
    process_post(there, take_open, accepted, NULL);
    process_post(here, take_open, link, NULL);
}

static void take_close(void *context)
{
    const struct end *end = context;
    struct link *link = end->link;
    if (link->ended)
        return;
    TRACE(link->port->network->scheduler, link->port->process->name, "loses a link %s %s",
          link->target != NULL ? "to" : "from", end->peer->link->port->process->name);
    link->open = false;
    link->end = NULL;
    link->ended = link->target == NULL;
    if (!link->ended)
        dial_after(link, REDIAL_US);
    if (link->handler->closed != NULL)
        link->handler->closed(link->context, link->id);
}

static bool withheld(const struct passage *passage)
{
    for (guint i = 0; i < passage->to->observers->len; i++) {
        const struct observer *observer = &g_array_index(passage->to->observers, struct observer, i);
        if (observer->withholds != NULL && observer->withholds(observer->context, passage))
            return true;
    }
    return false;
}

static void take_envelope(struct link *link, const struct passage *passage)
{
    if (withheld(passage))
        return;
    if (passage->to->scheduler->trace != NULL) {
        g_autofree char *text = record_describe(passage->envelope);
        scheduler_trace(passage->to->scheduler, passage->to->name, "< %s %s", passage->from->name, text);
    }
    NOTIFY(passage->to->observers, arrived, passage);
    link->handler->received(link->context, link->id, passage->envelope);
}

static void take_packet(void *context)
{
    const struct packet *packet = context;
    struct link *link = packet->to->link;
    struct arena arena = {0};
    const Pb__Frame *frame = frame_read(&arena, packet->frame->data, packet->frame->len, NULL);
    ASSERT(frame != NULL);
    struct passage passage = {packet->to->peer->link->port->process, link->port->process, link->id, NULL};
    for (size_t i = 0; i < frame->n_envelopes && link->open; i++) {
        passage.envelope = frame->envelopes[i];
        take_envelope(link, &passage);
    }
    arena_clear(&arena);
}

static void accept_links(struct net *net, const struct net_handler *handler, void *context)
{
    struct port *port = (struct port *)net;
    port->accept_handler = handler;
    port->accept_context = context;
}

static link_id dial(struct net *net, const char *address, const struct net_handler *handler, void *context)
{
    struct network *network = ((struct port *)net)->network;
    struct link *link = link_new((struct port *)net, handler, context);
    for (unsigned i = 0; i < network->port_count; i++) {
        const char *name = network->ports[i].process->name;
        if (g_str_has_prefix(address, name) && address[strlen(name)] == ':')
            link->target = &network->ports[i];
    }
    if (link->target != NULL) /* Nothing answers at any other address. */
        dial_after(link, FIRST_DIAL_US);
    return link->id;
}

static void hang_up(struct net *net, link_id id)
{
    link_end(link_find(net, id), DEPARTURE_CRASH);
}

static void send_envelope(struct net *net, link_id id, const Pb__Envelope *envelope)
{
    const struct link *link = link_find(net, id);
    if (!link->open || link->end->closed)
        return;
    struct end *end = link->end;
    const struct passage passage = {link->port->process, end->peer->link->port->process, id, envelope};
    NOTIFY(passage.from->observers, sent, &passage);
    if (end->frame == NULL) {
        end->frame = g_byte_array_sized_new(128);
        frame_begin(end->frame);
        g_ptr_array_add(link->port->sending, end);
    }
    frame_add(end->frame, envelope);
    if (link->port->network->timing.envelope_gap_us > 0)
        wire_send(end);
}

static size_t backlog(struct net *net, link_id id)
{
    const struct link *link = link_find(net, id);
    if (!link->open)
        return 0;
    return link->end->packet_bytes + (link->end->frame == NULL ? 0 : link->end->frame->len);
}

void port_init(struct port *port, struct network *network, struct process *process)
{
    *port = (struct port){
        .net = {.accept = accept_links,
                .dial = dial,
                .hang_up = hang_up,
                .send = send_envelope,
                .backlog = backlog},
        .network = network,
        .process = process,
        .links = g_ptr_array_new(),
        .sending = g_ptr_array_new(),
        .take_packet = take_packet,
        .take_close = take_close,
    };
}

void port_fini(struct port *port)
{
    g_ptr_array_unref(port->links);
    g_ptr_array_unref(port->sending);
}

void port_close(struct port *port, enum departure departure)
{
    port->accept_handler = NULL;
    for (guint i = 0; i < port->links->len; i++)
        link_end(port->links->pdata[i], departure);
    g_ptr_array_set_size(port->links, 0);
    g_ptr_array_set_size(port->sending, 0);
}
