/*
 * Places the times of perf's recordings on the wall clock, to compare them with those of files.
 * perf counts from the boot by the scheduler's clock, which no system call reads but
 * perf_event_open(2).
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zero knows nothing. Times that end in _ns are on the wall clock, or 0. */
struct input_clock {
	uint64_t born_ns; /* of the input's file */
	uint64_t written_ns;
	uint64_t first; /* the input's first time that is not 0 */
	bool is_monotonic;

	bool was_read; /* this machine's clock, at `now_ns` */
	uint64_t now;
	uint64_t now_ns;
};

/* Where an instant lies on the wall clock: from 0 to NEVER if nothing tells. */
struct wall_span {
	uint64_t earliest_ns;
	uint64_t latest_ns;
};

/* `is_here` says that the input is of this machine, though perhaps of an earlier boot. */
struct wall_span input_clock_place(struct input_clock *clock, bool is_here, uint64_t time);
