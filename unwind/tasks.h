/* The processes and threads of a stream, kept up to date from its events. */
#pragma once

#include "base/map.h"
#include "unwind/stitch.h"

enum {
	TASKS_EXIT_GRACE = 256, /* a task is still sampled as it exits: so many more go first */
};

struct process {
	uint32_t pid;
	uint32_t thread_count;
	struct space *space;
	enum arch_id arch;  /* of the first file that it mapped */
	uint32_t announced; /* the stage's count of files when it last gave the mappings, or 0 */
	bool is_starting;   /* it has begun an exec, and the new program has not been seen to run */
};

struct thread {
	uint32_t tid;
	string_id comm;
	struct process *process;
	uint64_t touched_end; /* where its dump last stopped short, with the rest then touched */
	uint64_t root_sp;     /* of its last whole stack, or else of its parent's; or 0 */
	uint64_t forked_at;   /* while it still runs its parent's program; else 0 */
	struct stitch_thread stitch;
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
};

void tasks_init(struct tasks *tasks, struct image_store *images, bool frees_processes);
void tasks_fini(struct tasks *tasks);

/* Makes the thread, and its process, if it is new. */
struct thread *tasks_thread(struct tasks *tasks, const struct task *task);

/* Applies a mapping, exec, fork, rename or exit. Identifies a mapping's image in place. */
void tasks_follow(struct tasks *tasks, struct event *event);

/* The task's name, or else its process's, or 0. */
string_id tasks_comm(const struct tasks *tasks, const struct task *task);
