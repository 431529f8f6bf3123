/*
 * Read locks on one byte, which say "in use" and block nobody. They belong to the open file
 * description (fcntl(2)), so a child inherits them and they end with its last descriptor.
 */
#pragma once

#include <fcntl.h>
#include <stdbool.h>

static inline void lock_share(int fd, off_t byte)
{
	fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_RDLCK, .l_start = byte, .l_len = 1 });
}

static inline bool lock_is_shared_by_another(int fd, off_t byte)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = byte, .l_len = 1 };

	return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
