#include "common/base/arena.h"

#include <stdalign.h>
#include <stddef.h>
#include <string.h>

/* The first block is small enough for malloc's per-thread cache. */
enum {
    FIRST_BLOCK_BYTES = 992,
    LATER_BLOCK_BYTES = 16 * 1024,
};

struct arena_block {
    struct arena_block *older;
    size_t size;
    alignas(max_align_t) char bytes[];
};

static struct arena_block *block_new(size_t size, struct arena_block *older)
{
    struct arena_block *block = g_malloc(sizeof *block + size);
    block->older = older;
    block->size = size;
    return block;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (arena->newest == NULL) {
        arena->newest = block_new(MAX(size, FIRST_BLOCK_BYTES), NULL);
    } else if (size > arena->newest->size - arena->used) {
        if (size > LATER_BLOCK_BYTES / 4) { /* On its own, so that the newest block's room is not wasted. */
            arena->newest->older = block_new(size, arena->newest->older);
            return arena->newest->older->bytes;
        }
        arena->newest = block_new(LATER_BLOCK_BYTES, arena->newest);
        arena->used = 0;
    }
    void *memory = arena->newest->bytes + arena->used;
    arena->used += size;
    return memory;
}

void *arena_alloc0(struct arena *arena, size_t size)
{
    return memset(arena_alloc(arena, size), 0, size);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    void *copy = arena_alloc(arena, size);
    return size == 0 ? copy : memcpy(copy, data, size);
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text) + 1);
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_strdup(arena, text);
}

size_t arena_bytes(const struct arena *arena)
{
    size_t bytes = 0;
    for (const struct arena_block *block = arena->newest; block != NULL; block = block->older)
        bytes += sizeof *block + block->size;
    return bytes;
}

void arena_clear(struct arena *arena)
{
    while (arena->newest != NULL) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        g_free(block);
    }
    arena->used = 0;
}
