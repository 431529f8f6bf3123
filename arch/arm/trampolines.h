/*
 * Code that is returned to though it called nothing: the trampolines of signal handlers, where the
 * kernel has left the interrupted registers, and the roots of coroutines.
 */
#pragma once

#include "arch/arm/op.h"

bool trampoline_find_rule(const struct site *site, enum isa isa, struct rule *rule);
