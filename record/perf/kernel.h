/*
 * perf_event_open(2), and what this kernel makes of it. An old kernel refuses all that it does not
 * know with the same bare error, so each feature is tried on a harmless event first, and the real
 * events ask only for those that work.
 */
#pragma once

#include "base/error.h"
#include "libsample/perf/abi.h"

#include <sys/types.h>

enum perf_feature {
	FEATURE_DUMPS = 1 << 0,		 /* Linux 3.7 */
	FEATURE_MMAP2 = 1 << 1,		 /* 3.16 */
	FEATURE_CLOCK = 1 << 2,		 /* 4.1 */
	FEATURE_SWITCHES = 1 << 3,	 /* 4.3 */
	FEATURE_KERNEL_SYMBOLS = 1 << 4, /* 5.1 */
	FEATURE_VECTOR_LENGTH = 1 << 5,	 /* dumps with it: 5.19, on a CPU with SVE */
	FEATURE_ALL = (1 << 6) - 1,
};

struct perf_abilities {
	unsigned features; /* enum perf_feature */
	bool kernel;	   /* this user may sample the kernel */
};

/* Returns a descriptor, or -1 with errno set. */
int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags);

/* The same for a member of the group that the descriptor `leader` leads, unless that is -1. */
int perf_open_in_group(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader,
		       unsigned long flags);

/* Opens the event and closes it again. Returns 0 or an errno value. */
int perf_try(const struct perf_event_attr *attr, pid_t pid, int cpu);

/* An event that every kernel has and that never fires: it owns a ring or carries side records. */
struct perf_event_attr perf_silent_attr(void);

/* Asks for these features. Dumps get the least size. */
void perf_attr_add_features(struct perf_event_attr *attr, unsigned features);

/* Fails, with the cause and its remedy, if this user has no perf events at all. */
bool perf_abilities_find(struct perf_abilities *abilities, struct error *error);

/* The value of kernel.perf_event_NAME, or `otherwise`. */
int64_t perf_setting(const char *name, int64_t otherwise);
