/* Counts what is recorded, for the status line and for cgrec's last line. */
#pragma once

#include "base/buffer.h"
#include "libsample/event.h"
#include "record/output/output.h"

/* Of one counter, weighted as cgreport's table is. */
struct counter_weights {
	uint64_t whole;
	uint64_t cut;
	uint64_t not_sampled;
	uint64_t all;
};

struct statistics {
	const struct catalog *catalog;
	VECTOR(struct counter_weights) weights; /* by counter */
	uint64_t samples;
	uint64_t unwalked;
	uint64_t lost;
	uint64_t throttled;
	uint64_t calls;
	uint64_t missed; /* calls and hits of probes */
};

void statistics_fini(struct statistics *statistics);

void statistics_count_event(struct statistics *statistics, const struct event *event);

/* As in "1,742 samples, 0 lost, 100% whole stacks, 12.1 KB". */
void statistics_describe(const struct statistics *statistics, struct output_totals totals,
			 struct buffer *text);

/* Prints each kind of loss with its remedy. */
void statistics_print_losses(const struct statistics *statistics, const struct output *output);

/* Prints the last line. */
void statistics_print_summary(const struct statistics *statistics, const struct output *output);
