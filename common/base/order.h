/* order.h: comparisons for GLib's sorted containers. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

static inline int order_of(uint64_t left, uint64_t right)
{
    return (left > right) - (left < right);
}

/* For keys that point to a uint64_t. */
static inline int order_numbers(const void *left, const void *right, G_GNUC_UNUSED void *unused)
{
    return order_of(*(const uint64_t *)left, *(const uint64_t *)right);
}

static inline int order_strings(const void *left, const void *right, G_GNUC_UNUSED void *unused)
{
    return strcmp(left, right);
}

/* The value with the lowest key, or NULL. */
static inline void *tree_first(GTree *tree)
{
    GTreeNode *node = g_tree_node_first(tree);
    return node == NULL ? NULL : g_tree_node_value(node);
}

/* The node with the highest key that is not above `key`, or NULL. */
static inline GTreeNode *tree_floor(GTree *tree, const void *key)
{
    GTreeNode *after = g_tree_upper_bound(tree, key);
    return after == NULL ? g_tree_node_last(tree) : g_tree_node_previous(after);
}

/* Walks a tree in order. The body must not add or remove keys. */
#define TREE_EACH(node, tree) \
    for (GTreeNode * (node) = g_tree_node_first(tree); (node) != NULL; (node) = g_tree_node_next(node))
