#include "import/trace/stage.h"

#include "base/file.h"
#include "base/text.h"
#include "import/trace/calls.h"
#include "import/trace/payloads.h"
#include "libsample/facts.h"

struct trace_stage {
	struct source source;
	struct lookahead input;
	struct notices notices;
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

static bool follow_call(struct trace_stage *stage, struct event *event, bool can_read_ahead,
			struct error *error)
{
	if (UNLIKELY(stage->kallsyms != NULL) &&
	    !file_read_all(stage->kallsyms, KALLSYMS_SIZE_LIMIT, &stage->calls.addresses.kallsyms,
			   error))
		return false;
	stage->kallsyms = NULL;
	/* Reading ahead ends the loan of the event. */
	stage->current = *event->trace;
	event->trace = &stage->current;
	stage->calls.lookahead = can_read_ahead ? &stage->input : NULL;
	calls_add(&stage->calls, event);
	return true;
}

static bool observe(struct trace_stage *stage, struct event *event, struct error *error)
{
	stage->time = event->time;
	switch (event->kind) {
	case EVENT_TRACE:
		return !is_call(event->trace) || follow_call(stage, event, true, error);
	case EVENT_SAMPLE:
		stage->has_decoded = event->sample.payload_size &&
				     payloads_decode(&stage->payloads, stage->calls.catalog, event,
						     &stage->notices, &stage->decoded);
		return true;
	case EVENT_LOSS:
		calls_add_loss(&stage->calls, event);
		return true;
	case EVENT_FACT:
		if (text_equal(event->fact.key, FACT_BIG_ENDIAN))
			stage->payloads.big_endian = event->fact.number;
		return true;
	default:
		return true;
	}
}

static enum pull stage_next(struct source *source, struct event *event, struct error *error)
{
	struct trace_stage *stage = (struct trace_stage *)source;

	if (stage->has_decoded) {
		stage->has_decoded = false;
		trace_record_present(&stage->decoded, event);
		return !is_call(event->trace) || follow_call(stage, event, false, error)
			       ? PULL_EVENT
			       : PULL_FAILED;
	}
	for (;;) {
		if (calls_next(&stage->calls, event) ||
		    notices_next(&stage->notices, stage->time, event))
			return PULL_EVENT;
		if (UNLIKELY(stage->has_ended))
			return PULL_END;

		const enum pull pull = lookahead_next(&stage->input, event, error);

		if (LIKELY(pull == PULL_EVENT))
			return observe(stage, event, error) ? PULL_EVENT : PULL_FAILED;
		if (pull != PULL_END)
			return pull;
		stage->has_ended = true;
		stage->calls.now = stage->time;
		calls_finish(&stage->calls);
	}
}

static void stage_free(struct source *source)
{
	struct trace_stage *stage = (struct trace_stage *)source;

	calls_fini(&stage->calls);
	payloads_fini(&stage->payloads);
	lookahead_fini(&stage->input);
	notices_fini(&stage->notices);
	free(stage);
}

struct source *trace_stage_new(struct source *input, struct catalog *catalog, const char *kallsyms,
			       bool wants_spans)
{
	struct trace_stage *stage = xcalloc(1, sizeof *stage);

	stage->source = (struct source){ stage_next, stage_free };
	stage->input.input = input;
	stage->input.notices = stage->calls.notices = &stage->notices;
	stage->calls.catalog = catalog;
	stage->calls.wants_spans = wants_spans;
	stage->kallsyms = kallsyms;
	return &stage->source;
}
