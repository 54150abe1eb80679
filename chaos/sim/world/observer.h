/* observer.h: how checks, clients and scenarios watch the world. Any function may be NULL.
 *
 * These run in the middle of a process's turn. They may look at anything, but must leave stopping or
 * starting a process to a task of their own. */
#pragma once

#include "common/logic/net.h"
#include "replication/store.h"

struct process;

/* An envelope as one end of a link sees it. */
struct passage {
    struct process *from;
    struct process *to;
    link_id link; /* At the end that sees it. Unique in the world. */
    const Pb__Envelope *envelope;
};

/* The envelope's request to a partition, if it is of that kind. */
static inline const Pb__PartitionRequest *partition_request(const struct passage *passage,
                                                            Pb__PartitionRequest__KindCase kind)
{
    const Pb__Request *request = passage->envelope->request;
    const bool matches = passage->envelope->kind_case == PB__ENVELOPE__KIND_REQUEST &&
                         request->kind_case == PB__REQUEST__KIND_PARTITION &&
                         request->partition->kind_case == kind;
    return matches ? request->partition : NULL;
}

struct observer {
    void (*sent)(void *context, const struct passage *passage);
    /* Just before the receiver's logic is given it. */
    void (*arrived)(void *context, const struct passage *passage);
    /* True keeps the envelope from the receiver's logic, as if that never got round to it. */
    bool (*withholds)(void *context, const struct passage *passage);
    /* A value has become durable (+1), or has been erased or replaced (-1). Wipes are not told. */
    void (*stored)(void *context, struct process *process, struct slice value, int change);
    void (*stopped)(void *context, struct process *process);
    /* A node's logic has given up. The world stops the node. */
    void (*failed)(void *context, struct process *process, const char *reason);
    void *context;
};

/* Calls one function of each observer in a GArray. */
#define NOTIFY(observers, function, ...)                                                    \
    for (guint each = 0; each < (observers)->len; each++) {                                 \
        const struct observer *observer = &g_array_index(observers, struct observer, each); \
        if (observer->function != NULL)                                                     \
            observer->function(observer->context, __VA_ARGS__);                             \
    }
