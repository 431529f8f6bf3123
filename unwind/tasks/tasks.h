/* The processes and threads of a stream, kept up to date from its events. */
#pragma once

#include "base/map.h"
#include "image/store/store.h"
#include "unwind/tasks/space.h"

enum {
	TASKS_EXIT_GRACE = 256, /* a task is still sampled as it exits: so many more go first */
};

struct process_cgroup {
	string_id user;
	string_id name;
	uint32_t span; /* of time, in which it was read; or 0 */
};

/* CPU time, while recording. `covered_ns` is what the profile holds, or was not meant to. */
struct process_time {
	uint64_t covered_ns;
	uint64_t skipped_ns; /* of that, what it had used when sampling was last turned on */
	uint64_t sampled_ns; /* and what samples cover */
	uint64_t used_ns;    /* by its clock, at the last look */
	uint64_t reaped_ns;  /* by the children that it had waited for then */
	bool has_ended;
};

struct thread_time {
	uint64_t covered_ns;
	uint64_t used_ns; /* by its clock, at the last look */
	uint64_t ran_ns;  /* at least, by its switch records */
	uint64_t running_since;
};

struct process {
	uint32_t pid;
	uint32_t thread_count;
	struct space *space;
	enum arch_id arch;  /* of the first file that it mapped */
	uint32_t announced; /* the stage's count of files when it last gave the mappings, or 0 */
	bool is_starting;   /* it has begun an exec, and the new program has not been seen to run */

	/* These outlast an exec. */
	struct process_cgroup cgroup;
	struct process_time cpu;
};

struct thread {
	uint32_t tid;
	uint32_t serial; /* never shared with another thread, as a tid can be */
	string_id comm;
	bool has_exited;
	struct process *process;
	uint64_t touched_end; /* where its dump last stopped short, with the rest then touched */
	struct thread_time cpu;
	void *waits; /* for the stage of waiting time: one block from malloc, or NULL */
};

struct exited_thread {
	uint32_t tid;
	uint32_t serial;
};

struct tasks {
	struct image_store *images;
	/* A recording lacks the forks that would say when a process has no thread left. */
	bool frees_processes;
	struct map processes; /* by pid */
	struct map threads;   /* by tid */
	struct space *kernel;
	uint32_t serial;
	struct exited_thread exited[TASKS_EXIT_GRACE];
	uint32_t exit_count;
	uint32_t change_count; /* of tasks and mappings; it wraps around */
};

void tasks_init(struct tasks *tasks, struct image_store *images, bool frees_processes);
void tasks_fini(struct tasks *tasks);

/* Each is NULL for one that is not known. One that has exited stays known for a while. */
static inline struct thread *tasks_find_thread(const struct tasks *tasks, uint32_t tid)
{
	return map_get_pointer(&tasks->threads, tid);
}

static inline struct process *tasks_find_process(const struct tasks *tasks, uint32_t pid)
{
	return map_get_pointer(&tasks->processes, pid);
}

/* Makes the thread, and its process, if it is new. */
struct thread *tasks_thread(struct tasks *tasks, const struct task *task);

/* Applies a mapping, exec, fork, rename or exit. Identifies a mapping's image in place. */
void tasks_follow(struct tasks *tasks, struct event *event);

/* The task's name, or else its process's, or 0. */
string_id tasks_comm(const struct tasks *tasks, const struct task *task);
