/* Counts what is recorded, for the status line and for cgrec's last line. */
#pragma once

#include "base/buffer.h"
#include "libsample/event.h"
#include "record/output/output.h"

/* Of one counter, weighted as cgreport's table is. */
struct tally_weights {
	uint64_t whole;
	uint64_t cut;
	uint64_t not_sampled;
	uint64_t all;
};

struct tally {
	const struct catalog *catalog;
	VECTOR(struct tally_weights) weights; /* by counter */
	uint64_t samples;
	uint64_t unwalked;
	uint64_t lost;
	uint64_t throttled;
	uint64_t calls;
	uint64_t missed; /* calls and hits of probes */
};

void tally_free_weights(struct tally *tally);

void tally_count_event(struct tally *tally, const struct event *event);

/* As in "1,742 samples, 0 lost, 100% whole stacks, 12.1 KB". */
void tally_describe(const struct tally *tally, struct output_totals totals, struct buffer *text);

/* Prints each kind of loss with its remedy. */
void tally_print_losses(const struct tally *tally, const struct output *output);

/* Prints the last line. */
void tally_print_summary(const struct tally *tally, const struct output *output);
