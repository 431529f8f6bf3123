/* Text traces and trace.dat, through the function stage, the timeline and every analysis. */
#include "import/open.h"
#include "import/trace/stage.h"
#include "report/trace/analyses.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void show(struct findings *findings)
{
	if (findings->tables.count) {
		findings_write_text(findings, false, stdout);
		findings_write_csv(findings, stdout);
	}
	findings_fini(findings);
}

static void analyse(const struct timeline *timeline)
{
	static const char *const names[] = { "cpus", "syscalls", "io", "memory", "critical-path" };
	CLEANUP(tracks_fini) struct tracks tracks = { 0 };
	struct findings found[TRACE_FINDINGS_LIMIT];
	const size_t count = trace_find_all(timeline, found);
	struct error error;

	for (size_t i = 0; i < count; i++)
		show(&found[i]);
	for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
		struct findings findings = { 0 };

		analyses_run(timeline, names[i], true, &findings, &error);
		show(&findings);
	}
	trace_draw(timeline, &tracks);
	vector_for_each(track, &tracks.list)
		vector_for_each(span, &(*track)->spans)
			if (span->end < span->start)
				abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct number_range tid = { 100, 100 };
	struct options options = { .format = FORMAT_HTML, .filter.tids = { &tid, size % 2 } };
	CLEANUP(catalog_fini) struct catalog catalog;
	struct error error;
	struct event event;

	catalog_init(&catalog);

	struct source *input =
		import_open_input(input_over(data, size, "fuzzed"), &catalog, &error);

	if (!input)
		return 0;

	CLEANUP(source_freep)
	struct source *source =
		trace_stage_new(input, &catalog, NULL, size % 3 ? TRACE_WITH_SPANS : TRACE_SUMS);
	CLEANUP(timeline_freep) struct timeline *timeline = timeline_new(&catalog, &options);

	for (uint64_t time = 0; source_next(source, &event, &error) == PULL_EVENT;) {
		if (event.kind == EVENT_TRACE && event.time < time)
			abort();
		time = event.kind == EVENT_TRACE ? event.time : time;
		timeline_add(timeline, &event);
	}
	timeline_finish(timeline);
	analyse(timeline);
	return 0;
}
