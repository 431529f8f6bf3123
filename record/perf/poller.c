#include "record/perf/poller.h"

#include "record/sampler.h"

#include <sys/epoll.h>
#include <unistd.h>

enum {
	/* Any that do not fit stay readable, for the next call. */
	READY_LIMIT = 64
};

void poller_fini(struct poller *poller)
{
	if (poller->has_epoll)
		close(poller->epoll);
	vector_fini(&poller->watched);
}

void poller_add(struct poller *poller, int fd)
{
	vector_push(&poller->watched, (struct pollfd){ fd, POLLIN });
}

static bool tell_epoll(const struct poller *poller, int fd)
{
	struct epoll_event event = { EPOLLIN, { .fd = fd } };

	return epoll_ctl(poller->epoll, EPOLL_CTL_ADD, fd, &event) == 0;
}

static bool update_epoll(struct poller *poller, int wake_fd)
{
	if (!poller->has_epoll) {
		poller->epoll = epoll_create1(EPOLL_CLOEXEC);
		poller->has_epoll = poller->epoll >= 0;
		if (!poller->has_epoll || !tell_epoll(poller, wake_fd))
			return false;
	}
	while (poller->told_count < poller->watched.count)
		if (!tell_epoll(poller, poller->watched.items[poller->told_count++].fd))
			return false;
	return true;
}

static bool wait_by_poll(struct poller *poller, int wake_fd, uint64_t timeout_ns)
{
	poller_add(poller, wake_fd);
	return sampler_poll(poller->watched.items, poller->watched.count--, timeout_ns);
}

bool poller_wait(struct poller *poller, int wake_fd, uint64_t timeout_ns)
{
	struct epoll_event ready[READY_LIMIT];

	poller->lacks_epoll = poller->lacks_epoll || !update_epoll(poller, wake_fd);
	/* epoll counts in milliseconds. */
	if (poller->lacks_epoll || timeout_ns < NS_PER_MS)
		return wait_by_poll(poller, wake_fd, timeout_ns);
	for (int left =
		     epoll_wait(poller->epoll, ready, READY_LIMIT, (int)(timeout_ns / NS_PER_MS));
	     left > 0; left--)
		if (ready[left - 1].data.fd == wake_fd)
			return true;
	return false;
}
