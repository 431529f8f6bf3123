#include "import/trace/stage.h"

#include "base/text.h"
#include "import/trace/binary/payloads.h"
#include "import/trace/calls/calls.h"
#include "libsample/facts.h"
#include "libsample/kallsyms_file.h"

struct trace_stage {
	struct source source;
	struct lookahead input;
	struct event_queue notices;
	struct payloads payloads;
	struct calls calls;
	const char *kallsyms; /* until it is read */
	struct trace_record decoded;
	struct trace_event current;
	bool has_decoded;
	bool has_ended;
	uint64_t time;
};

static bool is_call(const struct trace_event *event)
{
	return event->kind >= TRACE_CALL && event->kind <= TRACE_FUNCTION;
}

static bool read_kallsyms(struct trace_stage *stage, struct error *error)
{
	const char *path = stage->kallsyms;

	stage->kallsyms = NULL;
	if (!kallsyms_read_file(path, &stage->calls.addresses.kallsyms, error))
		return false;
	if (*error->cause)
		event_queue_add_warning(&stage->notices, "%s; %s", error->cause, error->remedy);
	return true;
}

/* Whether the event is to be passed on. */
static bool follow_call(struct trace_stage *stage, struct event *event, bool can_read_ahead)
{
	/* Reading ahead ends the loan of the event. */
	stage->current = *event->trace;
	event->trace = &stage->current;
	stage->calls.lookahead = can_read_ahead ? &stage->input : NULL;
	return calls_add(&stage->calls, event);
}

static void observe(struct trace_stage *stage, const struct event *event)
{
	if (event->kind == EVENT_SAMPLE)
		stage->has_decoded = event->sample.payload_size &&
				     payloads_decode(&stage->payloads, stage->calls.catalog, event,
						     &stage->notices, &stage->decoded);
	else if (event->kind == EVENT_LOSS)
		calls_add_loss(&stage->calls, event);
	else if (event->kind == EVENT_FACT && text_equal(event->fact.key, FACT_BIG_ENDIAN))
		stage->payloads.big_endian = event->fact.number;
}

static void finish(struct trace_stage *stage)
{
	stage->has_ended = true;
	stage->calls.now = stage->time;
	calls_finish(&stage->calls);
}

static enum pull stage_next(struct source *source, struct event *event, struct error *error)
{
	struct trace_stage *stage = (struct trace_stage *)source;

	for (;;) {
		const bool is_decoded = stage->has_decoded;
		enum pull pull = PULL_EVENT;

		stage->has_decoded = false;
		if (is_decoded)
			trace_record_present(&stage->decoded, event);
		else if (calls_next(&stage->calls, event) ||
			 event_queue_take(&stage->notices, stage->time, event))
			return PULL_EVENT;
		else
			pull = stage->has_ended ? PULL_END
						: lookahead_next(&stage->input, event, error);
		if (UNLIKELY(pull != PULL_EVENT)) {
			if (pull != PULL_END || stage->has_ended)
				return pull;
			finish(stage);
			continue;
		}
		stage->time = event->time;
		if (event->kind != EVENT_TRACE || !is_call(event->trace)) {
			observe(stage, event);
			return PULL_EVENT;
		}
		if (UNLIKELY(stage->kallsyms != NULL) && !read_kallsyms(stage, error))
			return PULL_FAILED;
		if (follow_call(stage, event, !is_decoded))
			return PULL_EVENT;
	}
}

static void stage_free(struct source *source)
{
	struct trace_stage *stage = (struct trace_stage *)source;

	calls_fini(&stage->calls);
	payloads_fini(&stage->payloads);
	lookahead_fini(&stage->input);
	event_queue_fini(&stage->notices);
	free(stage);
}

struct source *trace_stage_new(struct source *input, struct catalog *catalog, const char *kallsyms,
			       enum trace_detail detail, const range_list *window)
{
	struct trace_stage *stage = xcalloc(1, sizeof *stage);

	stage->source = (struct source){ stage_next, stage_free };
	stage->input.input = input;
	stage->input.notices = stage->calls.notices = &stage->notices;
	stage->calls.catalog = stage->notices.catalog = catalog;
	stage->calls.window = window;
	stage->calls.wants_spans = detail == TRACE_WITH_SPANS;
	if (detail == TRACE_SUMS)
		stage->calls.sums = xcalloc(1, sizeof *stage->calls.sums);
	stage->kallsyms = kallsyms;
	return &stage->source;
}
