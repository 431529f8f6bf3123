/* What probes_new() prepares, for the stage to use. */
#pragma once

#include "record/probes/kernel_calls.h"
#include "record/probes/live_tasks.h"
#include "record/probes/preload.h"
#include "record/probes/probes.h"
#include "record/probes/traps.h"

struct probes {
	const struct record_options *options;
	struct event_queue queue; /* notes and losses */
	struct subject subject;
	struct subject kernel;
	struct traps traps;

	counter_id calls;		   /* or 0 */
	site_list watched;		   /* the subject's functions that are counted */
	struct preload *preload;	   /* or NULL */
	struct kernel_calls *kernel_calls; /* likewise */

	struct live_tasks live_tasks;
	uint64_t command_ended_at; /* or 0 */
};

/* counting.c: chooses how --count-calls counts each function. */
bool probes_prepare_counting(struct probes *probes, struct error *error);

/* Whether a process that the command started can still make calls that are counted. */
bool probes_have_live_tasks(const struct probes *probes);

static inline void probes_add_loss(struct probes *probes, uint64_t count)
{
	event_queue_add(&probes->queue, EVENT_LOSS, (struct task){ 0 })->loss =
		(struct loss){ LOSS_TRACE_OVERRUN, count };
}
