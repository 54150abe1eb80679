#include "chaos/sim/world/network.h"

#include <string.h>

#include "chaos/sim/world/port.h"

struct network *network_new(struct process *const *processes, unsigned count, struct network_timing timing)
{
    struct network *network = g_new0(struct network, 1);
    network->scheduler = processes[0]->scheduler;
    network->timing = timing;
    network->port_count = count;
    network->ports = ARENA_NEW(&network->arena, struct port, count);
    network->routes = ARENA_NEW(&network->arena, struct route, (size_t)count * count);
    network->links = g_ptr_array_new();
    network->ends = g_ptr_array_new();
    for (unsigned i = 0; i < count; i++)
        port_init(&network->ports[i], network, processes[i]);
    wire_sweep(network);
    return network;
}

void network_free(struct network *network)
{
    for (guint i = 0; i < network->ends->len; i++)
        g_queue_clear_full(&((struct end *)network->ends->pdata[i])->packets, packet_free);
    for (unsigned i = 0; i < network->port_count; i++)
        port_fini(&network->ports[i]);
    g_ptr_array_unref(network->links);
    g_ptr_array_unref(network->ends);
    arena_clear(&network->arena);
    g_free(network);
}

struct net *network_join(struct network *network, struct process *process)
{
    return &network->ports[process->number].net;
}

void network_flush(struct network *network, struct process *process)
{
    GPtrArray *sending = network->ports[process->number].sending;
    for (guint i = 0; i < sending->len; i++)
        wire_send(sending->pdata[i]);
    g_ptr_array_set_size(sending, 0);
}

void network_leave(struct network *network, struct process *process, enum departure departure)
{
    port_close(&network->ports[process->number], departure);
}

void network_cut(struct network *network, const struct process *from, const struct process *to)
{
    if (from != to)
        wire_route(network, from, to)->cuts++;
}

void network_mend(struct network *network, const struct process *from, const struct process *to)
{
    struct route *route = wire_route(network, from, to);
    if (route->cuts > 0 && --route->cuts == 0)
        wire_resume(network);
}

void network_set_delay(struct network *network, const struct process *from, const struct process *to,
                       struct span delay_us)
{
    if (from != to)
        wire_route(network, from, to)->delay_us = delay_us;
}

void network_reset_links(struct network *network, const struct process *process, unsigned percent)
{
    const GPtrArray *links = network->ports[process->number].links;
    for (guint i = 0; i < links->len; i++) {
        const struct link *link = links->pdata[i];
        if (link->end != NULL && random_percent(network->scheduler, percent))
            wire_break(link->end);
    }
}

void network_heal(struct network *network)
{
    memset(network->routes, 0, sizeof *network->routes * network->port_count * network->port_count);
    wire_resume(network);
}

struct traffic network_traffic(const struct network *network, const struct process *process)
{
    return network->ports[process->number].traffic;
}
