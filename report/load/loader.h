/* What the two steps of loading share: load.c reads and sums, entries.c names and filters. */
#pragma once

#include "libsample/source.h"
#include "report/load/event_plan.h"
#include "report/load/load.h"
#include "report/load/path_builder.h"
#include "report/profile/filter.h"

struct side_run {
	const char *path;  /* of its first file */
	uint64_t duration; /* in ns */
};

/* The inputs of the report, or those of the base that it is compared with. */
struct side {
	struct aggregator aggregator;
	struct event_plan plan;
	event_list *events;
	VECTOR(struct side_run) runs;
	bool *idle_rows; /* by the aggregator's row; NULL unless idle threads are put apart */
	VECTOR(thread_id) threads; /* by owner; 0 for one that the filters leave out */
};

struct loader {
	struct profile *profile;
	const struct load_options *options;
	unsigned details;
	bool is_repeated; /* what a filter does not match now may yet come */
	struct side sides[2];
	struct programs programs;
	size_t counter_count;	   /* that have been looked at */
	bool joins_threads;	   /* they were kept apart only to find the idle ones */
	struct map joined_threads; /* by name */
	struct key_set thread_identities;
	VECTOR(thread_id) first_listings; /* by identity */
	struct stack_symbolizer *symbolizer;
	struct path_builder *paths;
	struct filter *filter;
};

/* Turns the sums of both sides into the profile's threads, paths, entries and timed samples. */
void loader_make_entries(struct loader *loader);

/* What one load_again() leaves for the next, so that a frame is named once. All zero at first. */
struct loaded_names {
	struct stack_symbolizer *symbolizer;
	struct path_builder *paths;
};

/*
 * Replaces the profile's events and threads with those of a source whose stacks are walked. Its
 * functions keep their ids.
 */
bool load_again(struct profile *profile, struct source *source, const struct load_options *options,
		unsigned details, struct loaded_names *names, struct error *error);
