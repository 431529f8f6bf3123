/*
 * The road from the target to the file:
 *
 *     sampler -> tasks -> waits -> probes -> cgroups -> unwinding -> recall -> tally and output
 *
 * The waits and recall stages are there for --off-cpu. One thread at a time may use it.
 */
#pragma once

#include "image/store.h"
#include "record/command.h"
#include "record/event_queue.h"
#include "record/options.h"
#include "record/probes/probes.h"
#include "record/sampler.h"
#include "record/tally.h"
#include "unwind/tasks.h"

struct pipeline {
	const struct record_options *options;
	struct catalog catalog;
	struct output *output;
	struct image_store *images;
	struct tasks tasks;
	struct probes *probes;	  /* or NULL */
	struct sampler *sampler;  /* owned by `stream` */
	struct source *unwinding; /* likewise */
	struct source *stream;
	struct event_queue own_events; /* facts and notes from outside the stream */
	VECTOR(const char *) notes;    /* yet to be printed */
	struct tally tally;
	uint64_t time;
	uint64_t due; /* when a stage next wants to run */
};

/* Checks the output. Call it before the command is forked. */
bool pipeline_init(struct pipeline *pipeline, const struct record_options *options,
		   struct background *background, struct error *error);
void pipeline_fini(struct pipeline *pipeline);

/* Chooses a sampler and attaches it to the target. */
bool pipeline_attach(struct pipeline *pipeline, struct command *command, struct error *error);

/* Moves at most `limit` events to the output. PULL_EVENT means that there may be more. */
enum pull pipeline_pump(struct pipeline *pipeline, size_t limit, struct error *error);

/* Lets go of the target, and completes the file. */
bool pipeline_finish(struct pipeline *pipeline, struct error *error);
