/* The events that cgrec --stat counts: choosing them, opening them on the target, and reading. */
#pragma once

#include "record/perf/request.h"
#include "record/stat/options.h"

enum count_source {
	SOURCE_KERNEL,
	SOURCE_ELAPSED, /* duration_time */
	SOURCE_USER_TIME,
	SOURCE_SYSTEM_TIME,
};

enum count_state {
	COUNT_OPEN,
	COUNT_UNSUPPORTED,
	COUNT_FORBIDDEN, /* it happens only in the kernel, which this user may not watch */
};

struct stat_event {
	const char *name; /* printable, as is the unit */
	const char *unit;
	double scale; /* from a count to the unit */
	enum count_source source;
	enum count_state state;
	struct perf_event_attr attr;
	uint32_t group;
};

/* Summed over threads or CPUs. While it shares the PMU, an event is enabled but not running. */
struct count {
	uint64_t value;
	uint64_t enabled_ns;
	uint64_t running_ns;
};

/* A CPU or thread that has lines of its own. */
struct counted_part {
	uint32_t id;
	const char *comm; /* printable; NULL for a CPU */
};

struct open_counter {
	int fd;
	uint32_t event;
	uint32_t part;
	bool is_leader;
	bool is_further_kind; /* of core, for a task that another counter is enabled on as well */
};

/* All zero is empty. */
struct counters {
	VECTOR(struct stat_event) events;
	VECTOR(struct open_counter) open;
	VECTOR(struct counted_part) parts; /* none where all is summed; a later run may add some */
	struct string_set texts;
};

static inline size_t counters_part_count(const struct counters *counters)
{
	return MAX(counters->parts.count, 1);
}

/* Counts and tallies come by part, and within it by event. */
static inline size_t counters_line_count(const struct counters *counters)
{
	return counters_part_count(counters) * counters->events.count;
}

bool counters_choose(struct counters *counters, const struct stat_options *options,
		     struct error *error);
void counters_fini(struct counters *counters);

/* They start off; `from_exec` has the kernel turn them on as the command begins. */
bool counters_open(struct counters *counters, const struct stat_options *options, bool from_exec,
		   struct error *error);
void counters_close(struct counters *counters);
void counters_switch(const struct counters *counters, bool on);

/* Fills a count for each line, of all that it has counted since it was opened. */
void counters_read(const struct counters *counters, struct count *counts);
