/* The trampolines to which signal handlers return, and the frames that the kernel leaves there. */
#pragma once

#include "arch/arm/op.h"

bool signal_find_rule(const struct site *site, enum isa isa, struct rule *rule);
