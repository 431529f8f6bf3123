/*
 * The part of the runtimes stage that follows processes with a JIT compiler (runtime/jit.h). None
 * of their threads is held, so they are read wherever a stack is walked.
 */
#pragma once

#include "libsample/event_queue.h"
#include "record/options.h"
#include "runtime/jit_guide.h"
#include "unwind/tasks/tasks.h"

struct jits {
	struct tasks *tasks;
	const struct record_options *options;
	struct event_queue *notes;

	struct jit_guide *guide;
	struct map by_pid;
	struct map told;     /* by image and obstacle */
	uint64_t sampled_at; /* one of them, last */
};

void jits_init(struct jits *jits, struct tasks *tasks, const struct record_options *options,
	       struct event_queue *notes);
void jits_fini(struct jits *jits);

/* A process keeps the first instance that it is given. */
void jits_add(struct jits *jits, uint32_t pid, const struct runtime_instance *instance,
	      image_id image);

/* Follows forks and execs. Brings forward the time at which a PULL_WAIT is due. */
void jits_follow(struct jits *jits, enum pull pull, struct event *event);

struct walk_guide *jits_find_guide(struct jits *jits, const struct guide_request *request);
