/*
 * Joins what must end the main thread's sleep, other than samples, into one descriptor: signals,
 * requests to a background recorder, and the end of a process that cgrec attached to.
 */
#pragma once

#include "record/output/background.h"
#include "record/target/target.h"

struct wake_set {
	int fd;
	int signal_fd;	  /* borrowed; it stands in for `fd` where the kernel has no epoll */
	bool is_complete; /* else the owner must look for the rest itself, now and then */
	VECTOR(int) owned;
};

/* `background` may be NULL. */
void wake_set_init(struct wake_set *set, int signal_fd, const struct background *background,
		   const struct target_watch *watch);
void wake_set_fini(struct wake_set *set);

/* After a wake-up, so that `fd` is readable again only for something new. */
void wake_set_clear(const struct wake_set *set);
