#include "record/wake_set.h"

#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	READY_LIMIT = 16
};

static bool add(const struct wake_set *set, int fd, uint32_t events)
{
	return epoll_ctl(set->fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = events }) ==
	       0;
}

static bool add_process(struct wake_set *set, const struct watched_task *task)
{
#ifdef SYS_pidfd_open
	const int fd = task->tid ? -1 : (int)syscall(SYS_pidfd_open, task->pid, 0);
#else
	const int fd = -1;
#endif
	if (fd >= 0)
		vector_push(&set->owned, fd);
	return !task->tid && add(set, fd, EPOLLIN | EPOLLET);
}

void wake_set_init(struct wake_set *set, int signal_fd, const struct background *background,
		   const struct target_watch *watch)
{
	*set = (struct wake_set){ .fd = epoll_create1(EPOLL_CLOEXEC), .signal_fd = signal_fd };
	if (set->fd >= 0)
		vector_push(&set->owned, set->fd);
	if (!add(set, signal_fd, EPOLLIN)) {
		set->fd = signal_fd;
		return;
	}
	set->is_complete = !background || add(set, background_fd(background), EPOLLIN | EPOLLET);
	vector_for_each(task, &watch->tasks)
		set->is_complete = set->is_complete && add_process(set, task);
}

void wake_set_fini(struct wake_set *set)
{
	vector_for_each(fd, &set->owned)
		close(*fd);
	vector_fini(&set->owned);
}

void wake_set_clear(const struct wake_set *set)
{
	struct epoll_event ready[READY_LIMIT];

	if (set->fd != set->signal_fd)
		epoll_wait(set->fd, ready, READY_LIMIT, 0);
}
