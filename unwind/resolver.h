/* Gives one sample its stack, from whatever it came with: chains, a dump, or a stored part. */
#pragma once

#include "unwind/chains/skid.h"
#include "unwind/stage.h"
#include "unwind/tasks/tasks.h"
#include "unwind/walk/scrub.h"
#include "unwind/walk/stack_memo.h"

enum {
	RESOLVER_MEMO_COUNT = 16,
};

struct resolver {
	struct unwind_options options;
	struct catalog *catalog;
	struct tasks *tasks;
	struct walker walker;
	struct edges edges;
	struct reentry reentry;
	void *engine_state;
	enum arch_id kernel_arch;

	struct walk walk;
	struct stack_memo memos[RESOLVER_MEMO_COUNT]; /* by tid */
	frame_list frames;

	struct user_state kept;
	struct scrubber scrubber;
	uint64_t dump_allowance; /* bytes that may still be kept */
	uint64_t allowance_time;
};

void resolver_init(struct resolver *resolver, struct catalog *catalog, struct tasks *tasks,
		   const struct unwind_options *options);
void resolver_fini(struct resolver *resolver);

/*
 * Fills the sample's stack, and leaves in it only the user state that is worth storing. That and
 * its chain last until the next call, and no longer than the event.
 */
void resolver_resolve(struct resolver *resolver, struct event *event);

/* After catalog_forget_stacks(). */
void resolver_forget_stacks(struct resolver *resolver);
