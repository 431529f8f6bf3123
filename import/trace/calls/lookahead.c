#include "import/trace/calls/lookahead.h"

enum {
	DISTANCE_LIMIT = 128 * 1024,
	LOOKS_PER_EVENT = 64,
};

void lookahead_fini(struct lookahead *lookahead)
{
	source_free(lookahead->input);
	vector_fini(&lookahead->records);
}

enum pull lookahead_next(struct lookahead *lookahead, struct event *event, struct error *error)
{
	if (UNLIKELY(lookahead->given < lookahead->records.count)) {
		lookahead->current = lookahead->records.items[lookahead->given++];
		trace_record_present(&lookahead->current, event);
		return PULL_EVENT;
	}
	if (LIKELY(lookahead->last_pull == PULL_EVENT)) {
		lookahead->pulled++;
		return source_next(lookahead->input, event, error);
	}
	if (lookahead->last_pull == PULL_FAILED)
		*error = lookahead->failure;
	return lookahead->last_pull;
}

static void hold(struct lookahead *lookahead, const struct event *event)
{
	struct trace_record record = {
		event->time, event->cpu, event->task.pid, { event->task.tid, event->task.comm }
	};

	if (event->kind == EVENT_WARNING)
		event_queue_add_warning(lookahead->notices, "%s", event->warning);
	if (event->kind != EVENT_TRACE && event->kind != EVENT_LOSS)
		return;
	record.is_loss = event->kind == EVENT_LOSS;
	if (record.is_loss)
		record.lost = event->loss.count;
	else
		record.event = *event->trace;
	if (lookahead->given > DISTANCE_LIMIT / 2) {
		lookahead->records.count -= lookahead->given;
		memmove(lookahead->records.items, lookahead->records.items + lookahead->given,
			lookahead->records.count * sizeof record);
		lookahead->given = 0;
	}
	vector_push(&lookahead->records, record);
}

const struct trace_record *lookahead_peek(struct lookahead *lookahead, size_t distance)
{
	if (distance >= DISTANCE_LIMIT ||
	    lookahead->looked_at > lookahead->pulled * LOOKS_PER_EVENT)
		return NULL;
	lookahead->looked_at++;
	while (lookahead->given + distance >= lookahead->records.count) {
		struct event event;

		if (lookahead->last_pull == PULL_EVENT)
			lookahead->last_pull =
				source_next(lookahead->input, &event, &lookahead->failure);
		if (lookahead->last_pull != PULL_EVENT)
			return NULL;
		lookahead->pulled++;
		hold(lookahead, &event);
	}
	return &lookahead->records.items[lookahead->given + distance];
}
