#include "storage-node/rocks/data_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/log.h"

static bool fail(const struct data_directory *directory, const char *action, GError **error)
{
    return FAIL(error, "cannot %s the data directory %s: %s", action, directory->path, g_strerror(errno));
}

bool sync_path(const char *path)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const bool synced = fsync(file) == 0;
    close(file);
    return synced;
}

static bool make_folder(const char *path)
{
    g_autofree char *parent = g_build_filename(path, "..", NULL);
    return g_file_test(path, G_FILE_TEST_IS_DIR) ||
           (g_mkdir_with_parents(path, 0700) == 0 && sync_path(parent));
}

bool data_directory_init(struct data_directory *directory, const char *path, GError **error)
{
    *directory = (struct data_directory){
        .path = g_strdup(path), .store_path = g_build_filename(path, "store", NULL), .lock = -1};
    if (!make_folder(path))
        return fail(directory, "create", error);
    g_autofree char *lock_path = g_build_filename(path, "lock", NULL);
    directory->lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (directory->lock < 0)
        return fail(directory, "write to", error);
    if (flock(directory->lock, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK)
            return fail(directory, "lock", error);
        return FAIL(error, "the data directory %s is locked by another process", path);
    }
    return make_folder(directory->store_path) || fail(directory, "write to", error);
}

void data_directory_fini(struct data_directory *directory)
{
    if (directory->lock >= 0)
        close(directory->lock);
    g_free(directory->path);
    g_free(directory->store_path);
}

bool data_directory_set_aside(const struct data_directory *directory, const char *reason, GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *name = g_date_time_format(now, "damaged-%Y%m%dT%H%M%S.%fZ");
    g_autofree char *aside = g_build_filename(directory->path, name, NULL);
    if (rename(directory->store_path, aside) != 0 || !make_folder(directory->store_path))
        return fail(directory, "set aside the damaged store in", error);
    log_error("the store is damaged (%s); starting empty, to be rebuilt from the other zones. Its files are "
              "in %s; delete them once this node is ready",
              reason, aside);
    return true;
}

uint64_t data_directory_free_bytes(const struct data_directory *directory)
{
    struct statvfs disk;
    return fstatvfs(directory->lock, &disk) == 0 ? (uint64_t)disk.f_bavail * disk.f_frsize : 0;
}
