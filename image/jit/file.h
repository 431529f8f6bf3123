/*
 * A perf map or jitdump file that is read while it grows. Each name that it gives gets a time: a
 * jitdump record's own, or else the span in which its line appeared.
 */
#pragma once

#include "image/jit/table.h"

/* What is known of the clock of the samples. */
struct jit_clock {
	bool is_live;	     /* it runs now, as CLOCK_MONOTONIC */
	bool stamps_dumps;   /* jitdump's times are on it, if they are plausible */
	uint64_t started_ns; /* no later than the process did */
};

struct jit_file {
	int fd;
	bool is_dump;
	uint64_t position;
	uint64_t tail_hash; /* of the bytes before `position` */
	uint64_t size;	    /* this and the next three: as last seen */
	uint64_t modified_ns;
	uint64_t checked_ns;
	bool is_buffered; /* its writer holds some of it back */
};

/* Adds what is new to the table. With `is_last`, also a map's last line that has no end. */
void jit_file_read(struct jit_file *file, struct jit_table *table, const struct jit_clock *clock,
		   bool is_last);
