#include "storage-node/partition/message_index.h"

#include "common/base/order.h"

enum {
    PAGE_MESSAGES = 128,
    PAGE_FIRST_CAPACITY = 16,
};

static void page_free(void *pointer)
{
    struct page *page = pointer;
    for (uint32_t i = 0; i < page->count; i++)
        message_fini(&page->messages[i]);
    g_free(page->messages);
    g_free(page);
}

static void page_resize(struct page *page, uint32_t capacity)
{
    page->messages = g_renew(struct message, page->messages, capacity);
    page->capacity = capacity;
}

static struct page *page_add(struct message_index *index, uint64_t key, uint32_t capacity)
{
    if (index->pages == NULL)
        index->pages = g_tree_new_full(order_numbers, NULL, NULL, page_free);
    struct page *page = g_new0(struct page, 1);
    page->key = key;
    page->oldest_s = UINT32_MAX;
    page_resize(page, capacity);
    g_tree_insert(index->pages, &page->key, page);
    return page;
}

static void page_touch(struct message_index *index, struct page *page)
{
    if (page->dirty.data == NULL) {
        page->dirty.data = page;
        g_queue_push_tail_link(&index->dirty_pages, &page->dirty);
    }
}

static void page_remove(struct message_index *index, struct page *page)
{
    if (page->dirty.data != NULL)
        g_queue_unlink(&index->dirty_pages, &page->dirty);
    if (page->saved) {
        if (index->erased_keys == NULL)
            index->erased_keys = g_array_new(false, false, sizeof page->key);
        g_array_append_val(index->erased_keys, page->key);
    }
    g_tree_remove(index->pages, &page->key);
}

/* Of the first message with that number or a higher one. */
static uint32_t page_position(const struct page *page, uint64_t number)
{
    uint32_t low = 0;
    for (uint32_t high = page->count; low < high;) {
        const uint32_t middle = (low + high) / 2;
        if (page->messages[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The last page whose key is not above the number. */
static struct page *page_covering(const struct message_index *index, uint64_t number)
{
    if (index->pages == NULL)
        return NULL;
    GTreeNode *node = tree_floor(index->pages, &number);
    return node == NULL ? NULL : g_tree_node_value(node);
}

static struct message *locate(const struct message_index *index, uint64_t number, struct page **page)
{
    *page = page_covering(index, number);
    if (*page == NULL)
        return NULL;
    const uint32_t position = page_position(*page, number);
    struct message *message = (*page)->messages + position;
    return position < (*page)->count && message->number == number ? message : NULL;
}

void index_fini(struct message_index *index)
{
    g_clear_pointer(&index->pages, g_tree_destroy);
    g_clear_pointer(&index->erased_keys, g_array_unref);
}

void index_clear(struct message_index *index)
{
    const bool had_rows = index->cleared || index->pages != NULL;
    index_fini(index);
    *index = (struct message_index){.cleared = had_rows};
}

size_t index_bytes(const struct message_index *index)
{
    return index->count * sizeof(struct message) + index->histories * sizeof(struct history);
}

static void count_in(struct message_index *index, struct page *page, const struct message *message)
{
    page->count++;
    page->oldest_s = MIN(page->oldest_s, message->retained_from_s);
    index->count++;
    index->histories += message->history != NULL;
}

void index_add(struct message_index *index, const struct message *message)
{
    struct page *page = page_covering(index, message->number);
    uint32_t position = page == NULL ? 0 : page_position(page, message->number);
    if (page == NULL || (position == page->count && page->count >= PAGE_MESSAGES)) {
        page = page_add(index, message->number, PAGE_FIRST_CAPACITY);
        position = 0;
    }
    if (page->count == page->capacity)
        page_resize(page, MAX(page->count + 1, MIN(2 * page->count, PAGE_MESSAGES)));
    memmove(page->messages + position + 1, page->messages + position,
            (page->count - position) * sizeof *message);
    page->messages[position] = *message;
    count_in(index, page, message);
    page_touch(index, page);
}

bool index_take(struct message_index *index, uint64_t number, struct message *message)
{
    struct page *page;
    struct message *found = locate(index, number, &page);
    if (found == NULL)
        return false;
    *message = *found;
    page->count--;
    memmove(found, found + 1, (size_t)(page->messages + page->count - found) * sizeof *found);
    index->count--;
    index->histories -= message->history != NULL;
    if (page->count == 0)
        page_remove(index, page);
    else
        page_touch(index, page);
    return true;
}

struct lease *index_edit_lease(struct message_index *index, uint64_t number)
{
    struct page *page;
    struct message *message = locate(index, number, &page);
    if (message == NULL)
        return NULL;
    page_touch(index, page);
    index->histories += message->history == NULL;
    return &message_history(message)->lease;
}

const struct message *index_find(const struct message_index *index, uint64_t number)
{
    struct page *page;
    return locate(index, number, &page);
}

const struct page *index_page_from(const struct message_index *index, uint64_t number)
{
    const struct page *page = page_covering(index, number);
    if (page != NULL && page->messages[page->count - 1].number >= number)
        return page;
    GTreeNode *node = index->pages == NULL ? NULL : g_tree_upper_bound(index->pages, &number);
    return node == NULL ? NULL : g_tree_node_value(node);
}

const struct message *index_from(const struct message_index *index, uint64_t number)
{
    const struct page *page = index_page_from(index, number);
    return page == NULL ? NULL : page->messages + page_position(page, number);
}

const struct message *index_last(const struct message_index *index)
{
    if (index->count == 0)
        return NULL;
    const struct page *page = g_tree_node_value(g_tree_node_last(index->pages));
    return &page->messages[page->count - 1];
}

uint64_t index_count_enqueued_after(const struct message_index *index, uint64_t time_ms)
{
    uint64_t count = 0;
    GTreeNode *node = index->pages == NULL ? NULL : g_tree_node_last(index->pages);
    for (; node != NULL; node = g_tree_node_previous(node)) {
        const struct page *page = g_tree_node_value(node);
        uint32_t earlier = 0;
        while (earlier < page->count && page->messages[earlier].enqueued_ms <= time_ms)
            earlier++;
        count += page->count - earlier;
        if (earlier > 0)
            break;
    }
    return count;
}

static void page_save(const struct page *page, struct rows *rows, struct row_key key)
{
    struct arena arena = {0};
    row_key_add_number(&key, page->key);
    rows_put(rows, &key, messages_save(page->messages, page->count, &arena));
    arena_clear(&arena);
}

/* A few long-lived messages must not hold a whole page's memory, or its age. */
static void page_tighten(struct page *page)
{
    if (page->count <= page->capacity / 2)
        page_resize(page, page->count);
    page->oldest_s = UINT32_MAX;
    for (uint32_t i = 0; i < page->count; i++)
        page->oldest_s = MIN(page->oldest_s, page->messages[i].retained_from_s);
}

void index_checkpoint(struct message_index *index, struct rows *rows, const struct row_key *prefix)
{
    if (rows->whole) {
        INDEX_EACH_PAGE (page, index)
            page_save(page, rows, *prefix);
        return;
    }
    if (index->cleared)
        rows_erase_prefix(rows, prefix);
    index->cleared = false;
    for (unsigned i = 0; index->erased_keys != NULL && i < index->erased_keys->len; i++) {
        struct row_key key = *prefix;
        row_key_add_number(&key, g_array_index(index->erased_keys, uint64_t, i));
        rows_erase(rows, &key);
    }
    g_clear_pointer(&index->erased_keys, g_array_unref);
    for (GList *link; (link = g_queue_pop_head_link(&index->dirty_pages)) != NULL;) {
        struct page *page = g_steal_pointer(&link->data);
        page_save(page, rows, *prefix);
        page_tighten(page);
        page->saved = true;
    }
}

const struct page *index_restore(struct message_index *index, uint64_t key, const Pb__PageRow *row)
{
    struct page *page = page_add(index, key, (uint32_t)row->n_number_steps);
    if (!messages_restore(row, page->messages)) {
        page_remove(index, page);
        return NULL;
    }
    page->saved = true;
    for (size_t i = 0; i < row->n_number_steps; i++)
        count_in(index, page, &page->messages[i]);
    return page;
}
