/*
 * A thread's critical path: its life, with each wait that another thread ended replaced by what
 * that thread did meanwhile, and so on. A wait that a timer or an interrupt ended stays, labelled.
 */
#pragma once

#include "base/key_set.h"
#include "report/trace/timeline/timeline.h"

enum {
	PATH_DEPTH_LIMIT = 256
};

enum path_activity {
	PATH_RUNNING,
	PATH_RUNNABLE,
	PATH_TIMER,
	PATH_DISK,
	PATH_NETWORK,
	PATH_INTERRUPT,
	PATH_BLOCKED, /* on something that the trace does not show */
	PATH_UNKNOWN,
	PATH_ACTIVITY_COUNT,
};

extern const char *const path_activity_names[PATH_ACTIVITY_COUNT];

/* A thread, as it was waited for by the link with a lower id. Link 0 is the path's own thread. */
struct path_link {
	uint32_t waiter;
	uint32_t thread; /* its index */
};

struct path_step {
	uint64_t start;
	uint64_t end;
	uint32_t link;
	uint32_t depth;
	enum path_activity activity;
	uint32_t interrupt;  /* for PATH_INTERRUPT, an index plus one, or 0 */
	syscall_key syscall; /* in which the thread waited, or 0 */
	uint32_t cpu;	     /* for PATH_RUNNABLE, the one that it waited for; or CPU_UNKNOWN */
};

/* A thread that had the CPU for which a step waited. */
struct cpu_holder {
	const struct trace_thread *thread; /* NULL for the time that the trace does not show */
	uint64_t time;
};

typedef VECTOR(struct cpu_holder) cpu_holder_list;

struct critical_path {
	const struct trace_thread *thread;
	struct key_set links;
	VECTOR(struct path_step) steps; /* in order, and end to end */
};

/* Follows the one thread that the filters select. Takes an all-zero path. */
bool critical_path_find(struct critical_path *path, const struct timeline *timeline,
			struct error *error);
void critical_path_fini(struct critical_path *path);

/* Replaces `holders` with those of a PATH_RUNNABLE step: each once, and the longest first. */
void critical_path_find_holders(const struct timeline *timeline, const struct path_step *step,
				cpu_holder_list *holders);

static inline struct path_link critical_path_link(const struct critical_path *path, uint32_t id)
{
	return *(const struct path_link *)key_set_at(&path->links, id, sizeof(struct path_link));
}
