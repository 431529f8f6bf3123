/*
 * Finds where a blocked thread is, with no help from perf events.
 *
 * /proc gives its stack pointer and pc without waking it. A walk often needs other registers too,
 * and only ptrace gives those; so the thread is stopped for a moment, but only inside the system
 * calls that the kernel restarts unnoticed.
 */
#pragma once

#include "record/sampler.h"

enum peek_result {
	PEEK_NOT_BLOCKED,
	PEEK_SAME_WAIT, /* as at the last peek */
	PEEK_NEW_WAIT,	/* `state` describes it */
	PEEK_HIDDEN,	/* it is blocked, but where is not for us to see */
};

struct peek {
	struct sampler *sampler;
	bool may_stop;
	uint32_t dump_size;

	struct user_state state;
	uint64_t pc;
	struct buffer dump;
};

/* `*wait` tells one wait of the thread from the next. It starts as 0. */
enum peek_result peek_at(struct peek *peek, struct task task, uint64_t *wait);
