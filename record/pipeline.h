/*
 * The road from the target to the file:
 *
 *     sampler -> tasks -> CPU time -> probes -> processes -> heap -> runtimes -> unwinding
 *     -> waiting -> cgroups -> output
 *
 * The waiting stage is there for --off-cpu.
 */
#pragma once

#include "image/store/store.h"
#include "libsample/event_queue.h"
#include "record/options.h"
#include "record/probes/probes.h"
#include "record/sampler.h"
#include "record/statistics.h"
#include "record/target/command.h"
#include "unwind/tasks/tasks.h"

struct pipeline {
	const struct record_options *options;
	struct catalog catalog;
	struct output *output;
	struct image_store *images;
	struct tasks tasks;
	struct probes *probes;	  /* or NULL */
	struct sampler *sampler;  /* owned by `stream` */
	struct source *runtimes;  /* likewise, or NULL */
	struct heap *heap;	  /* likewise, or NULL */
	struct source *unwinding; /* likewise */
	struct source *processes; /* likewise */
	struct source *stream;
	struct event_queue own_events; /* facts and notes from outside the stream */
	VECTOR(const char *) notes;    /* yet to be printed */
	struct statistics statistics;
	uint64_t time;
	uint64_t due; /* when a stage next wants to run */
	uint64_t attached_at;
	uint64_t time_at_rest; /* `time` as the last rest began */
	uint32_t changes_at_rest;
	bool was_woken;
	uint64_t changed_at; /* when tasks last changed, or the caller's descriptor ended a rest */
};

/* Checks the output. Call it before the command is forked. */
bool pipeline_init(struct pipeline *pipeline, const struct record_options *options,
		   struct background *background, struct error *error);
void pipeline_fini(struct pipeline *pipeline);

/* Chooses a sampler and attaches it to the target. */
bool pipeline_attach(struct pipeline *pipeline, struct command *command, struct error *error);

void pipeline_set_sampling(struct pipeline *pipeline, enum sampling sampling);

/* Moves at most `limit` events to the output. PULL_EVENT means that there may be more. */
enum pull pipeline_pump(struct pipeline *pipeline, size_t limit, struct error *error);

/* Pumps for a few milliseconds at most, so that signals are seen. False once the stream has failed.
 */
bool pipeline_work(struct pipeline *pipeline, struct error *error);

/* Sleeps until there is work, or until `due`. True if `wake_fd` is readable. */
bool pipeline_rest(struct pipeline *pipeline, uint64_t due, int wake_fd);

/* Lets go of the target, and completes the file. */
bool pipeline_finish(struct pipeline *pipeline, struct error *error);
