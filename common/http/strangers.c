#include "common/http/strangers.h"

enum {
    /* So that a burst of TLS handshakes does not hold up those who are being served. */
    ENTRIES_PER_ROUND = 16,
    ROUND_MS = 1,
    LEAVING_BYTES_MAX = 2 << 20, /* More would leave a newcomer too little of the reserve. */
};

void strangers_fini(struct strangers *strangers)
{
    timer_stop(strangers->env, &strangers->timer);
}

size_t strangers_bytes(const struct strangers *strangers)
{
    return strangers->bytes[STRANGER_INSIDE] + strangers->bytes[STRANGER_LEAVING];
}

static void move(struct strangers *strangers, struct stranger *stranger, enum stranger_state state)
{
    size_t bytes = 0;
    for (size_t i = 0; i < HOLDING_COUNT; i++)
        bytes += stranger->holdings[i];
    if (stranger->state != STRANGER_UNCOUNTED) {
        g_queue_unlink(&strangers->in_state[stranger->state], &stranger->link);
        strangers->bytes[stranger->state] -= bytes;
    }
    if (state != STRANGER_UNCOUNTED) {
        g_queue_push_tail_link(&strangers->in_state[state], &stranger->link);
        strangers->bytes[state] += bytes;
    }
    stranger->state = state;
    stranger->since_ms = strangers->env->now_ms;
}

static uint64_t eviction_due_ms(const struct strangers *strangers, const struct stranger *oldest,
                                const struct stranger *newcomer)
{
    const uint64_t usual_ms = oldest->since_ms + STRANGER_GRACE_MS;
    if (strangers->env->now_ms < strangers->flood_until_ms)
        return MIN(usual_ms, newcomer->since_ms + STRANGER_FLOOD_WAIT_MS);
    return CLAMP(strangers->burst_until_ms, usual_ms, oldest->since_ms + STRANGER_BURST_GRACE_MS);
}

/* Returns 0 if there is room now, or else how long to wait. */
static uint64_t make_room(struct strangers *strangers, const struct stranger *newcomer)
{
    while (strangers->bytes[STRANGER_INSIDE] + strangers->connection_bytes > STRANGERS_ENTRY_BYTES) {
        struct stranger *oldest = g_queue_peek_head(&strangers->in_state[STRANGER_INSIDE]);
        const uint64_t due_ms = eviction_due_ms(strangers, oldest, newcomer);
        if (due_ms > strangers->env->now_ms)
            return due_ms - strangers->env->now_ms;
        strangers->flood_until_ms = strangers->env->now_ms + STRANGER_FLOOD_MS;
        strangers->evict(oldest);
    }
    return strangers->bytes[STRANGER_LEAVING] > LEAVING_BYTES_MAX ? ROUND_MS : 0;
}

static void admit(void *context)
{
    struct strangers *strangers = context;
    struct stranger *next = NULL;
    for (int count = 0; (next = g_queue_peek_head(&strangers->in_state[STRANGER_WAITING])) != NULL; count++) {
        const uint64_t delay_ms = count == ENTRIES_PER_ROUND ? ROUND_MS : make_room(strangers, next);
        if (delay_ms > 0) {
            timer_start(strangers->env, &strangers->timer, delay_ms, admit, strangers);
            return;
        }
        move(strangers, next, STRANGER_INSIDE);
        strangers->enter(next);
    }
}

void strangers_knock(struct strangers *strangers, struct stranger *stranger)
{
    stranger->link.data = stranger;
    stranger->holdings[HOLDING_CONNECTION] = strangers->connection_bytes;
    move(strangers, stranger, STRANGER_WAITING);
    if (strangers->in_state[STRANGER_WAITING].length == 1)
        timer_start(strangers->env, &strangers->timer, 0, admit, strangers);
}

bool strangers_hold(struct strangers *strangers, struct stranger *stranger, enum holding holding,
                    size_t bytes)
{
    if (stranger->state == STRANGER_UNCOUNTED)
        return true;
    const size_t before = stranger->holdings[holding];
    if (bytes > before && strangers_bytes(strangers) - before + bytes > STRANGERS_BYTES_MAX)
        return false;
    strangers->bytes[stranger->state] = strangers->bytes[stranger->state] - before + bytes;
    stranger->holdings[holding] = bytes;
    return true;
}

void strangers_see_off(struct strangers *strangers, struct stranger *stranger)
{
    if (stranger->state == STRANGER_INSIDE)
        move(strangers, stranger, STRANGER_LEAVING);
}

void strangers_vouch(struct strangers *strangers, struct stranger *stranger)
{
    if (stranger->state == STRANGER_INSIDE)
        strangers->burst_until_ms = strangers->env->now_ms + STRANGER_GRACE_MS;
    strangers_release(strangers, stranger);
}

void strangers_release(struct strangers *strangers, struct stranger *stranger)
{
    if (stranger->state == STRANGER_UNCOUNTED)
        return;
    move(strangers, stranger, STRANGER_UNCOUNTED);
    if (!g_queue_is_empty(&strangers->in_state[STRANGER_WAITING]))
        timer_advance(strangers->env, &strangers->timer, ROUND_MS, admit, strangers);
}
