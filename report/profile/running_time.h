/* How much CPU time samples stand for, as they stream by. All zero is ready for use. */
#pragma once

#include "libsample/event.h"

struct running_time {
	counter_id counter;	     /* the first that measures it; others would count it again */
	VECTOR(uint64_t) sampled_at; /* by CPU */
	double time_sum, period_sum;
};

void running_time_fini(struct running_time *running);

/* In ns; 0 for a sample of another event, or of the idle task. */
uint64_t running_time_of(struct running_time *running, const struct catalog *catalog,
			 const struct event *event);
