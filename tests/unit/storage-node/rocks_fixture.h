/* A real store in a temporary directory, with calls that wait for their results. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "storage-node/rocks/rocks_store.h"

struct rocks_fixture {
    struct loop *loop;
    char *directory;
    struct rocks_store *rocks;
    struct store *store;
    unsigned pending;
    bool stopped;
    bool stopped_by_damage;
};

/* The rows that a read gave: each is a number, which is its key and decides its value. */
struct rocks_rows {
    GArray *numbers; /* uint32_t */
    bool more;
    bool damaged;
};

int rocks_set_up(void **state);
int rocks_tear_down(void **state);
#define ROCKS_TEST(name) cmocka_unit_test_setup_teardown(name, rocks_set_up, rocks_tear_down)

void rocks_open(struct rocks_fixture *fixture);
void rocks_close(struct rocks_fixture *fixture);

char *rocks_value(uint32_t number, size_t size);
void rocks_put(struct rocks_fixture *fixture, uint32_t number, size_t size);
void rocks_erase(struct rocks_fixture *fixture, uint32_t number);
void rocks_erase_range(struct rocks_fixture *fixture, uint32_t first, uint32_t end);
void rocks_start_commit(struct rocks_fixture *fixture);
/* Commits, and waits for every commit or for the store to stop. */
void rocks_commit(struct rocks_fixture *fixture);

/* These check each value. The caller frees `numbers`. */
struct rocks_rows rocks_get(struct rocks_fixture *fixture, uint32_t number);
struct rocks_rows rocks_scan(struct rocks_fixture *fixture, uint32_t first, uint32_t end, size_t max_bytes);

/* The paths that match a pattern such as "store/[0-9]*.sst" in the directory, in order. */
GStrv rocks_files(const struct rocks_fixture *fixture, const char *pattern);
void rocks_remove_files(const struct rocks_fixture *fixture, const char *pattern);
