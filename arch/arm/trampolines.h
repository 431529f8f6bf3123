/*
 * Code that is returned to though it called nothing: the trampolines of signal handlers, where the
 * kernel has left the interrupted registers, and the roots of coroutines.
 */
#pragma once

#include "arch/arm/isa.h"

bool trampoline_find_rule(const struct site *site, const struct isa *isa, struct rule *rule);

/* Whether the site is where a C library has made a thread, and not yet told that from its parent.
 */
bool trampoline_follows_clone(const struct site *site, const struct isa *isa);

/* Whether the site returns from the first call after a clone. A fork's child has a frame there. */
bool trampoline_starts_thread(const struct site *site, const struct isa *isa);
