/* A store's files held in memory, to be put back and harmed in many ways. */
#pragma once

#include "tests/unit/storage-node/rocks_fixture.h"

/* Returns path -> GBytes. Of an open store at rest, this is what a kill would leave. */
GHashTable *image_take(const struct rocks_fixture *fixture);
/* The store must be closed. Also removes any that was set aside. */
void image_restore(const struct rocks_fixture *fixture, GHashTable *image);
/* Fails unless the folder has each of the image's files, unchanged. */
void image_expect_in(GHashTable *image, const char *folder);
/* Whether the store has been set aside. If so, fails unless its files are exactly those of the image. */
bool image_is_set_aside(const struct rocks_fixture *fixture, GHashTable *image);

GBytes *read_file(const char *path);
void write_file(const char *path, const void *data, size_t size);
void flip_in_file(const char *path, size_t offset, uint8_t bits);
guint count_files(const struct rocks_fixture *fixture, const char *pattern);
char *first_file(const struct rocks_fixture *fixture, const char *pattern);
