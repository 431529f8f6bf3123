/*
 * What --probe, --count-calls and --count-kernel-calls add to a recording: perf events for the
 * sampler to open, and a stage between the sampler and the unwinding, which keeps the hits of the
 * target and turns counted calls into sums.
 */
#pragma once

#include "image/store/store.h"
#include "libsample/event_queue.h"
#include "record/options.h"
#include "record/perf/request.h"
#include "record/sampler.h"
#include "unwind/tasks/tasks.h"

struct probes;

/* Resolves every place and may change the environment, so call it before the command is forked. */
struct probes *probes_new(const struct record_options *options, struct catalog *catalog,
			  struct error *error);

/* After the stage has been freed. */
void probes_free(struct probes *probes);

void probes_add_requests(const struct probes *probes, request_list *requests);

/* Whether any place is watched through a perf event. */
bool probes_need_perf(const struct probes *probes);

void probes_note_lack_of_perf(struct probes *probes);

/* Call it often once the command has ended, until it says to stop waiting for what that started. */
bool probes_await_children(struct probes *probes);

/* A sampler that takes no samples, for counting where there are no perf events. */
struct sampler *probes_idle_sampler_new(void);

/* Starts counting. The stage owns `inner`, even if this fails. */
struct source *probes_stage_new(struct probes *probes, struct source *inner, struct tasks *tasks,
				struct error *error);
