/* Events that a source makes itself, waiting for their turn. Their texts live in the catalog. */
#pragma once

#include "libsample/source.h"

struct event_queue {
	struct catalog *catalog;
	VECTOR(struct event) events;
	size_t taken;
	bool ends_with_wait;
	uint64_t due; /* of that wait */
};

void event_queue_fini(struct event_queue *queue);

/* The new event, valid until the next is added. */
struct event *event_queue_add(struct event_queue *queue, enum event_kind kind, struct task task);

/* A fact. An empty text is left out. */
void event_queue_add_text(struct event_queue *queue, const char *key, const char *text);
void event_queue_add_number(struct event_queue *queue, const char *key, uint64_t number);

void event_queue_add_warning(struct event_queue *queue, const char *format, ...) PRINTF_LIKE(2, 3);

/* A sentence for the report's header, which cgrec also prints. */
void event_queue_add_note(struct event_queue *queue, const char *format, ...) PRINTF_LIKE(2, 3);

/* A note and a warning, for something lost or miscounted, so that -q does not hide it. */
void event_queue_add_urgent_note(struct event_queue *queue, const char *format, ...)
	PRINTF_LIKE(2, 3);

static inline bool event_queue_is_empty(const struct event_queue *queue)
{
	return !queue->events.count;
}

/* The queue must not be empty. */
void event_queue_take_oldest(struct event_queue *queue, uint64_t time, struct event *event);

/* Takes the oldest event, stamped with `time`, or returns false. */
static inline bool event_queue_take(struct event_queue *queue, uint64_t time, struct event *event)
{
	if (LIKELY(event_queue_is_empty(queue)))
		return false;
	event_queue_take_oldest(queue, time, event);
	return true;
}

/* For a stage that has events to give before it passes on a PULL_WAIT. */
void event_queue_end_with_wait(struct event_queue *queue, uint64_t due);

/* Gives the oldest event, and after the last one the wait, if any. Then PULL_END. */
static inline enum pull event_queue_pull(struct event_queue *queue, uint64_t time,
					 struct event *event)
{
	if (event_queue_take(queue, time, event))
		return PULL_EVENT;
	if (LIKELY(!queue->ends_with_wait))
		return PULL_END;
	queue->ends_with_wait = false;
	event->due = queue->due;
	return PULL_WAIT;
}

static inline const char *event_queue_keep_text(struct event_queue *queue, const char *text)
{
	return catalog_text(queue->catalog, catalog_intern_text(queue->catalog, text));
}
