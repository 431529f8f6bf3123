/*
 * Rules from .ARM.exidx and .ARM.extab, as the Exception Handling ABI for the Arm Architecture
 * defines them. They describe a function's finished frame, so they hold at its calls but not in
 * its prologue or epilogue.
 */
#pragma once

#include "arch/rule.h"
#include "arch/site.h"

/* False where the table has no entry, says that the code cannot be unwound, or is damaged. */
bool exidx_find_rule(const struct site *site, struct rule *rule);
