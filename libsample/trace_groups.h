/* The tracepoints that each analysis needs: what `cgrec --trace` records and cgreport advises. */
#pragma once

#include <stddef.h>

enum trace_group_id {
	TRACE_GROUP_SCHED,
	TRACE_GROUP_IRQ,
	TRACE_GROUP_SYSCALLS,
	TRACE_GROUP_IO,
	TRACE_GROUP_MEMORY,
	TRACE_GROUP_COUNT,
};

/* Both lists hold SUBSYSTEM:TRACEPOINT names and end with NULL. */
struct trace_group {
	const char *name;
	const char *const *required;
	const char *const *optional; /* only some kernels and architectures have these */
};

extern const struct trace_group trace_groups[TRACE_GROUP_COUNT];
