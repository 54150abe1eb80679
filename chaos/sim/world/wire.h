/* wire.h: the inside of the network, and what happens to packets between processes. All of these structs
 * last as long as the network. */
#pragma once

#include "chaos/sim/world/process.h"
#include "chaos/sim/world/traffic.h"
#include "common/base/arena.h"

/* A process's place on the network. */
struct port {
    struct net net; /* First, so that a net is its port. */
    struct network *network;
    struct process *process;
    const struct net_handler *accept_handler; /* NULL while it does not listen. */
    void *accept_context;
    GPtrArray *links;   /* Of this life. */
    GPtrArray *sending; /* The ends that have a frame open. */
    struct traffic traffic;
    task_fn *take_packet; /* Posted to the process with a struct packet. */
    task_fn *take_close;  /* And with a struct end. */
};

/* What a link_id names. A dialled link has one connection after another. */
struct link {
    link_id id;
    struct port *port;
    struct port *target; /* NULL if it was accepted. */
    const struct net_handler *handler;
    void *context;
    struct end *end; /* Of its connection, or NULL. */
    bool open;       /* As far as the logic has been told. */
    bool ended;
    struct alarm redial;
};

/* One end of a connection. */
struct end {
    struct link *link;
    struct end *peer;
    bool closed;
    GByteArray *frame; /* This turn's, or NULL. */
    GQueue packets;    /* On the way to the peer. */
    size_t packet_bytes;
    struct alarm arrival;
    uint64_t heard_us;
};

struct packet {
    struct end *to;
    uint64_t arrives_us;
    GByteArray *frame; /* NULL tells of the close. */
};

struct route {
    unsigned cuts;
    struct span delay_us;
};

struct network {
    struct scheduler *scheduler;
    struct network_timing timing;
    struct arena arena;
    struct port *ports;
    unsigned port_count;
    struct route *routes;
    GPtrArray *links; /* By id - 1. */
    GPtrArray *ends;  /* Those that are open, or still have packets. */
    struct alarm sweep;
};

struct route *wire_route(const struct network *network, const struct process *from, const struct process *to);
/* Joins two links with a new connection. */
void wire_connect(struct link *dialled, struct link *accepted);
/* Puts the end's frame on its way. */
void wire_send(struct end *end);
/* Closes one end. Its own logic is not told. */
void wire_close(struct end *end, enum departure departure);
/* Closes one end, and tells its logic. */
void wire_break(struct end *end);
/* Restarts what cuts have held back. */
void wire_resume(struct network *network);
/* Looks for silence, now and from now on. */
void wire_sweep(void *context);
void packet_free(void *data);
