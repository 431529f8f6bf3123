#include "base/file.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	LEAST_READ_SIZE = 4096
};

void file_closep(const int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	errno = saved;
}

void file_fclosep(FILE **stream)
{
	if (*stream)
		fclose(*stream);
}

int file_open_regular(const char *path, struct stat *status, struct error *error)
{
	struct stat unwanted;

	status = status ? status : &unwanted;
	if (stat(path, status) != 0) {
		error_set_system(error, errno, "cannot open %s", path);
		return -1;
	}
	if (S_ISREG(status->st_mode)) {
		/* The path may have been swapped since: do not wait, and look again. */
		int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

		if (fd < 0) {
			error_set_system(error, errno, "cannot open %s", path);
			return -1;
		}
		if (fstat(fd, status) == 0 && S_ISREG(status->st_mode))
			return fd;
		close(fd);
	}
	error_set(error, "%s is not a regular file", path);
	return -1;
}

bool file_read_all(const char *path, size_t limit, struct buffer *out, struct error *error)
{
	CLEANUP(file_closep) const int fd = file_open_regular(path, NULL, error);

	return fd >= 0 && file_read_rest(fd, path, limit, out, error);
}

bool file_read_rest(int fd, const char *path, size_t limit, struct buffer *out, struct error *error)
{
	const size_t start = out->size;

	while (out->size - start <= limit) {
		const size_t size = MAX(out->size - start, LEAST_READ_SIZE);
		const ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer_reserve(out, size), size));

		if (got < 0)
			return error_set_system(error, errno, "cannot read %s", path);
		if (got == 0)
			return true;
		out->size += (size_t)got;
	}
	return error_set(error, "%s is larger than the limit of %zu bytes", path, limit);
}

bool file_read_line(const char *path, char *line, size_t size)
{
	CLEANUP(file_closep)
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	ssize_t got = fd < 0 ? -1 : TEMP_FAILURE_RETRY(read(fd, line, size - 1));

	line[MAX(got, 0)] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return got > 0;
}

bool file_read_number(const char *path, int64_t *value)
{
	char line[32], *end;

	if (!file_read_line(path, line, sizeof line))
		return false;
	*value = strtoll(line, &end, 0);
	return end > line;
}

int file_open_temporary(struct error *error)
{
	const char *folder = getenv("TMPDIR");
	AUTO_FREE char *path = xasprintf("%s/cgprof-XXXXXX", folder && *folder ? folder : "/tmp");
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		error_set_system(error, errno, "cannot create %s", path);
	else
		unlink(path);
	return fd;
}

int file_write_all(int fd, const void *bytes, size_t size)
{
	for (const uint8_t *at = bytes; size;) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, at, size));

		if (written < 0)
			return errno;
		at += written;
		size -= (size_t)written;
	}
	return 0;
}

uint64_t file_birth_ns(int fd)
{
#ifdef STATX_BTIME
	struct statx status;

	if (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) == 0 &&
	    (status.stx_mask & STATX_BTIME))
		return (uint64_t)status.stx_btime.tv_sec * NS_PER_SECOND + status.stx_btime.tv_nsec;
#else
	(void)fd;
#endif
	return 0;
}

uint64_t file_identity(int fd)
{
	struct stat status;
	long generation = 0;

	if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
		return 0;
	if (syscall(SYS_ioctl, fd, FS_IOC_GETVERSION, &generation) != 0)
		generation = 0;

	const uint64_t unforeseeable = file_birth_ns(fd) ^ (uint64_t)generation;

	return unforeseeable ? unforeseeable ^ (uint64_t)status.st_ino << 32 : 0;
}
