#include "common/logic/node_links.h"

#include "common/base/log.h"
#include "common/base/order.h"
#include "common/base/record.h"

struct node_link {
    struct node_links *links;
    char *name;
    char *address; /* The one being dialled. */
    char *listed;  /* The directory's; NULL until it has named this node. */
    struct timer redial_timer;
    bool reported_stranger;
    link_id link;
    bool open;
    Pb__NodeView *view; /* NULL until the open link has brought one from a founded cluster. */
    uint64_t reported_cluster_id;
};

struct node_links {
    struct env *env;
    struct net *net;
    const struct config *config;
    Pb__ClientHello *hello;
    const struct node_links_listener *listener;
    void *context;

    GTree *nodes;        /* Name -> struct node_link. */
    uint64_t cluster_id; /* 0 until settled. */
    struct timer settle_timer;
    Pb__Directory *directory;
};

static void dial(struct node_link *node, const char *address);

static bool is_foreign(const struct node_link *node)
{
    const uint64_t cluster_id = node->links->cluster_id;
    return cluster_id != 0 && node->view != NULL && node->view->cluster_id != cluster_id;
}

static const char *usual_address(const struct node_links *links, const char *name, const char *listed)
{
    for (unsigned i = 0; i < links->config->nodes_count; i++) {
        if (strcmp(links->config->nodes[i].name, name) == 0)
            return links->config->nodes[i].address;
    }
    return listed;
}

static void hang_up(struct node_link *node)
{
    const link_id link = node->link;
    timer_stop(node->links->env, &node->redial_timer);
    node->links->net->hang_up(node->links->net, link);
    record_free(node->view);
    node->view = NULL;
    node->open = false;
    node->links->listener->viewed(node->links->context, link, NULL);
}

static void return_to_usual(void *context)
{
    struct node_link *node = context;
    hang_up(node);
    dial(node, usual_address(node->links, node->name, node->listed));
}

/* A configured name may resolve to the old address for a while yet, so the new one is tried first. */
static void follow_move(struct node_link *node, const char *listed)
{
    const bool moved = node->listed != NULL && strcmp(node->listed, listed) != 0;
    g_free(node->listed);
    node->listed = g_strdup(listed);
    if (moved && strcmp(node->address, listed) != 0) {
        hang_up(node);
        dial(node, listed);
        timer_start(node->links->env, &node->redial_timer, NET_SILENCE_MS, return_to_usual, node);
    }
}

static struct node_link *add_node(struct node_links *links, const char *name, const char *address)
{
    struct node_link *node = g_new(struct node_link, 1);
    *node = (struct node_link){.links = links, .name = g_strdup(name)};
    dial(node, address);
    g_tree_replace(links->nodes, node->name, node);
    return node;
}

static void follow_directory(struct node_links *links)
{
    for (size_t i = 0; i < links->directory->n_nodes; i++) {
        const Pb__Node *listed = links->directory->nodes[i];
        struct node_link *node = g_tree_lookup(links->nodes, listed->name);
        if (listed->state != PB__NODE_STATE__NODE_REMOVED) {
            if (node == NULL)
                node = add_node(links, listed->name, usual_address(links, listed->name, listed->address));
            follow_move(node, listed->address);
        } else if (node != NULL) {
            const link_id link = node->link;
            g_tree_remove(links->nodes, listed->name);
            links->listener->viewed(links->context, link, NULL);
        }
    }
}

/* Returns whether the view brought a newer directory. */
static bool announce(struct node_link *node)
{
    struct node_links *links = node->links;
    if (is_foreign(node) && node->reported_cluster_id != node->view->cluster_id) {
        node->reported_cluster_id = node->view->cluster_id;
        log_warning("ignoring node %s at %s: it belongs to another cluster", node->name, node->address);
    }
    const Pb__NodeView *view = is_foreign(node) ? NULL : node->view;
    const bool newer = view != NULL && view->directory != NULL &&
                       (links->directory == NULL || view->directory->version > links->directory->version);
    if (newer) {
        record_free(links->directory);
        links->directory = record_dup(view->directory);
    }
    links->listener->viewed(links->context, node->link, view);
    return newer;
}

static unsigned count_members(const struct node_links *links, uint64_t cluster_id)
{
    unsigned members = 0;
    TREE_EACH (entry, links->nodes) {
        const struct node_link *node = g_tree_node_value(entry);
        members += node->view != NULL && node->view->cluster_id == cluster_id;
    }
    return members;
}

static void settle(void *context)
{
    struct node_links *links = context;
    timer_stop(links->env, &links->settle_timer);
    TREE_EACH (entry, links->nodes) {
        const Pb__NodeView *view = ((const struct node_link *)g_tree_node_value(entry))->view;
        if (view != NULL && count_members(links, view->cluster_id) > count_members(links, links->cluster_id))
            links->cluster_id = view->cluster_id;
    }
    TREE_EACH (entry, links->nodes)
        announce(g_tree_node_value(entry));
    if (links->directory != NULL)
        follow_directory(links);
}

/* May free the node. */
static void set_view(struct node_link *node, const Pb__NodeView *view)
{
    struct node_links *links = node->links;
    const bool founded =
        view != NULL && view->cluster_id != 0 && view->shards >= 2 && view->shards <= CLUSTER_SHARDS_MAX;
    record_free(node->view);
    node->view = founded ? record_dup(view) : NULL;

    if (links->cluster_id != 0) {
        if (announce(node))
            follow_directory(links);
    } else if (founded && count_members(links, view->cluster_id) > links->config->nodes_count / 2) {
        settle(links);
    } else if (founded) {
        timer_advance(links->env, &links->settle_timer, links->config->election_timeout_ms, settle, links);
    }
}

static void on_opened(void *context, link_id link)
{
    struct node_link *node = context;
    Pb__Envelope envelope = PB__ENVELOPE__INIT;
    envelope.kind_case = PB__ENVELOPE__KIND_CLIENT_HELLO;
    envelope.client_hello = node->links->hello;
    node->open = true;
    timer_stop(node->links->env, &node->redial_timer);
    node->links->net->send(node->links->net, link, &envelope);
}

static void on_closed(void *context, G_GNUC_UNUSED link_id link)
{
    struct node_link *node = context;
    node->open = false;
    if (strcmp(node->address, usual_address(node->links, node->name, node->listed)) != 0)
        timer_advance(node->links->env, &node->redial_timer, 0, return_to_usual, node);
    set_view(node, NULL);
}

/* As when another node has taken over the address that a stale DNS answer gives. */
static void leave_stranger(struct node_link *node, const char *stranger)
{
    if (!node->reported_stranger)
        log_warning("node %s answers at %s, the address of node %s", stranger, node->address, node->name);
    node->reported_stranger = true;
    node->open = false;
    timer_advance(node->links->env, &node->redial_timer, node->links->config->election_timeout_ms,
                  return_to_usual, node);
}

static void on_received(void *context, link_id link, const Pb__Envelope *envelope)
{
    struct node_link *node = context;
    const bool is_view = envelope->kind_case == PB__ENVELOPE__KIND_VIEW;
    if (is_view && strcmp(envelope->view->name, node->name) != 0)
        leave_stranger(node, envelope->view->name);
    else if (is_view)
        set_view(node, envelope->view);
    else if (node->open && !is_foreign(node))
        node->links->listener->received(node->links->context, link, envelope);
}

static void dial(struct node_link *node, const char *address)
{
    static const struct net_handler handler = {on_opened, on_closed, on_received};
    g_free(node->address);
    node->address = g_strdup(address);
    node->link = node->links->net->dial(node->links->net, address, &handler, node);
}

static void node_link_free(void *link)
{
    struct node_link *node = link;
    timer_stop(node->links->env, &node->redial_timer);
    node->links->net->hang_up(node->links->net, node->link);
    record_free(node->view);
    g_free(node->name);
    g_free(node->listed);
    g_free(node->address);
    g_free(node);
}

struct node_links *node_links_new(struct env *env, struct net *net, const struct config *config,
                                  const Pb__ClientHello *hello, const struct node_links_listener *listener,
                                  void *context)
{
    struct node_links *links = g_new(struct node_links, 1);
    *links = (struct node_links){
        .env = env,
        .net = net,
        .config = config,
        .hello = record_dup(hello),
        .listener = listener,
        .context = context,
        .nodes = g_tree_new_full(order_strings, NULL, NULL, node_link_free),
    };
    for (unsigned i = 0; i < config->nodes_count; i++)
        add_node(links, config->nodes[i].name, config->nodes[i].address);
    return links;
}

void node_links_free(struct node_links *links)
{
    timer_stop(links->env, &links->settle_timer);
    g_tree_destroy(links->nodes);
    record_free(links->hello);
    record_free(links->directory);
    g_free(links);
}

const Pb__Directory *node_links_directory(const struct node_links *links)
{
    return links->directory;
}

link_id node_links_find(const struct node_links *links, const char *name)
{
    const struct node_link *node = g_tree_lookup(links->nodes, name);
    return node != NULL && node->open && !is_foreign(node) ? node->link : 0;
}
