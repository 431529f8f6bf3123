/* Chooses the perf events that the options ask for. */
#pragma once

#include "libsample/event_queue.h"
#include "record/options.h"
#include "record/perf/kernel.h"
#include "record/perf/request.h"

/* Fails if the kernel is too old for what the options need. */
bool choice_is_possible(const struct record_options *options,
			const struct perf_abilities *abilities, struct error *error);

/* Adds to `requests`. What the user should know about the choice goes to `notes`. */
bool choice_make(const struct record_options *options, const struct perf_abilities *abilities,
		 struct event_queue *notes, request_list *requests, struct error *error);
