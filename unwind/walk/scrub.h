/*
 * Takes the program's data out of a sample that is to be stored with its dump.
 *
 * A walk needs only the words that point into code or into the stack. Every other word of the dump,
 * the registers and the kernel's chain becomes SCRUBBED_WORD, unless it is 0: a null return address
 * ends a whole stack, so data must not turn into one.
 */
#pragma once

#include "base/buffer.h"
#include "libsample/event.h"
#include "unwind/tasks/space.h"

enum {
	SCRUBBED_WORD = 1
};

/* Holds the copies. All zero is ready for use. */
struct scrubber {
	struct user_state user;
	struct buffer dump;
	VECTOR(uint64_t) chain;
};

void scrubber_fini(struct scrubber *scrubber);

/* Points the sample's `user` and `user_chain` at clean copies, which last until the next call. */
void scrubber_scrub(struct scrubber *scrubber, const struct space *space, struct sample *sample);
