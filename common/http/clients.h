/* clients.h: an HTTP server's connections, and how long each may keep it waiting.
 *
 * A client has client_timeout_s to finish a request, and as long to read the reply, however steadily
 * it trickles. At the limit on connections, the one that has waited on its client longest makes room;
 * if every other is being served, that is the new one.
 *
 * A new connection is only a socket. It gets its buffers when it has sent something and there is room
 * among the strangers, of whom it is one until somebody vouches for it. */
#pragma once

#include <netinet/in.h>

#include "common/http/strangers.h"
#include "common/runtime/loop.h"

enum {
    /* Longer than load balancers keep an idle connection, so that they are the ones to close it. */
    CLIENT_IDLE_TIMEOUT_S = 900
};

enum client_state {
    CLIENT_SILENT, /* It has sent nothing yet. */
    CLIENT_IDLE,
    CLIENT_TRANSFERRING, /* Sending a request, or reading a reply. */
    CLIENT_SERVED,       /* Its call is under way. */
    CLIENT_CUT,          /* Closed by us, and soon gone. */
    CLIENT_STATE_COUNT,
};

struct client;

struct clients_options {
    unsigned limit;
    unsigned timeout_s;
    size_t connection_bytes; /* What `enter` allocates. */
    /* Takes over the client's socket, and calls client_forget() before that is closed. */
    void (*enter)(void *context, struct client *client);
    void *context;
};

struct clients {
    struct loop *loop;
    struct env *env;
    struct clients_options options;
    uint64_t timeout_ms;
    GQueue in_state[CLIENT_STATE_COUNT]; /* Of struct client, the longest there first. */
    struct strangers strangers;
    struct timer deadline;
};

struct client {
    struct stranger stranger; /* First, so that a stranger is its client. */
    struct clients *clients;
    GList link;
    enum client_state state;
    uint64_t since_ms;
    int socket;
    bool entered;
    char ip[INET6_ADDRSTRLEN];

    uv_poll_t *watch; /* Kept from one long poll to the next, which saves several system calls. */
    loop_hook *hung_up;
    void *hung_up_context;
};

void clients_init(struct clients *clients, struct loop *loop, const struct clients_options *options);
/* Every client that entered has been freed. Closes the others. */
void clients_fini(struct clients *clients);
unsigned clients_count(const struct clients *clients);
/* Shortens the timeout, for transfers under way too. */
void clients_hurry(struct clients *clients, uint64_t timeout_ms);

/* Takes the socket of a new connection. */
void clients_add(struct clients *clients, int socket, const struct sockaddr_storage *peer);
void client_forget(struct client *client);

/* Ends its connection. If it has not entered, it is freed. */
void client_cut(struct client *client);
/* A client that has been cut stays so. */
void client_set_state(struct client *client, enum client_state state);
/* It is a stranger no more. This must come before CLIENT_SERVED. */
void client_vouch(struct client *client);
bool client_is_stranger(const struct client *client);
/* Says how much it holds now. If it is a stranger and there is no room, cuts it and returns false. */
bool client_hold(struct client *client, enum holding holding, size_t bytes);

/* Calls `hung_up` if the client closes the connection, or has closed it, before client_unwatch(). */
void client_watch(struct client *client, loop_hook *hung_up, void *context);
void client_unwatch(struct client *client);
