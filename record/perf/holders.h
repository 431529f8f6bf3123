/*
 * Reads the part of a stack that lies beyond its dump, and an interpreter's frames, at the instant
 * of the sample.
 *
 * A thread is held by preemption. Each CPU has a holder, a thread of cgrec that is bound to it and
 * sleeps on its ring. A sample's interrupt wakes the holder, which takes the CPU before the sampled
 * thread runs another instruction of its own, and copies the stack. There is no signal and no
 * tracer, so the program sees nothing, and cgrec may be killed at any moment.
 *
 * The scheduler promises none of that to an ordinary user, so a copy counts only if the kernel's
 * own figures show afterwards that the thread has not run since that interrupt. Otherwise the stack
 * stays cut.
 */
#pragma once

#include "libsample/perf/decoder.h"
#include "record/perf/deep_stacks.h"
#include "record/perf/ring_set.h"

struct holders;
struct runtime_processes;

/* Whether this kernel wakes a holder inside the sample's interrupt, and keeps those figures. */
bool holders_are_possible(void);

/*
 * Starts the threads. They look only at samples whose layout `wakes`. Until holders_free(), nothing
 * else may poll the rings of samples, and the decoder must get no new id. `runtimes` may be
 * NULL.
 */
struct holders *holders_new(const struct ring_set *rings, const struct perf_decoder *decoder,
			    const struct deep_stacks *stacks, struct runtime_processes *runtimes);
void holders_free(struct holders *holders);

/*
 * Gives `user` what was read for the sample of that time in that ring, if anything, until the next
 * call. Samples must be asked for in their order.
 */
void holders_take(struct holders *holders, size_t ring, uint64_t time, struct user_state *user);
