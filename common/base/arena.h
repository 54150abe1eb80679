/* arena.h: memory that is freed all at once. A zeroed struct arena is an empty one. */
#pragma once

#include <glib.h>
#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

struct arena {
    struct arena_block *newest;
    size_t used; /* Of the newest block. */
};

/* Aligned for any type, and not zeroed. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_alloc0(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* What it has taken from malloc. */
size_t arena_bytes(const struct arena *arena);

/* Frees everything, and leaves the arena ready for use. */
void arena_clear(struct arena *arena);

#define ARENA_NEW(arena, type, count) ((type *)arena_alloc0(arena, sizeof(type) * (count)))
