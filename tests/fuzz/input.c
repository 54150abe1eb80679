#include "tests/fuzz/input.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/check.h"
#include "common/base/log.h"

#pragma weak make_seeds

int LLVMFuzzerInitialize(int *count, char ***arguments);

/* NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer fixes the signature. */
int LLVMFuzzerInitialize(G_GNUC_UNUSED int *count, G_GNUC_UNUSED char ***arguments)
{
    log_set_level(LOG_LEVEL_ERROR);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    if (make_seeds != NULL)
        make_seeds();
    return 0;
}

char *input_text(const uint8_t *data, size_t size)
{
    return memcpy(g_malloc0(size + 1), data, size);
}

const char *input_file(const void *data, size_t size)
{
    static int file;
    static char path[32];
    if (*path == '\0') {
        file = memfd_create("input", 0);
        g_snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    ASSERT(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size);
    return path;
}

void input_add_seed(const void *data, size_t size)
{
    static unsigned count;
    const char *corpus = g_getenv("FUZZ_CORPUS");
    if (corpus == NULL)
        return;
    g_autofree char *path = g_strdup_printf("%s/made-%u", corpus, count++);
    ASSERT(g_file_set_contents(path, data, (gssize)size, NULL));
}

void check_outcome(bool accepted, GError **error)
{
    ASSERT(accepted ? *error == NULL : *error != NULL && *(*error)->message != '\0');
    g_clear_error(error);
}
