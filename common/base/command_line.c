#include "common/base/command_line.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/printable.h"
#include "common/base/spelling.h"

int command_line_fail(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = printable(g_strdelimit(cause, "\r\n", ' '), "");
    fprintf(stderr, "%s: %s\n", g_get_prgname(), safe);
    return status;
}

bool command_line_parse(int *argc, char ***argv, const struct usage *usage, const GOptionEntry *entries)
{
    g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
    g_autofree char *examples = g_strconcat("Examples:\n", usage->examples, NULL);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_description(context, examples);
    g_option_context_add_main_entries(context, entries, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, argc, argv, &error)) {
        command_line_fail(EXIT_USAGE, "%s; see --help", error->message);
        return false;
    }
    if (usage->operands == NULL && *argc > 1) {
        /* What follows "=" may be a secret that was meant for --set. */
        command_line_fail(EXIT_USAGE, "unexpected argument \"%.*s\"; see --help",
                          (int)strcspn((*argv)[1], "="), (*argv)[1]);
        return false;
    }
    return true;
}

static void print_usage(FILE *out, const char *program, const struct subcommand *subcommands, size_t count)
{
    fprintf(out, "Usage: %s COMMAND [OPTION...]\n\n", program);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "  %-14s %s\n", subcommands[i].name, subcommands[i].summary);
    fprintf(out, "  %-14s %s\n", "version", "Print the version");
    fprintf(out, "\nRun '%s COMMAND --help' for a command's options and examples.\n", program);
}

int command_line_run(const char *program, const struct subcommand *subcommands, size_t count, int argc,
                     char **argv)
{
    setlocale(LC_CTYPE, "");
    char *asking_help[] = {argv[0], argc > 2 ? argv[2] : NULL, "--help", NULL};
    if (argc > 2 && strcmp(argv[1], "help") == 0) {
        argv = asking_help;
        argc = G_N_ELEMENTS(asking_help) - 1;
    }
    if (argc < 2 || g_strv_contains((const char *[]){"help", "--help", "-h", NULL}, argv[1])) {
        print_usage(argc < 2 ? stderr : stdout, program, subcommands, count);
        return argc < 2 ? EXIT_USAGE : EXIT_SUCCESS;
    }
    if (g_strv_contains((const char *[]){"version", "--version", NULL}, argv[1])) {
        printf("%s %s\n", program, TERCET_VERSION);
        return EXIT_SUCCESS;
    }
    g_set_prgname(program);
    if (*argv[1] == '-')
        return command_line_fail(EXIT_USAGE, "the command comes first, and then its options; see --help");
    const struct subcommand *nearest = subcommands;
    for (size_t i = 1; i < count; i++)
        if (spelling_distance(argv[1], subcommands[i].name) < spelling_distance(argv[1], nearest->name))
            nearest = &subcommands[i];
    if (strcmp(argv[1], nearest->name) != 0)
        return command_line_fail(EXIT_USAGE, "there is no command \"%s\"; did you mean \"%s\"?", argv[1],
                                 nearest->name);
    g_autofree char *name = g_strconcat(program, " ", nearest->name, NULL);
    g_set_prgname(name);
    return nearest->run(argc - 1, argv + 1);
}

char *program_beside(const char *name)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self != NULL ? self : program_invocation_name);
    return g_build_filename(folder, name, NULL);
}
