#include "record/output/folder.h"

#include "base/file.h"
#include "base/lock_name.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
#include "libsample/chunk.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define PERF_MAGIC "PERFILE2"

enum {
	PRIVATE_MODE = 0600
};

bool folder_open(struct folder *folder, const char *path, struct error *error)
{
	const char *name = text_base_name(path);

	folder->prefix = xstrndup(path, (size_t)(name - path));
	folder->name = xstrdup(name);
	folder->fd = open(*folder->prefix ? folder->prefix : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (folder->fd < 0)
		error_set_system(error, errno, "cannot use the folder of %s", path);
	else if (!*name)
		error_set(error, "'%s' does not name a file", path);
	else
		return true;
	return error_remedy(error, "give -o a file in a folder that exists");
}

void folder_fini(struct folder *folder)
{
	if (folder->name)
		file_closep(&folder->fd);
	free(folder->prefix);
	free(folder->name);
	*folder = (struct folder){ 0 };
}

/*
 * A folder takes only read locks, so each recorder locks the byte that stands for its name and then
 * looks for another's lock there.
 */
bool folder_claim(const struct folder *folder, const char *name, int *claims)
{
	const off_t byte = lock_byte_of_name(name);

	if (*claims < 0)
		*claims = openat(folder->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	lock_share(*claims, byte);
	return !lock_is_shared_by_another(*claims, byte);
}

enum entry_kind folder_examine(const struct folder *folder, const char *name)
{
	uint8_t start[FILE_HEADER_SIZE] = { 0 };
	struct stat status;

	if (fstatat(folder->fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
	    !S_ISREG(status.st_mode) || !status.st_size)
		return ENTRY_NO_DATA;

	CLEANUP(file_closep)
	const int fd = openat(folder->fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (read(fd, start, sizeof start) < 0)
		return (status.st_mode & ~(mode_t)S_IFMT) == PRIVATE_MODE ? ENTRY_LIKELY_RECORDING
									  : ENTRY_OTHER_FILE;
	if (chunk_is_file_header(cursor_over(start, sizeof start)))
		return ENTRY_RECORDING;
	return memcmp(start, PERF_MAGIC, strlen(PERF_MAGIC)) == 0 ? ENTRY_LIKELY_RECORDING
								  : ENTRY_OTHER_FILE;
}

static bool read_sudo_id(const char *variable, uint64_t *id)
{
	const char *text = getenv(variable);
	struct error ignored;

	return text && number_parse(text, 0, UINT32_MAX - 1, id, &ignored);
}

int folder_create(const struct folder *folder, const char *name)
{
	const int fd =
		openat(folder->fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE_MODE);
	uint64_t user, group;

	/* File systems with no owners, such as FAT, refuse; the file is good all the same. */
	if (fd >= 0 && geteuid() == 0 && read_sudo_id("SUDO_UID", &user) &&
	    fchown(fd, (uid_t)user, read_sudo_id("SUDO_GID", &group) ? (gid_t)group : (gid_t)-1))
		errno = 0;
	return fd;
}
