/*
 * The traced threads, and all that they start. Each stop is answered at once, so that signals and
 * job control act as they would untraced. No signal is ever sent to a thread, so when cgrec dies
 * the kernel lets all of them run on.
 */
#pragma once

#include "base/map.h"
#include "record/command.h"
#include "record/event_queue.h"

struct traced_thread {
	struct task task;
	bool before_exec; /* the command, while it is still cgrec's code */
	bool interrupted; /* a stop was asked for, and has yet to come */

	/* For the sampler. */
	bool blocked;
	uint32_t cpu;
	uint64_t runnable_ns; /* seen since its last sample */
	uint64_t cpu_ns;      /* the kernel's total at its last sample */
	uint64_t unspent_ns;  /* CPU time that is still short of a period */
};

struct family {
	struct command *command; /* which is reaped here if it ends */
	struct event_queue *queue;
	struct map threads;   /* by tid */
	struct map processes; /* by pid */
	struct buffer code_map;
};

enum family_news {
	FAMILY_QUIET,
	FAMILY_ANSWERED, /* something else happened, and was dealt with */
	FAMILY_STOPPED,	 /* a thread is stopped as asked: read it, then call family_resume() */
};

void family_fini(struct family *family);

/* Each fails only if the task cannot be traced at all. */
bool family_add_thread(struct family *family, uint32_t tid, struct error *error);
bool family_add_process(struct family *family, uint32_t pid, struct error *error);

void family_interrupt(struct traced_thread *thread);

/* Answers one stop or exit: of any thread without waiting, or the next one of `tid`. */
enum family_news family_attend(struct family *family, uint32_t tid, struct traced_thread **thread);

void family_resume(const struct traced_thread *thread);

/*
 * Queues the mappings that the thread's process has gained, as often as that stays cheap. A thread
 * not yet marked `blocked` may be in a new library, which is then seen at once. `state` is the
 * thread's, or NULL if it was not read.
 */
void family_update_code(struct family *family, const struct traced_thread *thread,
			const struct user_state *state);

/* Lets every thread go. */
void family_release(struct family *family);
