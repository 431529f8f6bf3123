/* Gives one sample its stack, from whatever it came with: chains, a dump, or a stored part. */
#pragma once

#include "unwind/births.h"
#include "unwind/stage.h"

enum {
	RESOLVER_MEMO_COUNT = 16,
};

struct resolver {
	struct unwind_options options;
	struct catalog *catalog;
	struct tasks tasks;
	struct walker walker;
	struct stitcher *stitcher;
	struct births births;
	void *engine_state;
	enum arch_id kernel_arch;

	struct walk walk;
	struct stack_memo memos[RESOLVER_MEMO_COUNT]; /* by tid */
	frame_list frames;

	struct user_state kept;
	uint64_t dump_allowance; /* bytes that may still be kept */
	uint64_t allowance_time;
};

void resolver_init(struct resolver *resolver, struct catalog *catalog,
		   const struct unwind_options *options);
void resolver_fini(struct resolver *resolver);

/*
 * Fills the sample's stack, and leaves in it only the user state that is worth storing. That and
 * its chain stay borrowed from the event. A stitched stack comes with a claim.
 */
void resolver_resolve(struct resolver *resolver, struct event *event, struct claim *claim);

/* While recording, once the tasks have followed it. */
void resolver_note_fork(struct resolver *resolver, const struct event *fork);

/* Takes the frames of a claim that fell off its sample. */
void resolver_unstitch(struct resolver *resolver, struct sample *sample);

/* After catalog_forget_stacks(). */
void resolver_forget_stacks(struct resolver *resolver);
