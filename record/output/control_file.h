/*
 * FILE.control, by which a background recorder is found. Its first line is "cgrec PID TOKEN"; the
 * recorder's messages follow, and a last mark if it ended in good order. The recorder holds a lock
 * on it for as long as it lives, and listens on an abstract socket named by the token.
 */
#pragma once

#include "base/buffer.h"
#include "record/output/folder.h"

#include <sys/socket.h>
#include <sys/un.h>

#define CONTROL_FILE_START "cgrec "
#define CONTROL_END_MARK "(cgrec has ended)\n"

struct control_file {
	pid_t pid;
	uint64_t token;
	bool ended_well;
	struct buffer messages;
};

/* The name of the control file for the folder's output, to be freed. */
char *control_file_name(const struct folder *folder);

/* Whether a background recorder writes the folder's output. */
bool control_file_is_locked(const struct folder *folder);

void control_file_fini(struct control_file *file);

/* Reads its first line and its last few kilobytes. False if it is no control file. */
bool control_file_read(int fd, struct control_file *file);

socklen_t control_socket_address(uint64_t token, struct sockaddr_un *address);
