/* tercet: runs a local cluster, and uses and administers any cluster. */
#include "common/base/command_line.h"
#include "deploy/commands/commands.h"
#include "deploy/queues/commands.h"

static const struct subcommand subcommands[] = {
    {"up", "Run a three-zone cluster on this machine", command_up},
    {"init", "Make a cluster's configuration, keys and certificates", command_init},
    {"storage-config", "Copy what storage nodes need of a configuration", command_storage_config},
    {"certificates", "Renew certificates, or change their authority", command_certificates},
    {"queues", "List queues with their depths", command_queues},
    {"send", "Send messages from arguments, files or standard input", command_send},
    {"receive", "Receive messages, and delete them if asked", command_receive},
    {"peek", "Show messages without receiving them", command_peek},
    {"explain", "Say why a queue's messages are not being received", command_explain},
    {"redrive", "Move dead letters back, with progress", command_redrive},
    {"top", "Watch the busiest queues", command_top},
    {"status", "Show the nodes, zones, shard leaders and lag", command_status},
    {"node", "Add, drain or remove a storage node", command_node},
    {"backup", "Save the queues and messages in a file", command_backup},
    {"restore", "Put a backup into a cluster", command_restore},
    {"fault", "Inject or heal a fault, for an experiment", command_fault},
};

int main(int argc, char **argv)
{
    return command_line_run("tercet", subcommands, G_N_ELEMENTS(subcommands), argc, argv);
}
