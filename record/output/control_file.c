#include "record/output/control_file.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	FIRST_LINE_LIMIT = 64,
	MESSAGES_SHOWN = 8 * 1024
};

char *control_file_name(const struct folder *folder)
{
	return xasprintf("%s.control", folder->name);
}

bool control_file_is_locked(const struct folder *folder)
{
	AUTO_FREE char *name = control_file_name(folder);
	CLEANUP(file_closep)
	const int fd = openat(folder->fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

void control_file_fini(struct control_file *file)
{
	buffer_fini(&file->messages);
}

bool control_file_read(int fd, struct control_file *file)
{
	char line[FIRST_LINE_LIMIT] = "", *end;
	struct stat status;

	*file = (struct control_file){ 0 };
	if (fstat(fd, &status) != 0 || pread(fd, line, sizeof line - 1, 0) < 0 ||
	    !text_starts_with(line, CONTROL_FILE_START))
		return false;
	file->pid = (pid_t)strtol(line + strlen(CONTROL_FILE_START), &end, 10);
	file->token = strtoull(end, &end, 16);
	if (*end != '\n')
		return false;

	const off_t start = MAX(end + 1 - line, status.st_size - MESSAGES_SHOWN);
	const ssize_t got =
		pread(fd, buffer_reserve(&file->messages, MESSAGES_SHOWN), MESSAGES_SHOWN, start);

	file->messages.size = (size_t)MAX(got, 0);

	/* A command that the recorder launched may have gone on writing after the mark. */
	const uint8_t *mark = memmem(file->messages.bytes, file->messages.size, CONTROL_END_MARK,
				     strlen(CONTROL_END_MARK));

	file->ended_well = mark != NULL;
	if (mark)
		file->messages.size = (size_t)(mark - file->messages.bytes);
	return true;
}

socklen_t control_socket_address(uint64_t token, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };

	const int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1,
				    "cgrec-%016" PRIx64, token);

	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}
