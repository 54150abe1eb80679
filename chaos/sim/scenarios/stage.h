/* stage.h: what scenarios are written with: a small cluster, one queue, and calls made one by one.
 *
 * All queues lie on one shard. Its leader starts in zone b, and the catalog's in zone a. */
#pragma once

#include "chaos/sim/ending.h"
#include "chaos/sim/world/split.h"
#include "chaos/sim/world/survey.h"

enum {
    QUEUE_SHARD = 1
};

/* Fails unless the scenario has got to where it means to be. */
#define REACHED(condition) REQUIRE(condition, "the scenario did not reach its case: %s", #condition)
#define AWAIT(stage, condition)                                                                         \
    RUN_UNTIL((stage)->run, condition, MILLISECOND, 20 * SECOND, "the scenario waited in vain for: %s", \
              #condition)
#define EXPECT(condition) REQUIRE(condition, "the rule is broken: expected %s", #condition)

struct stage {
    struct sim_run *run;
    struct world *world;
    struct subject *queue; /* Calls go to this queue, */
    struct server *via;    /* through this front end. */
    struct server *a1, *b1, *c1, *fe1, *fe2;
};

struct world_options stage_options(void);
/* Adds the queue, and leaves it to the caller to change its habits and then call stage_begin(). */
struct habits *stage_build(struct stage *stage, struct sim_run *run, const struct world_options *options,
                           bool fifo);
void stage_begin(struct stage *stage);
/* Both of those, with stage_options(). */
void stage_open(struct stage *stage, struct sim_run *run, bool fifo);
void stage_end(struct stage *stage);

void stage_wait(struct stage *stage, uint64_t duration_us);
uint64_t stage_term(struct stage *stage);
/* Waits for a leader other than `old` to be elected, and known to stage->via. */
struct server *stage_await_successor(struct stage *stage, const struct server *old);
bool holds(const struct server *node, struct sim_message *message);

/* These start a call and return. A send repeats the deduplication id of `original`, if there is one. */
struct sim_call *stage_start_send(struct stage *stage, struct sim_message *original);
struct sim_call *stage_start_receive(struct stage *stage, uint32_t visibility_s);
struct sim_call *stage_start_delete(struct stage *stage, struct delivery *delivery);
struct sim_call *stage_start_catalog(struct stage *stage, Pb__CatalogRequest *request);

/* These wait for the call, which must succeed. */
struct sim_call *stage_succeed(struct stage *stage, struct sim_call *call);
struct sim_message *stage_send_one(struct stage *stage);
/* One message, or NULL. */
struct delivery *stage_receive_one(struct stage *stage, uint32_t visibility_s);
struct delivery *stage_receive_expected(struct stage *stage, const struct sim_message *message,
                                        uint32_t visibility_s);
Pb__Counts stage_count_messages(struct stage *stage);
Pb__Queue *stage_get_queue(struct stage *stage);
void stage_delete_queue(struct stage *stage);

/* Counts the envelopes that pass a test as they arrive, and withholds them while `withholds` is set. */
struct tap {
    bool (*test)(const struct passage *passage, void *context);
    void *context;
    bool withholds;
    unsigned count;
};
/* The tap lasts as long as the world. Its context need last only until stage_end() returns. */
struct tap *stage_tap(struct stage *stage, struct tap tap);
