/* Facts and warnings that wait for their turn in a stream. All zero is an empty queue. */
#pragma once

#include "libsample/event.h"

struct notices {
	VECTOR(struct event) events;
	size_t given;
	struct string_set texts;
};

void notices_fini(struct notices *notices);
void notices_add_number(struct notices *notices, const char *key, uint64_t number);
/* Copies the text, and leaves out an empty one. */
void notices_add_text(struct notices *notices, const char *key, const char *text);
void notices_warn(struct notices *notices, const char *format, ...) PRINTF_LIKE(2, 3);

/* Gives the oldest one, if any, with the time that the stream has reached. */
static inline bool notices_next(struct notices *notices, uint64_t time, struct event *event)
{
	if (LIKELY(notices->given == notices->events.count))
		return false;
	*event = notices->events.items[notices->given++];
	event->time = time;
	if (notices->given == notices->events.count)
		notices->given = notices->events.count = 0;
	return true;
}
