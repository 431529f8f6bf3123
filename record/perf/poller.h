/*
 * Sleeps until one of many descriptors is readable. With epoll that costs the same for any number
 * of them. Where the kernel lacks or refuses epoll, poll does it.
 */
#pragma once

#include "base/vector.h"

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>

/* All zero is an empty one. */
struct poller {
	VECTOR(struct pollfd) watched;
	size_t told_count; /* how many of them epoll has */
	bool has_epoll;
	bool lacks_epoll;
	int epoll;
};

void poller_fini(struct poller *poller);
void poller_add(struct poller *poller, int fd);

/* True if `wake_fd` is readable. It must be the same in every call. */
bool poller_wait(struct poller *poller, int wake_fd, uint64_t timeout_ns);
