/*
 * What the rest of cgreport sees of kernel traces. The timeline is shown every event while the
 * profile loads; the overview, the analyses and the tracks are then read from it.
 */
#pragma once

#include "libsample/event.h"
#include "report/format/json.h"
#include "report/format/output.h"
#include "report/profile/filter_options.h"
#include "report/profile/tracks.h"
#include "report/trace/analyses/results.h"

enum {
	TRACE_RESULTS_LIMIT = 8
};

struct profile;
struct timeline;

struct trace_options {
	const struct output_options *output;
	const struct filter_options *filter;
	const char *analysis; /* these three are NULL if not given */
	const char *table;
	const char *arch;
	uint64_t longest; /* how many waits --longest shows, or 0 */
};

/* Checks --analysis, --table and --arch. */
bool trace_check_options(const struct trace_options *options, struct error *error);

/* Borrows both, and keeps only as much history as the options' view needs. */
struct timeline *timeline_new(const struct catalog *catalog, const struct trace_options *options);
void timeline_free(struct timeline *timeline);

/* The times that --time lets pass, once they are known; an empty list lets all pass. */
void timeline_set_window(struct timeline *timeline, const range_list *times);

void timeline_add(struct timeline *timeline, const struct event *event);

/* Whether it is to be shown samples as well as the other events. */
bool timeline_wants_samples(const struct timeline *timeline);

/* Call this once. Later events, as those of a base to compare with, are ignored. */
void timeline_finish(struct timeline *timeline);

/* All that follows takes NULL for a timeline with no events. */

bool timeline_has_events(const struct timeline *timeline);

/* Whether it tells of several processes on one clock, and so has a tree to show unasked. */
bool timeline_has_process_tree(const struct timeline *timeline);

/* Whether the view has tracks, and so wants the spans of function calls. */
bool timeline_is_drawn(const struct timeline *timeline);

/* Whether an analysis or a filter needs to be shown each call of a function trace. */
bool timeline_needs_each_call(const struct timeline *timeline);

/* Whether it lacks some task switches, as when only some processes were traced. */
bool trace_misses_switches(const struct timeline *timeline);

/* Writes a member for each event's name into the open object. */
void trace_write_event_counts(const struct timeline *timeline, struct json *json);

/* Comments above a table: the trace's size, and the analyses that it allows. */
void trace_print_heading(FILE *out, const struct timeline *timeline);

/* Views, as text, CSV or JSON. */
bool trace_write_overview(FILE *out, const struct profile *profile,
			  const struct trace_options *options, struct error *error);
bool trace_write_analysis(FILE *out, const struct profile *profile,
			  const struct trace_options *options, struct error *error);
/* The profile must have single waits, with threads and moments. */
bool trace_write_longest(FILE *out, const struct profile *profile,
			 const struct trace_options *options, struct error *error);

/* The overview, then each analysis that the events allow. Returns how many it filled. */
size_t trace_analyse_all(const struct timeline *timeline,
			 struct results found[TRACE_RESULTS_LIMIT]);

void trace_draw(const struct timeline *timeline, struct tracks *tracks);
