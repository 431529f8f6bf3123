/*
 * Text traces and trace.dat, through the function stage, the timeline and an analysis. The input's
 * size makes each choice. Few leave the architecture open, since a guess loads every table of
 * calls.
 */
#include "import/open.h"
#include "import/trace/stage.h"
#include "report/trace/analyses/analyses.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void show(struct results *results)
{
	if (results->tables.count) {
		results_write_text(results, false, stdout);
		results_write_csv(results, stdout);
	}
	results_fini(results);
}

static void draw(const struct timeline *timeline)
{
	CLEANUP(tracks_fini) struct tracks tracks = { 0 };

	trace_draw(timeline, &tracks);
	vector_for_each(track, &tracks.list)
		vector_for_each(span, &(*track)->spans)
			if (span->end < span->start)
				abort();
}

static void analyse(const struct timeline *timeline, size_t choice)
{
	static const char *const names[] = { "cpus", "syscalls", "io", "memory", "critical-path" };
	struct results found[TRACE_RESULTS_LIMIT] = { 0 };
	struct error error;

	choice %= ARRAY_COUNT(names) + 2;
	if (choice < ARRAY_COUNT(names)) {
		analyses_run(timeline, names[choice], true, found, &error);
		show(found);
	} else if (choice == ARRAY_COUNT(names)) {
		draw(timeline);
	} else {
		for (size_t i = 0, count = trace_analyse_all(timeline, found); i < count; i++)
			show(&found[i]);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct number_range tid = { 100, 100 };
	const struct output_options output = { .format = FORMAT_HTML };
	const struct filter_options filter = { .tids = { &tid, size % 2, 1 } };
	const struct trace_options options = { .output = &output,
					       .filter = &filter,
					       .arch = size % 11 ? "arm64" : NULL };
	struct number_range times = { 10 * NS_PER_SECOND + 12000, 50 * NS_PER_SECOND + 4800000 };
	const range_list window = { &times, size % 5 == 0, 1 };
	CLEANUP(catalog_fini) struct catalog catalog;
	struct error error;
	struct event event;

	catalog_init(&catalog);

	struct source *input =
		import_open_input(input_over(data, size, "fuzzed"), &catalog, &error);

	if (!input)
		return 0;

	CLEANUP(source_freep)
	struct source *source = trace_stage_new(input, &catalog, NULL,
						size % 3 ? TRACE_WITH_SPANS : TRACE_SUMS, &window);
	struct timeline *timeline = timeline_new(&catalog, &options);

	timeline_set_window(timeline, &window);
	for (uint64_t time = 0; source_next(source, &event, &error) == PULL_EVENT;) {
		if (event.kind == EVENT_TRACE && event.time < time)
			abort();
		time = event.kind == EVENT_TRACE ? event.time : time;
		timeline_add(timeline, &event);
	}
	timeline_finish(timeline);
	analyse(timeline, size);
	timeline_free(timeline);
	return 0;
}
