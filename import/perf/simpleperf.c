/* What Android's simpleperf adds to perf.data, as its record.h describes it. */
#include "import/perf/description.h"
#include "libsample/facts.h"

void description_note_simpleperf(struct description *description)
{
	if (!description->is_simpleperf)
		event_queue_add_text(
			&description->notices, FACT_NOTE,
			"The file is from simpleperf, whose stored symbols are not read; "
			"give the binaries with --symfs or --debug-dir.");
	description->is_simpleperf = true;
}

/* The ids of threads and CPUs that came after the header was written. */
static void read_ids(struct description *description, struct cursor *body)
{
	for (uint64_t count = cursor_u64(body); count; count--) {
		const uint64_t event = cursor_u64(body);
		const uint64_t id = cursor_u64(body);

		if (body->failed || !description_add_id(description, event, id))
			return;
	}
}

void description_read_simpleperf_record(struct description *description, struct perf_record *record)
{
	struct cursor *body = &record->body;

	description_note_simpleperf(description);
	if (record->type == SIMPLEPERF_EVENT_ID)
		read_ids(description, body);
	else if (record->type == SIMPLEPERF_TRACING_DATA)
		description_read_tracing_data(description, cursor_take(body, cursor_u32(body)));
}
