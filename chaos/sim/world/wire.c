#include "chaos/sim/world/wire.h"

#define SWEEP_US (250 * MILLISECOND)
#define RETRANSMIT_US (200 * MILLISECOND)

static struct network *network_of(const struct end *end)
{
    return end->link->port->network;
}

static struct process *process_of(const struct end *end)
{
    return end->link->port->process;
}

struct route *wire_route(const struct network *network, const struct process *from, const struct process *to)
{
    return &network->routes[from->number * network->port_count + to->number];
}

static struct route *route_from(const struct end *end)
{
    return wire_route(network_of(end), process_of(end), process_of(end->peer));
}

void packet_free(void *data)
{
    struct packet *packet = data;
    if (packet->frame != NULL)
        g_byte_array_unref(packet->frame);
    g_free(packet);
}

static struct packet *unqueue(struct end *end, guint position)
{
    struct packet *packet = g_queue_pop_nth(&end->packets, position);
    if (packet->frame != NULL)
        end->packet_bytes -= packet->frame->len;
    return packet;
}

static void hand_over(struct packet *packet)
{
    if (packet->frame != NULL && !packet->to->closed) {
        process_post(process_of(packet->to), packet->to->link->port->take_packet, packet, packet_free);
        return;
    }
    wire_break(packet->to);
    packet_free(packet);
}

static void arrive(void *context)
{
    struct end *end = context;
    struct scheduler *scheduler = network_of(end)->scheduler;
    while (end->packets.length > 0 && route_from(end)->cuts == 0) {
        const struct packet *next = g_queue_peek_head(&end->packets);
        if (next->arrives_us > scheduler->now_us) {
            alarm_set(scheduler, &end->arrival, next->arrives_us, arrive, end);
            return;
        }
        hand_over(unqueue(end, 0));
    }
}

static void launch(struct end *end, GByteArray *frame)
{
    struct network *network = network_of(end);
    struct scheduler *scheduler = network->scheduler;
    const bool near = process_of(end)->zone == process_of(end->peer)->zone;
    uint64_t arrives_us = scheduler->now_us;
    arrives_us +=
        random_in(scheduler, near ? network->timing.within_zone_us : network->timing.across_zones_us);
    if (route_from(end)->delay_us.high > 0)
        arrives_us += random_in(scheduler, route_from(end)->delay_us);

    const struct packet *ahead = g_queue_peek_tail(&end->packets);
    if (ahead != NULL)
        arrives_us = MAX(arrives_us, ahead->arrives_us + network->timing.envelope_gap_us);

    struct packet *packet = g_new(struct packet, 1);
    *packet = (struct packet){end->peer, arrives_us, frame};
    g_queue_push_tail(&end->packets, packet);
    if (end->packets.length == 1)
        alarm_set(scheduler, &end->arrival, arrives_us, arrive, end);
}

void wire_send(struct end *end)
{
    GByteArray *frame = g_steal_pointer(&end->frame);
    if (frame == NULL)
        return;
    scheduler_witness(network_of(end)->scheduler, frame->data, frame->len);
    end->link->port->traffic.frames++;
    end->link->port->traffic.bytes += frame->len;
    end->packet_bytes += frame->len;
    launch(end, frame);
}

void wire_connect(struct link *dialled, struct link *accepted)
{
    struct network *network = dialled->port->network;
    struct end *ends = ARENA_NEW(&network->arena, struct end, 2);
    struct link *links[] = {dialled, accepted};
    for (size_t i = 0; i < 2; i++) {
        ends[i] =
            (struct end){.link = links[i], .peer = &ends[1 - i], .heard_us = network->scheduler->now_us};
        links[i]->end = &ends[i];
        g_ptr_array_add(network->ends, &ends[i]);
    }
}

void wire_close(struct end *end, enum departure departure)
{
    struct scheduler *scheduler = network_of(end)->scheduler;
    if (end->closed)
        return;
    end->closed = true;
    g_clear_pointer(&end->frame, g_byte_array_unref);
    const guint kept =
        departure == DEPARTURE_EXIT ? end->packets.length : random_between(scheduler, 0, end->packets.length);
    while (end->packets.length > kept) {
        packet_free(unqueue(end, end->packets.length - 1));
        scheduler_count(scheduler, "net_frame_lost", 1);
    }
    if (departure != DEPARTURE_POWER_CUT)
        launch(end, NULL);
}

void wire_break(struct end *end)
{
    if (end->closed)
        return;
    wire_close(end, DEPARTURE_CRASH);
    process_post(process_of(end), end->link->port->take_close, end, NULL);
}

void wire_resume(struct network *network)
{
    struct scheduler *scheduler = network->scheduler;
    for (guint i = 0; i < network->ends->len; i++) {
        struct end *end = network->ends->pdata[i];
        if (end->packets.length > 0 && route_from(end)->cuts == 0 && !alarm_is_set(&end->arrival))
            alarm_set(scheduler, &end->arrival,
                      scheduler->now_us + random_scale(scheduler, 100, RETRANSMIT_US), arrive, end);
    }
}

/* Keep-alives are not sent as frames: this works out whether they would have been heard. */
static void listen_for_peer(struct end *end)
{
    struct scheduler *scheduler = network_of(end)->scheduler;
    const struct end *peer = end->peer;
    const bool audible = route_from(peer)->cuts == 0 && process_of(peer)->up;
    if (audible && !peer->closed && !process_of(peer)->frozen) {
        end->heard_us = scheduler->now_us;
    } else if (audible && peer->closed && peer->packets.length == 0) {
        wire_break(end); /* A restarted machine resets what it does not know. */
    } else if (scheduler->now_us - end->heard_us >= NET_SILENCE_MS * MILLISECOND) {
        scheduler_count(scheduler, "net_link_fell_silent", 1);
        wire_break(end);
    }
}

void wire_sweep(void *context)
{
    struct network *network = context;
    for (guint i = network->ends->len; i-- > 0;) {
        struct end *end = network->ends->pdata[i];
        if (!end->closed)
            listen_for_peer(end);
        else if (end->packets.length == 0)
            g_ptr_array_remove_index_fast(network->ends, i);
    }
    alarm_set(network->scheduler, &network->sweep, network->scheduler->now_us + SWEEP_US, wire_sweep,
              network);
}
