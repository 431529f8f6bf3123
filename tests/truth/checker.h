/*
 * Ground truth for the walker. It keeps a shadow stack from the calls and returns that really
 * happen, and before every instruction compares that with a walk of the registers and the stack,
 * as the default report shows it.
 */
#pragma once

#include "tests/truth/target.h"

struct checker_options {
	uint64_t step_limit;
	bool with_libunwind;
	unsigned faults_shown; /* how many stacks that are not right are described on stderr */
};

/*
 * Prints a line for each engine: "NAME INSTRUCTIONS RIGHT INCOMPLETE WRONG". An incomplete stack is
 * a true inner part that says it was cut; any false frame or false root makes one wrong.
 * Returns at how many instructions the report had rightly restored a tail caller.
 */
uint64_t checker_run(struct target *target, const struct checker_options *options);
