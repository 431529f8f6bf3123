/*
 * Finds uprobe hits that the kernel gave twice.
 *
 * Each CPU's event is a probe of its own, and the kernel serves them in turn. A thread that loses
 * its CPU after its sample was taken, and resumes on one whose probe is still to be served, is
 * sampled again in the very same state. That alone could also be a loop that changes nothing, so
 * it is taken for an echo only where the thread's two hits before it differed.
 */
#pragma once

#include "base/map.h"
#include "libsample/event.h"

/* All zero is empty. */
struct echoes {
	struct map last_hits; /* by tid */
};

void echoes_fini(struct echoes *echoes);

/* Give it every hit, in order. */
bool echoes_is_echo(struct echoes *echoes, const struct event *hit);

void echoes_forget_thread(struct echoes *echoes, uint32_t tid);
