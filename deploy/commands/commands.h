/* commands.h: the subcommands of `tercet`. Each returns the exit status. */
#pragma once

int command_up(int argc, char **argv);
int command_init(int argc, char **argv);
int command_storage_config(int argc, char **argv);
int command_certificates(int argc, char **argv);
int command_status(int argc, char **argv);
int command_node(int argc, char **argv);
int command_backup(int argc, char **argv);
int command_restore(int argc, char **argv);
int command_fault(int argc, char **argv);
