/*
 * Reads a trace ahead of its consumer, within a bound, and then gives the same events again. All
 * zero is ready once `input` and `notices` are set.
 */
#pragma once

#include "import/trace/record.h"
#include "libsample/event_queue.h"
#include "libsample/source.h"

struct lookahead {
	struct source *input;
	struct event_queue
		*notices; /* takes the warnings that it passes; facts come first anyway */
	VECTOR(struct trace_record) records;
	size_t given;
	struct trace_record current;
	uint64_t pulled; /* so that looking again and again costs no more than reading */
	uint64_t looked_at;
	enum pull last_pull; /* PULL_EVENT until reading ahead has met the end */
	struct error failure;
};

void lookahead_fini(struct lookahead *lookahead);
enum pull lookahead_next(struct lookahead *lookahead, struct event *event, struct error *error);

/*
 * The record `distance` beyond the next one, or NULL at the end or the bound. Only for inputs that
 * have no samples. It lasts until the next call.
 */
const struct trace_record *lookahead_peek(struct lookahead *lookahead, size_t distance);
